// Arithmetic with explicit rounding, for code that no intrinsic can serve:
// templates, macros, host-and-device functions and library calls. On an NVIDIA
// device each helper rounds as its comment says, with or without --fmad. On the
// host, on other devices, in constant expressions and for other types, it is
// the plain expression.
//
// Written by fpin, which only ever appends to it. It is yours to change, under
// the licence of your own code.

#ifndef FPIN_CORE_V1
#define FPIN_CORE_V1
#if defined(__CUDACC__) || defined(__HIPCC__)
#define FPIN_INLINE __host__ __device__ inline __attribute__((always_inline))
#else
#define FPIN_INLINE inline
#endif
// The operators that a helper calls may be for the device alone.
#ifdef __NVCC__
#define FPIN_TEMPLATE _Pragma("nv_exec_check_disable") template
#else
#define FPIN_TEMPLATE template
#endif
#ifdef __CUDA_ARCH__
#define FPIN_EXACT (!__builtin_is_constant_evaluated())
#define FPIN_ARCH __CUDA_ARCH__
#else
#define FPIN_EXACT false
#define FPIN_ARCH 0
#endif
namespace fpin {
// Each operation takes the plain result first. P and C are the signs of the
// product and of the addend.
template <class Product, class Sum = Product> struct exact {
  template <int P, int C, class... T>
  static FPIN_INLINE constexpr Sum fma(Sum plain, T...) { return plain; }
  template <int B, class... T>
  static FPIN_INLINE constexpr Sum add(Sum plain, T...) { return plain; }
  template <class... T>
  static FPIN_INLINE constexpr Sum mul(Sum plain, T...) { return plain; }
};
#ifdef __CUDA_ARCH__
#define FPIN_SPECIALISE(T, NEG, FMA, ADD, SUB, MUL)                            \
  template <> struct exact<T> {                                                \
    template <int P, int C> static FPIN_INLINE T fma(T, T a, T b, T c) {       \
      return FMA(P < 0 ? NEG(a) : a, b, C < 0 ? NEG(c) : c);                   \
    }                                                                          \
    template <int B> static FPIN_INLINE T add(T, T a, T b) {                   \
      return B < 0 ? SUB(a, b) : ADD(a, b);                                    \
    }                                                                          \
    static FPIN_INLINE T mul(T, T a, T b) { return MUL(a, b); }                \
  };
FPIN_SPECIALISE(float, -, ::fmaf, __fadd_rn, __fsub_rn, __fmul_rn)
FPIN_SPECIALISE(double, -, ::fma, __dadd_rn, __dsub_rn, __dmul_rn)
#endif
} // namespace fpin
#endif

#ifndef FPIN_FMA_V1
#define FPIN_FMA_V1
// fma is a * b + c, fms is a * b - c, fnma is c - a * b and fnms is
// -(a * b) - c, each rounded once.
#define FPIN_FUSED(NAME, P, S, PLAIN)                                          \
  FPIN_TEMPLATE <class A, class B, class C>                                    \
  FPIN_INLINE constexpr auto NAME(A a, B b, C c)->decltype(PLAIN) {            \
    return FPIN_EXACT ? exact<decltype(a * b), decltype(PLAIN)>::template fma< \
                            P, S>(PLAIN, a, b, c)                              \
                      : PLAIN;                                                 \
  }
namespace fpin {
FPIN_FUSED(fma, 1, 1, a * b + c)
FPIN_FUSED(fms, 1, -1, a * b - c)
FPIN_FUSED(fnma, -1, 1, c - a * b)
FPIN_FUSED(fnms, -1, -1, -(a * b) - c)
} // namespace fpin
#endif

#ifndef FPIN_TAIL_V1
#define FPIN_TAIL_V1
#include <math.h>
// add_NAME(c, ...) is c + CALL and sub_NAME(c, ...) is c - CALL, with the last
// multiplication of CALL fused into the sum. NAME_factors gives its factors.
#ifdef __CUDA_ARCH__
#define FPIN_TAIL_ONE(FUNCTION, P, NAME, CALL, OP, ...)                        \
  template <class C, class X, class Y = float>                                 \
  FPIN_INLINE auto FUNCTION(C c, X x, Y y = Y())->decltype(c OP CALL) {        \
    auto f = NAME##_factors<decltype(CALL)>(__VA_ARGS__);                      \
    return exact<decltype(CALL), decltype(c OP CALL)>::template fma<P, 1>(     \
        c OP CALL, f.a, f.b, c);                                               \
  }
#else
#define FPIN_TAIL_ONE(FUNCTION, P, NAME, CALL, OP, ...)                        \
  template <class C, class X, class Y = float>                                 \
  FPIN_INLINE auto FUNCTION(C c, X x, Y y = Y())->decltype(c OP CALL) {        \
    return c OP CALL;                                                          \
  }
#endif
#define FPIN_TAIL(NAME, CALL, ...)                                             \
  FPIN_TAIL_ONE(add_##NAME, 1, NAME, CALL, +, __VA_ARGS__)                     \
  FPIN_TAIL_ONE(sub_##NAME, -1, NAME, CALL, -, __VA_ARGS__)
namespace fpin {
template <class T> struct factors { T a, b; };
#ifdef __CUDA_ARCH__
__device__ __forceinline__ float approximate_reciprocal(float x) {
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}
#endif
} // namespace fpin
#endif

#ifndef FPIN_EXPF_V1
#define FPIN_EXPF_V1
namespace fpin {
#ifdef __CUDA_ARCH__
// expf without --use_fast_math: 2^fraction times 2^whole.
template <class T> __device__ __forceinline__ factors<T> expf_factors(float x) {
  float unit = __saturatef(::fmaf(x, 0.00572498003f, 0.5f));
  float biased = __fmaf_rd(unit, 252.0f, 12582913.0f);
  float fraction = ::fmaf(x, 1.44269502f, -(biased - 12583039.0f));
  fraction = ::fmaf(x, 1.92596303e-8f, fraction);
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(fraction));
  return {fraction, __int_as_float(__float_as_int(biased) << 23)};
}
#endif
FPIN_TAIL(expf, ::expf(x), x)
} // namespace fpin
#endif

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

#ifndef FPIN_HALF_V1
#define FPIN_HALF_V1
#ifdef __CUDA_ARCH__
#include <cuda_fp16.h>
namespace fpin {
FPIN_SPECIALISE(__half, __hneg, __hfma, __hadd_rn, __hsub_rn, __hmul_rn)
FPIN_SPECIALISE(__half2, __hneg2, __hfma2, __hadd2_rn, __hsub2_rn, __hmul2_rn)
} // namespace fpin
#endif
#endif

#ifndef FPIN_BFLOAT_V1
#define FPIN_BFLOAT_V1
#if FPIN_ARCH >= 800
#include <cuda_bf16.h>
namespace fpin {
FPIN_SPECIALISE(__nv_bfloat16, __hneg, __hfma, __hadd_rn, __hsub_rn, __hmul_rn)
FPIN_SPECIALISE(__nv_bfloat162, __hneg2, __hfma2, __hadd2_rn, __hsub2_rn,
                __hmul2_rn)
} // namespace fpin
#endif
#endif

#ifndef FPIN_VECTOR_V1
#define FPIN_VECTOR_V1
#ifdef __CUDA_ARCH__
namespace fpin {
// For operators that work lane by lane. A scalar operand serves every lane.
template <class V, class T> struct exact_lanes {
  static FPIN_INLINE T at(T scalar, unsigned) { return scalar; }
  static FPIN_INLINE T at(V vector, unsigned i) { return (&vector.x)[i]; }
  template <int P, int C, class X, class Y, class Z>
  static FPIN_INLINE V fma(V r, X a, Y b, Z c) {
#pragma unroll
    for (unsigned i = 0; i < sizeof(V) / sizeof(T); ++i)
      (&r.x)[i] = exact<T>::template fma<P, C>(0, at(a, i), at(b, i), at(c, i));
    return r;
  }
  template <int B, class X, class Y> static FPIN_INLINE V add(V r, X a, Y b) {
#pragma unroll
    for (unsigned i = 0; i < sizeof(V) / sizeof(T); ++i)
      (&r.x)[i] = exact<T>::template add<B>(0, at(a, i), at(b, i));
    return r;
  }
};
template <> struct exact<float2> : exact_lanes<float2, float> {};
template <> struct exact<float3> : exact_lanes<float3, float> {};
template <> struct exact<float4> : exact_lanes<float4, float> {};
template <> struct exact<double2> : exact_lanes<double2, double> {};
template <> struct exact<double3> : exact_lanes<double3, double> {};
} // namespace fpin
#endif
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

#ifndef FPIN_RN_V1
#define FPIN_RN_V1
// a + b, a - b and a * b, never fused with anything.
#define FPIN_ROUNDED(NAME, OPERATION, PLAIN)                                   \
  FPIN_TEMPLATE <class A, class B>                                             \
  FPIN_INLINE constexpr auto NAME(A a, B b)->decltype(PLAIN) {                 \
    return FPIN_EXACT ? exact<decltype(PLAIN)>::OPERATION(PLAIN, a, b) : PLAIN; \
  }
namespace fpin {
FPIN_ROUNDED(add_rn, template add<1>, a + b)
FPIN_ROUNDED(sub_rn, template add<-1>, a - b)
FPIN_ROUNDED(mul_rn, mul, a * b)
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

#ifndef FPIN_LOGF_V1
#define FPIN_LOGF_V1
namespace fpin {
#ifdef __CUDA_ARCH__
// logf under --use_fast_math.
template <class T> __device__ __forceinline__ factors<T> logf_factors(float x) {
  return {__log2f(x), 0.693147182f};
}
#endif
FPIN_TAIL(logf, ::logf(x), x)
} // namespace fpin
#endif

#ifndef FPIN_QUOTIENT_V1
#define FPIN_QUOTIENT_V1
namespace fpin {
#ifdef __CUDA_ARCH__
// x / y under --use_fast_math, or where y is a constant power of two.
template <class T>
__device__ __forceinline__ factors<T> quotient_factors(T x, T y) {
  return {x, T(1) / y};
}
#endif
FPIN_TAIL(quotient, x / y, x, y)
} // namespace fpin
#endif

#ifndef FPIN_FDIVIDEF_V1
#define FPIN_FDIVIDEF_V1
namespace fpin {
#ifdef __CUDA_ARCH__
// __fdividef without --ftz=true: a subnormal divisor is scaled up first.
template <class T>
__device__ __forceinline__ factors<T> fdividef_factors(float x, float y) {
  bool tiny = ::fabsf(y) < 1.17549435e-38f;
  return {tiny ? x * 16777216.0f : x,
          approximate_reciprocal(tiny ? y * 16777216.0f : y)};
}
#endif
FPIN_TAIL(fdividef, float(x) / float(y), x, y)
} // namespace fpin
#endif

#ifndef FPIN_FULL_QUOTIENT_V1
#define FPIN_FULL_QUOTIENT_V1
namespace fpin {
#ifdef __CUDA_ARCH__
// x / y under --prec-div=false: y is scaled until its reciprocal is normal.
template <class T>
__device__ __forceinline__ factors<T> full_quotient_factors(float x, float y) {
  bool huge = ::fabsf(y) > 8.50705917e37f;
  x = huge ? x * 0.25f : x;
  y = huge ? y * 0.25f : y;
  bool tiny = ::fabsf(y) < 1.17549435e-38f;
  return {tiny ? x * 16777216.0f : x,
          approximate_reciprocal(tiny ? y * 16777216.0f : y)};
}
#endif
FPIN_TAIL(full_quotient, x / y, x, y)
} // namespace fpin
#endif

#ifndef FPIN_EXP10F_V1
#define FPIN_EXP10F_V1
namespace fpin {
#ifdef __CUDA_ARCH__
// exp10f without --use_fast_math: 2^fraction times 2^whole.
template <class T> __device__ __forceinline__ factors<T> exp10f_factors(float x) {
  float unit = __saturatef(::fmaf(x, 0.0131822545f, 0.5f));
  float biased = __fmaf_rd(unit, 252.0f, 12582913.0f);
  float fraction = ::fmaf(x, 3.32192802f, -(biased - 12583039.0f));
  fraction = ::fmaf(x, 7.05953696e-08f, fraction);
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(fraction));
  return {fraction, __int_as_float(__float_as_int(biased) << 23)};
}
#endif
FPIN_TAIL(exp10f, ::exp10f(x), x)
} // namespace fpin
#endif

#ifndef FPIN_ATANHF_V1
#define FPIN_ATANHF_V1
namespace fpin {
#ifdef __CUDA_ARCH__
// atanhf: half of log(1 + 2|x| / (1 - |x|)), with the sign of x.
template <class T> __device__ __forceinline__ factors<T> atanhf_factors(float x) {
  float size = ::fabsf(x), inverse = approximate_reciprocal(1.0f - size);
  float ratio = size > 8.50705917e37f ? -2.0f : size * (inverse + inverse);
  return {::copysignf(0.5f, x), ::log1pf(ratio)};
}
#endif
FPIN_TAIL(atanhf, ::atanhf(x), x)
} // namespace fpin
#endif

#ifndef FPIN_TANF_V1
#define FPIN_TANF_V1
namespace fpin {
#ifdef __CUDA_ARCH__
// __tanf under --ftz=true, and tanf under --use_fast_math.
template <class T> __device__ __forceinline__ factors<T> tanf_factors(float x) {
  return {__sinf(x), approximate_reciprocal(__cosf(x))};
}
#endif
FPIN_TAIL(tanf, ::tanf(x), x)
} // namespace fpin
#endif

#ifndef FPIN_SCALED_TANF_V1
#define FPIN_SCALED_TANF_V1
namespace fpin {
#ifdef __CUDA_ARCH__
// __tanf without --ftz=true: a subnormal cosine is scaled up first.
template <class T>
__device__ __forceinline__ factors<T> scaled_tanf_factors(float x) {
  float sine = __sinf(x), cosine = __cosf(x);
  bool tiny = ::fabsf(cosine) < 1.17549435e-38f;
  return {tiny ? sine * 16777216.0f : sine,
          approximate_reciprocal(tiny ? cosine * 16777216.0f : cosine)};
}
#endif
FPIN_TAIL(scaled_tanf, ::tanf(x), x)
} // namespace fpin
#endif

#ifndef FPIN_LANES_V1
#define FPIN_LANES_V1
namespace fpin {
// The lanes of `chosen` that Mask names (bit 0 is x), and the others of `rest`.
template <unsigned Mask, class V> FPIN_INLINE V lanes(V chosen, V rest) {
  for (unsigned i = 0; i < sizeof(V) / sizeof(rest.x); ++i)
    if (Mask >> i & 1)
      (&rest.x)[i] = (&chosen.x)[i];
  return rest;
}
} // namespace fpin
#endif

#ifndef FPIN_FAST_V1
#define FPIN_FAST_V1
// What --use_fast_math makes of each function and of a / b, for floats on the
// device. They assume -ftz=true.
#include <math.h>
#ifdef __CUDA_ARCH__
#define FPIN_ON_DEVICE(FAST, PLAIN) FAST
#define FPIN_APPROXIMATE(NAME, INSTRUCTION)                                    \
  __device__ inline float NAME(float x) {                                      \
    asm(INSTRUCTION " %0, %0;" : "+f"(x));                                     \
    return x;                                                                  \
  }
#else
#define FPIN_ON_DEVICE(FAST, PLAIN) PLAIN
#define FPIN_APPROXIMATE(NAME, INSTRUCTION)
#endif
#define FPIN_FAST_FUNCTION(NAME, FAST)                                         \
  FPIN_INLINE float fast_##NAME##f(float x) {                                  \
    return FPIN_ON_DEVICE(FAST, ::NAME##f)(x);                                 \
  }                                                                            \
  FPIN_INLINE float fast_##NAME(float x) { return fast_##NAME##f(x); }         \
  FPIN_TEMPLATE <class T> FPIN_INLINE auto fast_##NAME(T x)->decltype(NAME(x)) { \
    return NAME(x);                                                            \
  }
namespace fpin {
FPIN_APPROXIMATE(approximate_root, "sqrt.approx.ftz.f32")
FPIN_APPROXIMATE(approximate_reciprocal, "rcp.approx.ftz.f32")
FPIN_APPROXIMATE(approximate_tanh, "tanh.approx.f32")
FPIN_FAST_FUNCTION(exp, __expf)
FPIN_FAST_FUNCTION(exp10, __exp10f)
FPIN_FAST_FUNCTION(log, __logf)
FPIN_FAST_FUNCTION(log2, __log2f)
FPIN_FAST_FUNCTION(log10, __log10f)
FPIN_FAST_FUNCTION(sin, __sinf)
FPIN_FAST_FUNCTION(cos, __cosf)
FPIN_FAST_FUNCTION(tan, __tanf)
FPIN_FAST_FUNCTION(sqrt, approximate_root)
#if FPIN_ARCH >= 750
FPIN_FAST_FUNCTION(tanh, approximate_tanh)
#else
FPIN_FAST_FUNCTION(tanh, ::tanhf)
#endif
FPIN_INLINE float fast_powf(float x, float y) {
  return FPIN_ON_DEVICE(__powf, ::powf)(x, y);
}
FPIN_INLINE float fast_pow(float x, float y) { return fast_powf(x, y); }
FPIN_TEMPLATE <class X, class Y>
FPIN_INLINE auto fast_pow(X x, Y y)->decltype(pow(x, y)) { return pow(x, y); }

template <class T> struct fast {
  template <bool Reciprocal, class A, class B>
  static FPIN_INLINE constexpr T divide(T plain, A, B) { return plain; }
};
#ifdef __CUDA_ARCH__
template <> struct fast<float> {
  template <bool Reciprocal>
  static FPIN_INLINE float divide(float, float a, float b) {
    return Reciprocal ? approximate_reciprocal(b) : __fdividef(a, b);
  }
};
#endif
// In fast_reciprocal, a must be one.
#define FPIN_FAST_QUOTIENT(NAME, RECIPROCAL)                                   \
  FPIN_TEMPLATE <class A, class B>                                             \
  FPIN_INLINE constexpr auto NAME(A a, B b)->decltype(a / b) {                 \
    return FPIN_EXACT                                                          \
               ? fast<decltype(a / b)>::template divide<RECIPROCAL>(a / b, a, b) \
               : a / b;                                                        \
  }
FPIN_FAST_QUOTIENT(fast_divide, false)
FPIN_FAST_QUOTIENT(fast_reciprocal, true)
} // namespace fpin
#endif

// Arithmetic with explicit rounding, for code that no intrinsic can serve. On an
// NVIDIA device each helper rounds as its comment says, with or without --fmad.
// On the host, in constant expressions and for other types, it is the plain
// expression. A build may read several such files, of any age.
//
// Written by fpin, which only ever appends to it. It is yours to change, under
// the licence of your own code.

#ifndef FPIN_PINNED_V1
#define FPIN_PINNED_V1
// FPIN_PINNED(pinned, original) is the first on an NVIDIA device, and the second
// for any other compiler, in C too. The device never runs the original, but
// names it first, so that a lambda captures the same there as on the host.
#if !defined(__CUDA_ARCH__)
#define FPIN_PINNED(pinned, ...) (__VA_ARGS__)
#elif defined(__NVCC__) || defined(__CUDACC_RTC__)
#define FPIN_PINNED(pinned, ...) (false ? (void)(__VA_ARGS__) : (void)0, pinned)
#else
#define FPIN_PINNED(pinned, ...) ((void)sizeof(__VA_ARGS__), pinned)
#endif
#endif

#if defined(__cplusplus) && !defined(FPIN_ONCE_V1)
#define FPIN_ONCE_V1
#if defined(__CUDACC__) || defined(__HIPCC__)
#define FPIN_INLINE __host__ __device__ inline __attribute__((always_inline))
#else
#define FPIN_INLINE inline
#endif
#ifdef __NVCC__ // An operand's operators may be for the device alone.
#define FPIN_TEMPLATE _Pragma("nv_exec_check_disable") template
#else
#define FPIN_TEMPLATE template
#endif
extern "C++" namespace fpin {
// Takes the signs of the product and of the addend, and the plain result.
template <class Product, bool OfClasses = false> struct product_is {};
template <int, int, class Product, class Sum, class Lhs, class Rhs, class Addend>
FPIN_INLINE constexpr Sum once(Product, Sum plain, Lhs, Rhs, Addend) { return plain; }
#ifdef __CUDA_ARCH__
template <int Sign1, int Sign2, class Lhs, class Rhs, class Addend>
FPIN_INLINE constexpr float once(product_is<float>, float plain, Lhs lhs, Rhs rhs, Addend addend) {
  return __builtin_is_constant_evaluated() ? plain
      : ::fmaf(Sign1 < 0 ? -float(lhs) : float(lhs), float(rhs),
               Sign2 < 0 ? -float(addend) : float(addend));
}
template <int Sign1, int Sign2, class Lhs, class Rhs, class Addend>
FPIN_INLINE constexpr double once(product_is<double>, double plain, Lhs lhs, Rhs rhs, Addend addend) {
  return __builtin_is_constant_evaluated() ? plain
      : __fma_rn(Sign1 < 0 ? -double(lhs) : double(lhs), double(rhs),
                 Sign2 < 0 ? -double(addend) : double(addend));
}
#endif
} // namespace fpin
#endif

#if defined(__cplusplus) && !defined(FPIN_ONCE_FMA_V1)
#define FPIN_ONCE_FMA_V1
extern "C++" namespace fpin {
// Rounds once. The empty pack lets a version that knows more types come first.
FPIN_TEMPLATE <class Lhs, class Rhs, class Addend, class... Empty>
FPIN_INLINE constexpr auto fma(Lhs lhs, Rhs rhs, Addend addend, Empty...)
    -> decltype(lhs * rhs + addend) {
  return fpin::once<1, 1>(
      product_is<decltype(lhs * rhs), __is_class(Lhs) || __is_class(Rhs) || __is_class(Addend)>(),
      lhs * rhs + addend, lhs, rhs, addend);
}
} // namespace fpin
#endif

#if defined(__cplusplus) && !defined(FPIN_ONCE_FMS_V1)
#define FPIN_ONCE_FMS_V1
extern "C++" namespace fpin {
// Rounds once. The empty pack lets a version that knows more types come first.
FPIN_TEMPLATE <class Lhs, class Rhs, class Addend, class... Empty>
FPIN_INLINE constexpr auto fms(Lhs lhs, Rhs rhs, Addend addend, Empty...)
    -> decltype(lhs * rhs - addend) {
  return fpin::once<1, -1>(
      product_is<decltype(lhs * rhs), __is_class(Lhs) || __is_class(Rhs) || __is_class(Addend)>(),
      lhs * rhs - addend, lhs, rhs, addend);
}
} // namespace fpin
#endif

#if defined(__cplusplus) && !defined(FPIN_ONCE_FNMA_V1)
#define FPIN_ONCE_FNMA_V1
extern "C++" namespace fpin {
// Rounds once. The empty pack lets a version that knows more types come first.
FPIN_TEMPLATE <class Lhs, class Rhs, class Addend, class... Empty>
FPIN_INLINE constexpr auto fnma(Lhs lhs, Rhs rhs, Addend addend, Empty...)
    -> decltype(addend - lhs * rhs) {
  return fpin::once<-1, 1>(
      product_is<decltype(lhs * rhs), __is_class(Lhs) || __is_class(Rhs) || __is_class(Addend)>(),
      addend - lhs * rhs, lhs, rhs, addend);
}
} // namespace fpin
#endif

#if defined(__cplusplus) && !defined(FPIN_ONCE_FNMS_V1)
#define FPIN_ONCE_FNMS_V1
extern "C++" namespace fpin {
// Rounds once. The empty pack lets a version that knows more types come first.
FPIN_TEMPLATE <class Lhs, class Rhs, class Addend, class... Empty>
FPIN_INLINE constexpr auto fnms(Lhs lhs, Rhs rhs, Addend addend, Empty...)
    -> decltype(-(lhs * rhs) - addend) {
  return fpin::once<-1, -1>(
      product_is<decltype(lhs * rhs), __is_class(Lhs) || __is_class(Rhs) || __is_class(Addend)>(),
      -(lhs * rhs) - addend, lhs, rhs, addend);
}
} // namespace fpin
#endif

#if defined(__cplusplus) && !defined(FPIN_CORE_V1)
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
extern "C++" namespace fpin {
// Each operation takes the plain result first. A sign is 1 or -1.
template <class Product, class Sum = Product> struct exact {
  template <int ProductSign, int AddendSign, class... Operands>
  static FPIN_INLINE constexpr Sum fma(Sum plain, Operands...) { return plain; }
  template <int Sign, class... Operands>
  static FPIN_INLINE constexpr Sum add(Sum plain, Operands...) { return plain; }
  template <class... Operands>
  static FPIN_INLINE constexpr Sum mul(Sum plain, Operands...) { return plain; }
};
#ifdef __CUDA_ARCH__
#define FPIN_SPECIALISE(T, NEG, FMA, ADD, SUB, MUL)                            \
  template <> struct exact<T> {                                                \
    template <int ProductSign, int AddendSign>                                 \
    static FPIN_INLINE T fma(T, T lhs, T rhs, T addend) {                      \
      return FMA(ProductSign < 0 ? NEG(lhs) : lhs, rhs,                        \
                 AddendSign < 0 ? NEG(addend) : addend);                       \
    }                                                                          \
    template <int Sign> static FPIN_INLINE T add(T, T lhs, T rhs) {            \
      return Sign < 0 ? SUB(lhs, rhs) : ADD(lhs, rhs);                         \
    }                                                                          \
    static FPIN_INLINE T mul(T, T lhs, T rhs) { return MUL(lhs, rhs); }        \
  };
// A class of 16 bits or fewer that converts, such as c10::Half, counts as that
// number. Any other does only where its operators give that number's result.
struct anything { template <class Given> FPIN_INLINE anything(const Given &) {} };
template <class Real> FPIN_INLINE Real number(Real given, int) { return given; }
template <class Real> FPIN_INLINE char number(anything, long) { return 0; }
#define FPIN_OWN(given)                                                        \
  ((__is_class(decltype(given)) || __is_union(decltype(given)) ||              \
    __is_enum(decltype(given))) &&                                             \
   (sizeof(given) > 2 || sizeof(number<decltype(plain)>(given, 0)) == 1))
#define FPIN_UNLESS(OWN, USUAL, ROUNDED)                                       \
  (OWN) && __double_as_longlong(plain) != __double_as_longlong(USUAL) ? plain : ROUNDED
#define FPIN_SPECIALISE_REAL(T, FMA, ADD, SUB, MUL)                            \
  template <> struct exact<T> {                                                \
    template <int ProductSign, int AddendSign, class Lhs, class Rhs, class Addend> \
    static FPIN_INLINE T fma(T plain, Lhs lhs, Rhs rhs, Addend addend) {       \
      T first = number<T>(lhs, 0), second = number<T>(rhs, 0), last = number<T>(addend, 0); \
      first = ProductSign < 0 ? -first : first;                                \
      last = AddendSign < 0 ? -last : last;                                    \
      return FPIN_UNLESS(FPIN_OWN(lhs) || FPIN_OWN(rhs) || FPIN_OWN(addend),   \
                         first * second + last, FMA(first, second, last));     \
    }                                                                          \
    template <int Sign, class Lhs, class Rhs>                                  \
    static FPIN_INLINE T add(T plain, Lhs lhs, Rhs rhs) {                      \
      T first = number<T>(lhs, 0), second = number<T>(rhs, 0);                 \
      return FPIN_UNLESS(FPIN_OWN(lhs) || FPIN_OWN(rhs),                       \
                         Sign < 0 ? first - second : first + second,           \
                         Sign < 0 ? SUB(first, second) : ADD(first, second));  \
    }                                                                          \
    template <class Lhs, class Rhs>                                            \
    static FPIN_INLINE T mul(T plain, Lhs lhs, Rhs rhs) {                      \
      T first = number<T>(lhs, 0), second = number<T>(rhs, 0);                 \
      return FPIN_UNLESS(FPIN_OWN(lhs) || FPIN_OWN(rhs), first * second,       \
                         MUL(first, second));                                  \
    }                                                                          \
  };
FPIN_SPECIALISE_REAL(float, ::fmaf, __fadd_rn, __fsub_rn, __fmul_rn)
FPIN_SPECIALISE_REAL(double, ::fma, __dadd_rn, __dsub_rn, __dmul_rn)
#endif
} // namespace fpin
#endif

#if defined(__cplusplus) && !defined(FPIN_HALF_V1)
#define FPIN_HALF_V1
#if FPIN_ARCH && __has_include(<cuda_fp16.h>)
#include <cuda_fp16.h>
extern "C++" namespace fpin {
FPIN_SPECIALISE(__half, __hneg, __hfma, __hadd_rn, __hsub_rn, __hmul_rn)
FPIN_SPECIALISE(__half2, __hneg2, __hfma2, __hadd2_rn, __hsub2_rn, __hmul2_rn)
} // namespace fpin
#endif
#endif

#if defined(__cplusplus) && !defined(FPIN_BFLOAT_V1)
#define FPIN_BFLOAT_V1
#if FPIN_ARCH >= 800 && __has_include(<cuda_bf16.h>)
#include <cuda_bf16.h>
extern "C++" namespace fpin {
FPIN_SPECIALISE(__nv_bfloat16, __hneg, __hfma, __hadd_rn, __hsub_rn, __hmul_rn)
FPIN_SPECIALISE(__nv_bfloat162, __hneg2, __hfma2, __hadd2_rn, __hsub2_rn,
                __hmul2_rn)
} // namespace fpin
#endif
#endif

#if defined(__cplusplus) && !defined(FPIN_VECTOR_V1)
#define FPIN_VECTOR_V1
#ifdef __CUDA_ARCH__
extern "C++" namespace fpin {
// For operators that work lane by lane. A scalar operand serves every lane.
template <class Vector, class Lane> struct exact_lanes {
  static FPIN_INLINE Lane at(Lane scalar, unsigned) { return scalar; }
  static FPIN_INLINE Lane at(Vector all, unsigned lane) { return (&all.x)[lane]; }
  template <int ProductSign, int AddendSign, class Lhs, class Rhs, class Addend>
  static FPIN_INLINE Vector fma(Vector sum, Lhs lhs, Rhs rhs, Addend addend) {
#pragma unroll
    for (unsigned lane = 0; lane < sizeof(Vector) / sizeof(Lane); ++lane)
      (&sum.x)[lane] = exact<Lane>::template fma<ProductSign, AddendSign>(
          0, at(lhs, lane), at(rhs, lane), at(addend, lane));
    return sum;
  }
  template <int Sign, class Lhs, class Rhs>
  static FPIN_INLINE Vector add(Vector sum, Lhs lhs, Rhs rhs) {
#pragma unroll
    for (unsigned lane = 0; lane < sizeof(Vector) / sizeof(Lane); ++lane)
      (&sum.x)[lane] =
          exact<Lane>::template add<Sign>(0, at(lhs, lane), at(rhs, lane));
    return sum;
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

#if defined(__cplusplus) && !defined(FPIN_FMA_V1)
#define FPIN_FMA_V1
// fma(a, b, c) is a * b + c, fms is a * b - c, fnma is c - a * b and fnms is
// -(a * b) - c, each rounded once.
#define FPIN_FUSED(NAME, P, S, PLAIN)                                          \
  FPIN_TEMPLATE <class Lhs, class Rhs, class Addend>                           \
  FPIN_INLINE constexpr auto NAME(Lhs lhs, Rhs rhs, Addend addend)             \
      ->decltype(PLAIN) {                                                      \
    return FPIN_EXACT ? exact<decltype(lhs * rhs), decltype(PLAIN)>::          \
                            template fma<P, S>(PLAIN, lhs, rhs, addend)        \
                      : PLAIN;                                                 \
  }
extern "C++" namespace fpin {
FPIN_FUSED(fma, 1, 1, lhs * rhs + addend)
FPIN_FUSED(fms, 1, -1, lhs * rhs - addend)
FPIN_FUSED(fnma, -1, 1, addend - lhs * rhs)
FPIN_FUSED(fnms, -1, -1, -(lhs * rhs) - addend)
} // namespace fpin
#endif

#if defined(__cplusplus) && !defined(FPIN_HELD_V1)
#define FPIN_HELD_V1
extern "C++" namespace fpin {
// A product on its way through a variable. If that converts it, it cannot fuse.
template <class Variable, class Product> struct held {
  typedef Variable value;
  typedef void fusing;
};
template <class Product> struct held<Product, Product> {
  typedef Product value, fusing;
};
template <class Variable, class Product>
struct held<const Variable, Product> : held<Variable, Product> {};
template <class Variable, class Product>
struct held<Variable &, Product> : held<Variable, Product> {};
} // namespace fpin
#endif

#if defined(__cplusplus) && !defined(FPIN_FMA_AS_V1)
#define FPIN_FMA_AS_V1
// fma_as<T>(a, b, c) is T(a * b) + c, rounded once where a * b is a T already.
// The others are to fms, fnma and fnms what it is to fma.
#define FPIN_HOLDER held<Variable, decltype(lhs * rhs)>
#define FPIN_HELD static_cast<typename FPIN_HOLDER::value>(lhs * rhs)
#define FPIN_FUSED_AS(NAME, P, S, PLAIN)                                       \
  FPIN_TEMPLATE <class Variable, class Lhs, class Rhs, class Addend>           \
  FPIN_INLINE constexpr auto NAME(Lhs lhs, Rhs rhs, Addend addend)             \
      ->decltype(PLAIN) {                                                      \
    return FPIN_EXACT ? exact<typename FPIN_HOLDER::fusing, decltype(PLAIN)>:: \
                            template fma<P, S>(PLAIN, lhs, rhs, addend)        \
                      : PLAIN;                                                 \
  }
extern "C++" namespace fpin {
FPIN_FUSED_AS(fma_as, 1, 1, FPIN_HELD + addend)
FPIN_FUSED_AS(fms_as, 1, -1, FPIN_HELD - addend)
FPIN_FUSED_AS(fnma_as, -1, 1, addend - FPIN_HELD)
FPIN_FUSED_AS(fnms_as, -1, -1, -FPIN_HELD - addend)
} // namespace fpin
#endif

#if defined(__cplusplus) && !defined(FPIN_RN_V1)
#define FPIN_RN_V1
// a + b, a - b and a * b, never fused with anything.
#define FPIN_ROUNDED(NAME, OPERATION, PLAIN)                                   \
  FPIN_TEMPLATE <class Lhs, class Rhs>                                         \
  FPIN_INLINE constexpr auto NAME(Lhs lhs, Rhs rhs)->decltype(PLAIN) {         \
    return FPIN_EXACT ? exact<decltype(PLAIN)>::OPERATION(PLAIN, lhs, rhs)     \
                      : PLAIN;                                                 \
  }
extern "C++" namespace fpin {
FPIN_ROUNDED(add_rn, template add<1>, lhs + rhs)
FPIN_ROUNDED(sub_rn, template add<-1>, lhs - rhs)
FPIN_ROUNDED(mul_rn, mul, lhs * rhs)
} // namespace fpin
#endif

#if defined(__cplusplus) && !defined(FPIN_PRODUCT_V1)
#define FPIN_PRODUCT_V1
// fma and fnma, for operands whose side effects must stay in this order.
#define FPIN_ADDEND_FIRST(NAME, FUSED)                                         \
  FPIN_TEMPLATE <class Addend, class Lhs, class Rhs>                           \
  FPIN_INLINE constexpr auto NAME(Addend addend, Lhs lhs, Rhs rhs)             \
      ->decltype(FUSED(lhs, rhs, addend)) {                                    \
    return FUSED(lhs, rhs, addend);                                            \
  }
extern "C++" namespace fpin {
FPIN_ADDEND_FIRST(add_product, fpin::fma)
FPIN_ADDEND_FIRST(sub_product, fpin::fnma)
} // namespace fpin
#endif

#if defined(__cplusplus) && !defined(FPIN_LETTERS_V1)
#define FPIN_LETTERS_V1
#ifndef __CUDACC_RTC__
#include <math.h>
#endif
// The functions that stand in for the toolkit's take a letter for each of their
// sums: L or R for the product that fuses, and N for none.
extern "C++" namespace fpin {
template <int Sum, class Real>
FPIN_INLINE Real lettered(const char *fused, Real lhs, Real rhs, Real addend) {
  return fused[Sum] == 'L' ? fpin::fma(lhs, rhs, addend)
                           : fpin::add_rn(lhs * rhs, addend);
}
template <int Sum, class Real>
FPIN_INLINE Real lettered(const char *fused, Real lhs, Real rhs, Real lhs2, Real rhs2) {
  return fused[Sum] == 'R' ? fpin::fma(lhs2, rhs2, lhs * rhs)
                           : fpin::lettered<Sum>(fused, lhs, rhs, lhs2 * rhs2);
}
} // namespace fpin
#endif

#if defined(__cplusplus) && !defined(FPIN_COMPLEX_V1)
#define FPIN_COMPLEX_V1
// These give the bits of cuCmul, cuCfma, cuCdiv and cuCabs.
extern "C++" namespace fpin {
template <class Complex, class Letters>
FPIN_INLINE Complex complex_mul(Letters fused, Complex lhs, Complex rhs) {
  return {lettered<0>(fused, lhs.x, rhs.x, -lhs.y, rhs.y),
          lettered<1>(fused, lhs.x, rhs.y, lhs.y, rhs.x)};
}
template <class Complex, class Letters>
FPIN_INLINE Complex complex_fma(Letters fused, Complex lhs, Complex rhs, Complex addend) {
  return {lettered<1>(fused, -lhs.y, rhs.y, lettered<0>(fused, lhs.x, rhs.x, addend.x)),
          lettered<3>(fused, lhs.y, rhs.x, lettered<2>(fused, lhs.x, rhs.y, addend.y))};
}
template <class Complex, class Letters>
FPIN_INLINE Complex complex_div(Letters fused, Complex lhs, Complex rhs) {
  auto shrink = 1 / (fabs(rhs.x) + fabs(rhs.y));
  lhs = {lhs.x * shrink, lhs.y * shrink};
  rhs = {rhs.x * shrink, rhs.y * shrink};
  shrink = 1 / lettered<0>(fused, rhs.x, rhs.x, rhs.y, rhs.y);
  return {lettered<1>(fused, lhs.x, rhs.x, lhs.y, rhs.y) * shrink,
          lettered<2>(fused, lhs.y, rhs.x, -lhs.x, rhs.y) * shrink};
}
template <class Complex, class Letters>
FPIN_INLINE auto complex_abs(Letters fused, Complex value) -> decltype(+value.x) {
  typedef decltype(+value.x) Real;
  const Real largest = Real(sizeof(Real) == 4 ? 3.4028234663852886e38 : 1.7976931348623157e308);
  Real real = fabs(value.x), imaginary = fabs(value.y);
  Real greater = real > imaginary ? real : imaginary, lesser = real > imaginary ? imaginary : real;
  Real ratio = lesser / greater;
  Real size = greater * sqrt(lettered<0>(fused, ratio, ratio, Real(1)));
  return greater == 0 || greater > largest || lesser > largest ? greater + lesser : size;
}
} // namespace fpin
#endif

#if (defined(__CUDACC__) || defined(__HIPCC__)) && !defined(FPIN_NORMAL_V1)
#define FPIN_NORMAL_V1
// The bits of curand_normal, for the XORWOW and Philox generators. Each pair of
// draws gives two numbers, and the state keeps the second.
extern "C++" namespace fpin {
template <class Letters, class State>
__device__ __forceinline__ float box_muller(Letters fused, State *state) {
  if (state->boxmuller_flag == 1) {
    state->boxmuller_flag = 0;
    return state->boxmuller_extra;
  }
  const float step = 2.3283064e-10f, turn = step * 6.2831855f;
  float first = curand(state), second = curand(state), sine, cosine;
  float radius = sqrtf(-2.0f * logf(fmaf(first, step, step / 2)));
  __sincosf(lettered<0>(fused, second, turn, turn / 2), &sine, &cosine);
  state->boxmuller_extra = cosine * radius;
  state->boxmuller_flag = 1;
  return sine * radius;
}
} // namespace fpin
#endif

#if defined(__cplusplus) && !defined(FPIN_TAIL_V1)
#define FPIN_TAIL_V1
#ifndef __CUDACC_RTC__
#include <math.h>
#endif
// add_NAME(c, ...) is c + CALL and sub_NAME(c, ...) is c - CALL, with the last
// multiplication of CALL fused into the sum. NAME_factors gives its factors.
#ifdef __CUDA_ARCH__
#define FPIN_TAIL_BODY(P, NAME, CALL, PLAIN, ...)                              \
  auto parts = NAME##_factors<decltype(CALL)>(__VA_ARGS__);                    \
  return exact<decltype(CALL), decltype(PLAIN)>::template fma<P, 1>(           \
      PLAIN, parts.a, parts.b, addend);
#else
#define FPIN_TAIL_BODY(P, NAME, CALL, PLAIN, ...) return PLAIN;
#endif
#define FPIN_TAIL_ONE(FUNCTION, P, NAME, CALL, OP, ...)                        \
  template <class Addend, class First, class Second = float>                   \
  FPIN_INLINE auto FUNCTION(Addend addend, First x, Second y = Second())       \
      ->decltype(addend OP CALL) {                                             \
    (void)y;                                                                   \
    FPIN_TAIL_BODY(P, NAME, CALL, addend OP CALL, __VA_ARGS__)                 \
  }
#define FPIN_TAIL(NAME, CALL, ...)                                             \
  FPIN_TAIL_ONE(add_##NAME, 1, NAME, CALL, +, __VA_ARGS__)                     \
  FPIN_TAIL_ONE(sub_##NAME, -1, NAME, CALL, -, __VA_ARGS__)
extern "C++" namespace fpin {
template <class Number> struct factors { Number a, b; };
#if defined(__CUDA_ARCH__) && !defined(FPIN_FAST_V1)
__device__ __forceinline__ float approximate_reciprocal(float x) {
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}
#endif
} // namespace fpin
#endif

#if defined(__cplusplus) && !defined(FPIN_EXPF_V1)
#define FPIN_EXPF_V1
extern "C++" namespace fpin {
#ifdef __CUDA_ARCH__
// expf without --use_fast_math: 2^fraction times 2^whole.
template <class Number> __device__ __forceinline__ factors<Number>
expf_factors(float x) {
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

#if defined(__cplusplus) && !defined(FPIN_LOGF_V1)
#define FPIN_LOGF_V1
extern "C++" namespace fpin {
#ifdef __CUDA_ARCH__
// logf under --use_fast_math.
template <class Number> __device__ __forceinline__ factors<Number>
logf_factors(float x) {
  return {__log2f(x), 0.693147182f};
}
#endif
FPIN_TAIL(logf, ::logf(x), x)
} // namespace fpin
#endif

#if defined(__cplusplus) && !defined(FPIN_EXACT_QUOTIENT_V1)
#define FPIN_EXACT_QUOTIENT_V1
extern "C++" namespace fpin {
#ifdef __CUDA_ARCH__
template <class Number> __device__ __forceinline__ bool inverts_exactly(Number) {
  return false;
}
__device__ __forceinline__ bool inverts_exactly(float y) {
  unsigned bits = __float_as_uint(y) << 1;
  return bits << 8 == 0 && (bits >> 24) - 1 < 253;
}
__device__ __forceinline__ bool inverts_exactly(double y) {
  unsigned long long bits = (unsigned long long)__double_as_longlong(y) << 1;
  return bits << 11 == 0 && (bits >> 53) - 1 < 2045;
}
// x / y, which is a product only while the constant y is a power of two.
template <class Number> __device__ __forceinline__ factors<Number>
exact_quotient_factors(Number x, Number y) {
  if (inverts_exactly(y))
    return {x, Number(1) / y};
  return {x / y, Number(1)};
}
#endif
FPIN_TAIL(exact_quotient, x / y, x, y)
} // namespace fpin
#endif

#if defined(__cplusplus) && !defined(FPIN_QUOTIENT_V1)
#define FPIN_QUOTIENT_V1
extern "C++" namespace fpin {
#ifdef __CUDA_ARCH__
// x / y under --use_fast_math, or where y is a constant power of two.
template <class Number> __device__ __forceinline__ factors<Number>
quotient_factors(Number x, Number y) {
  return exact_quotient_factors(x, y);
}
template <> __device__ __forceinline__ factors<float>
quotient_factors(float x, float y) {
  return {x, 1.0f / y};
}
#endif
FPIN_TAIL(quotient, x / y, x, y)
} // namespace fpin
#endif

#if defined(__cplusplus) && !defined(FPIN_FDIVIDEF_V1)
#define FPIN_FDIVIDEF_V1
extern "C++" namespace fpin {
#ifdef __CUDA_ARCH__
// __fdividef without --ftz=true: a subnormal divisor is scaled up first.
template <class Number> __device__ __forceinline__ factors<Number>
fdividef_factors(float x, float y) {
  bool tiny = ::fabsf(y) < 1.17549435e-38f;
  return {tiny ? x * 16777216.0f : x,
          approximate_reciprocal(tiny ? y * 16777216.0f : y)};
}
#endif
FPIN_TAIL(fdividef, float(x) / float(y), x, y)
} // namespace fpin
#endif

#if defined(__cplusplus) && !defined(FPIN_FULL_QUOTIENT_V1)
#define FPIN_FULL_QUOTIENT_V1
extern "C++" namespace fpin {
#ifdef __CUDA_ARCH__
// x / y under --prec-div=false: y is scaled until its reciprocal is normal.
template <class Number> __device__ __forceinline__ factors<Number>
full_quotient_factors(Number x, Number y) {
  return exact_quotient_factors(x, y);
}
template <> __device__ __forceinline__ factors<float>
full_quotient_factors(float x, float y) {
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

#if defined(__cplusplus) && !defined(FPIN_EXP10F_V1)
#define FPIN_EXP10F_V1
extern "C++" namespace fpin {
#ifdef __CUDA_ARCH__
// exp10f without --use_fast_math: 2^fraction times 2^whole.
template <class Number> __device__ __forceinline__ factors<Number>
exp10f_factors(float x) {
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

#if defined(__cplusplus) && !defined(FPIN_ATANHF_V1)
#define FPIN_ATANHF_V1
extern "C++" namespace fpin {
#ifdef __CUDA_ARCH__
// atanhf: half of log(1 + 2|x| / (1 - |x|)), with the sign of x.
template <class Number> __device__ __forceinline__ factors<Number>
atanhf_factors(float x) {
  float size = ::fabsf(x), inverse = approximate_reciprocal(1.0f - size);
  float ratio = size > 8.50705917e37f ? -2.0f : size * (inverse + inverse);
  return {::copysignf(0.5f, x), ::log1pf(ratio)};
}
#endif
FPIN_TAIL(atanhf, ::atanhf(x), x)
} // namespace fpin
#endif

#if defined(__cplusplus) && !defined(FPIN_TANF_V1)
#define FPIN_TANF_V1
extern "C++" namespace fpin {
#ifdef __CUDA_ARCH__
// __tanf under --ftz=true, and tanf under --use_fast_math.
template <class Number> __device__ __forceinline__ factors<Number>
tanf_factors(float x) {
  return {__sinf(x), approximate_reciprocal(__cosf(x))};
}
#endif
FPIN_TAIL(tanf, ::tanf(x), x)
} // namespace fpin
#endif

#if defined(__cplusplus) && !defined(FPIN_SCALED_TANF_V1)
#define FPIN_SCALED_TANF_V1
extern "C++" namespace fpin {
#ifdef __CUDA_ARCH__
// __tanf without --ftz=true: a subnormal cosine is scaled up first.
template <class Number> __device__ __forceinline__ factors<Number>
scaled_tanf_factors(float x) {
  float sine = __sinf(x), cosine = __cosf(x);
  bool tiny = ::fabsf(cosine) < 1.17549435e-38f;
  return {tiny ? sine * 16777216.0f : sine,
          approximate_reciprocal(tiny ? cosine * 16777216.0f : cosine)};
}
#endif
FPIN_TAIL(scaled_tanf, ::tanf(x), x)
} // namespace fpin
#endif

#if defined(__cplusplus) && !defined(FPIN_TAIL_AS_V1)
#define FPIN_TAIL_AS_V1
// add_NAME_as<T> and sub_NAME_as<T> have T(CALL) in the place of CALL.
#ifdef __CUDA_ARCH__
#define FPIN_TAIL_AS_BODY(P, NAME, CALL, PLAIN, ...)                           \
  auto parts = NAME##_factors<decltype(CALL)>(__VA_ARGS__);                    \
  return exact<typename held<Variable, decltype(CALL)>::fusing,                \
               decltype(PLAIN)>::template fma<P, 1>(PLAIN, parts.a, parts.b,   \
                                                    addend);
#else
#define FPIN_TAIL_AS_BODY(P, NAME, CALL, PLAIN, ...) return PLAIN;
#endif
#define FPIN_TAIL_HELD(CALL)                                                   \
  static_cast<typename held<Variable, decltype(CALL)>::value>(CALL)
#define FPIN_TAIL_AS_ONE(FUNCTION, P, NAME, CALL, OP, ...)                     \
  FPIN_TEMPLATE <class Variable, class Addend, class First,                    \
                 class Second = float>                                         \
  FPIN_INLINE auto FUNCTION(Addend addend, First x, Second y = Second())       \
      ->decltype(addend OP FPIN_TAIL_HELD(CALL)) {                             \
    (void)y;                                                                   \
    FPIN_TAIL_AS_BODY(P, NAME, CALL, addend OP FPIN_TAIL_HELD(CALL),           \
                      __VA_ARGS__)                                             \
  }
#define FPIN_TAIL_AS(NAME, CALL, ...)                                          \
  extern "C++" namespace fpin {                                                \
  FPIN_TAIL_AS_ONE(add_##NAME##_as, 1, NAME, CALL, +, __VA_ARGS__)             \
  FPIN_TAIL_AS_ONE(sub_##NAME##_as, -1, NAME, CALL, -, __VA_ARGS__)            \
  }
#endif

#if defined(__cplusplus) && !defined(FPIN_EXPF_AS_V1)
#define FPIN_EXPF_AS_V1
FPIN_TAIL_AS(expf, ::expf(x), x)
#endif

#if defined(__cplusplus) && !defined(FPIN_LOGF_AS_V1)
#define FPIN_LOGF_AS_V1
FPIN_TAIL_AS(logf, ::logf(x), x)
#endif

#if defined(__cplusplus) && !defined(FPIN_EXACT_QUOTIENT_AS_V1)
#define FPIN_EXACT_QUOTIENT_AS_V1
FPIN_TAIL_AS(exact_quotient, x / y, x, y)
#endif

#if defined(__cplusplus) && !defined(FPIN_QUOTIENT_AS_V1)
#define FPIN_QUOTIENT_AS_V1
FPIN_TAIL_AS(quotient, x / y, x, y)
#endif

#if defined(__cplusplus) && !defined(FPIN_FDIVIDEF_AS_V1)
#define FPIN_FDIVIDEF_AS_V1
FPIN_TAIL_AS(fdividef, float(x) / float(y), x, y)
#endif

#if defined(__cplusplus) && !defined(FPIN_FULL_QUOTIENT_AS_V1)
#define FPIN_FULL_QUOTIENT_AS_V1
FPIN_TAIL_AS(full_quotient, x / y, x, y)
#endif

#if defined(__cplusplus) && !defined(FPIN_EXP10F_AS_V1)
#define FPIN_EXP10F_AS_V1
FPIN_TAIL_AS(exp10f, ::exp10f(x), x)
#endif

#if defined(__cplusplus) && !defined(FPIN_ATANHF_AS_V1)
#define FPIN_ATANHF_AS_V1
FPIN_TAIL_AS(atanhf, ::atanhf(x), x)
#endif

#if defined(__cplusplus) && !defined(FPIN_TANF_AS_V1)
#define FPIN_TANF_AS_V1
FPIN_TAIL_AS(tanf, ::tanf(x), x)
#endif

#if defined(__cplusplus) && !defined(FPIN_SCALED_TANF_AS_V1)
#define FPIN_SCALED_TANF_AS_V1
FPIN_TAIL_AS(scaled_tanf, ::tanf(x), x)
#endif

#if defined(__cplusplus) && !defined(FPIN_LANES_V1)
#define FPIN_LANES_V1
extern "C++" namespace fpin {
// The lanes of `chosen` that Mask names (bit 0 is x), and the others of `rest`.
template <unsigned Mask, class Vector>
FPIN_INLINE Vector lanes(Vector chosen, Vector rest) {
  for (unsigned lane = 0; lane < sizeof(Vector) / sizeof(rest.x); ++lane)
    if (Mask >> lane & 1)
      (&rest.x)[lane] = (&chosen.x)[lane];
  return rest;
}
} // namespace fpin
#endif

#if defined(__cplusplus) && !defined(FPIN_FAST_V1)
#define FPIN_FAST_V1
// What --use_fast_math makes of each function and of a / b, for floats on the
// device. They assume -ftz=true.
#ifndef __CUDACC_RTC__
#include <math.h>
#endif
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
  FPIN_TEMPLATE <class Number>                                                 \
  FPIN_INLINE auto fast_##NAME(Number x)->decltype(NAME(x)) {                  \
    return NAME(x);                                                            \
  }
extern "C++" namespace fpin {
FPIN_APPROXIMATE(approximate_root, "sqrt.approx.ftz.f32")
#ifndef FPIN_TAIL_V1
FPIN_APPROXIMATE(approximate_reciprocal, "rcp.approx.ftz.f32")
#endif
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
FPIN_TEMPLATE <class Base, class Power>
FPIN_INLINE auto fast_pow(Base x, Power y)->decltype(pow(x, y)) {
  return pow(x, y);
}

template <class Number> struct fast {
  template <bool Reciprocal, class Lhs, class Rhs>
  static FPIN_INLINE constexpr Number divide(Number plain, Lhs, Rhs) {
    return plain;
  }
};
#ifdef __CUDA_ARCH__
template <> struct fast<float> {
  template <bool Reciprocal>
  static FPIN_INLINE float divide(float, float x, float y) {
    return Reciprocal ? approximate_reciprocal(y) : __fdividef(x, y);
  }
};
#endif
// In fast_reciprocal, x must be one.
#define FPIN_FAST_QUOTIENT(NAME, RECIPROCAL)                                   \
  FPIN_TEMPLATE <class Lhs, class Rhs>                                         \
  FPIN_INLINE constexpr auto NAME(Lhs x, Rhs y)->decltype(x / y) {             \
    return FPIN_EXACT ? fast<decltype(x / y)>::                                \
                            template divide<RECIPROCAL>(x / y, x, y)           \
                      : x / y;                                                 \
  }
FPIN_FAST_QUOTIENT(fast_divide, false)
FPIN_FAST_QUOTIENT(fast_reciprocal, true)
} // namespace fpin
#endif

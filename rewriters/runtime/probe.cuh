// Precedes a probe build. __fpin_tag<N>(x) is x, and leaves the pseudo-instruction
// fpin.tag.N in the PTX wherever x is a floating value.
struct __half;
struct __half2;
struct __nv_bfloat16;
struct __nv_bfloat162;

// Stands for the values of a template's parameters, in the high bits of a tag.
__host__ __device__ constexpr long long __fpin_key() { return 0; }
template <class T, class... Rest>
__host__ __device__ constexpr long long __fpin_key(T first, Rest... rest) {
  return (unsigned(first) + 8191 * __fpin_key(rest...)) & 0xfffffff;
}

template <class T> struct __fpin_traits {
  typedef void other;
};
template <class T> struct __fpin_traits<T &> : __fpin_traits<T> {};
template <class T> struct __fpin_traits<const T> : __fpin_traits<T> {};
template <class T> struct __fpin_traits<volatile T> : __fpin_traits<T> {};
template <class T> struct __fpin_traits<const volatile T> : __fpin_traits<T> {};

// Bits 60 and 61 of a tag give the lane.
#define __FPIN_TAG_LANE(I, LANE, CONSTRAINT)                                   \
  if (I < sizeof(V) / sizeof(LANE))                                            \
    asm("fpin.tag.%2 %0, %1;"                                                  \
        : "=" CONSTRAINT(reinterpret_cast<LANE *>(&v)[I])                      \
        : CONSTRAINT(reinterpret_cast<LANE *>(&v)[I]), "n"(N + (I##LL << 60)));
#define __FPIN_TAGGABLE(T, LANE, CONSTRAINT)                                   \
  template <> struct __fpin_traits<T> {                                        \
    typedef T floating;                                                        \
    template <long long N, class V>                                            \
    static __device__ __forceinline__ V tag(V v) {                             \
      __FPIN_TAG_LANE(0, LANE, CONSTRAINT)                                     \
      __FPIN_TAG_LANE(1, LANE, CONSTRAINT)                                     \
      __FPIN_TAG_LANE(2, LANE, CONSTRAINT)                                     \
      __FPIN_TAG_LANE(3, LANE, CONSTRAINT)                                     \
      return v;                                                                \
    }                                                                          \
  };
__FPIN_TAGGABLE(float, float, "f")
__FPIN_TAGGABLE(float2, float, "f")
__FPIN_TAGGABLE(float3, float, "f")
__FPIN_TAGGABLE(float4, float, "f")
__FPIN_TAGGABLE(double, double, "d")
__FPIN_TAGGABLE(double2, double, "d")
__FPIN_TAGGABLE(double3, double, "d")
__FPIN_TAGGABLE(__half, unsigned short, "h")
__FPIN_TAGGABLE(__nv_bfloat16, unsigned short, "h")
__FPIN_TAGGABLE(__half2, unsigned, "r")
__FPIN_TAGGABLE(__nv_bfloat162, unsigned, "r")

template <long long N, class T, class = typename __fpin_traits<T>::floating>
__host__ __device__ __forceinline__ constexpr T __fpin_tag(T v) {
  return __builtin_is_constant_evaluated()
             ? v
             : __fpin_traits<T>::template tag<N>(v);
}

template <long long N, class T, typename __fpin_traits<T>::other * = nullptr>
__host__ __device__ __forceinline__ constexpr T __fpin_tag(const T &v) {
  return v;
}

// For a class of the user's that holds nothing but lanes of this type.
template <class Lane, long long N, class T>
__host__ __device__ __forceinline__ constexpr T __fpin_tag_lanes(T v) {
  return __builtin_is_constant_evaluated()
             ? v
             : __fpin_traits<Lane>::template tag<N>(v);
}

// A stand-in for a function of the toolkit's takes this in place of its letters.
template <long long N> struct __fpin_letters {};
template <long long Sum, long long N, class Real>
__host__ __device__ __forceinline__ Real lettered(__fpin_letters<N>, Real lhs, Real rhs, Real addend) {
  return lhs * rhs + __fpin_tag<N + (Sum << 60)>(addend);
}
template <long long Sum, long long N, class Real>
__host__ __device__ __forceinline__ Real lettered(__fpin_letters<N> tag, Real lhs, Real rhs, Real lhs2,
                                                  Real rhs2) {
  return lettered<Sum>(tag, lhs, rhs, lhs2 * rhs2);
}

// A helper leaves a class its own product, even one that is a float.
//
// RUN: %enter && cp %s k.cu && cp %s old.cu
// RUN: fpin fix %proof k.cu && grep FPIN_ONCE_FMA_V1 fpin_helpers.h
// RUN: fpin verify %proof old.cu k.cu -- -DCLASSES
//
// A 16-bit number in a class is pinned, which takes the long sections. They
// compile for a class that does not convert, and still call its operator.
//
// RUN: rm fpin_helpers.h && cp old.cu k.cu
// RUN: fpin fix %proof k.cu -- -DNUMBER && grep FPIN_CORE_V1 fpin_helpers.h
// RUN: nvcc -ptx -arch=sm_90 -DFOLDED k.cu -o - | FileCheck %s
//
// 5 + 3 + 1 and 5 - 3 + 1, where the conversion would give 5 * 3 + 1.
// CHECK: {{1091567616|0f41100000}}
// CHECK: {{1077936128|0f40400000}}

#include <cuda_fp16.h>

struct Log {
  float v;
  __device__ operator float() const { return v; }
};
__device__ float operator*(Log a, Log b) { return a.v + b.v; }

struct Pair { float x, y; };
__device__ float operator*(Pair a, Pair b) { return a.x - b.y; }

struct Half {
  unsigned short bits;
  __device__ operator float() const { return __half2float(__ushort_as_half(bits)); }
};
__device__ float operator*(Half a, Half b) { return float(a) * float(b); }

template <class T> __device__ float mad(T a, T b, float c) { return a * b + c; }
template <class T> __global__ void k(float *y, const T *x) { y[0] = mad(x[0], x[1], y[2]); }
template __global__ void k(float *, const float *);
#ifdef CLASSES
template __global__ void k(float *, const Log *);
template __global__ void k(float *, const Pair *);
#endif
#ifdef NUMBER
template __global__ void k(float *, const Half *);
#endif
#ifdef FOLDED
__global__ void logs(float *y) { *y = mad(Log{5}, Log{3}, 1); }
__global__ void pairs(float *y) { *y = mad(Pair{5, 0}, Pair{0, 3}, 1); }
#endif

// Sums that the compiler folds, merges or hides, each in a kernel that must end up pinned.
// RUN: %enter && grep -v '// *[A-Z-]*:' %s > k.cu
// RUN: fpin fix %proof k.cu && FileCheck %s < k.cu
// RUN: nvcc -c -arch=sm_90 -Werror all-warnings -Wno-deprecated-declarations k.cu
#include <cuda_bf16.h>

// nvcc works out `a * b + c` for constants, but no fma. The sums after it then have a choice.
__device__ float norm(float a, float b) { return sqrtf(a * a + b * b); }
__global__ void folded(float *y) {
  float known = 1 / norm(13, 2);
  y[0] = norm(y[1], y[2]);
  y[3] = known * 0.3f + y[4];
}
// CHECK: y[3] = __fadd_rn(known * 0.3f, y[4]);

// The compiler makes one chain of the two, with a choice of constants.
__global__ void merged(float *y, float s) {
  float p;
  if (y[1] < 2)
    p = 1 + s * (1.5f + s * (2.5f + s * (3.5f + s * 4.5f)));
  else
    p = 1 + s * (5.5f + s * (6.5f + s * 7.5f));
  y[0] = y[2] / p;
}
// CHECK: p = fmaf(s, fmaf(s, fmaf(s, fmaf(s, 4.5f, 3.5f), 2.5f), 1.5f), 1);
// CHECK: p = fmaf(s, fmaf(s, fmaf(s, 7.5f, 6.5f), 5.5f), 1);

// The one sum that fuses inside `log` gives the same bits either way.
__global__ void library(double *y) { y[0] = log(y[1]) * y[2] + y[3]; }
// CHECK: fma(log(y[1]), y[2], y[3])

// A rare path of `exp` ends in a product, which is no reason for an edit.
__global__ void rare(double *y) { y[0] = y[2] * (1 - exp(y[1])) + y[3]; }
// CHECK: fma(y[2], 1 - exp(y[1]), y[3])

// A counter that is declared outside its loop.
__global__ void first_pass(float *y) {
  int i;
  float s = y[0] * y[1];
  for (i = 0; i < 3; ++i)
    s += y[2 + i] * y[8 + i];
  y[0] = s;
}
// CHECK: s = i == 0 ? fmaf(

// The loads of a volatile target keep their order.
template <class T> __global__ void shared(const T *a, const int *at, T *y) {
  __shared__ volatile T part[32];
  for (int i = threadIdx.x; i < at[0]; i += 32)
    part[threadIdx.x] += a[i] * y[at[i]];
  y[threadIdx.x] = part[threadIdx.x ^ 1];
}
template __global__ void shared(const float *, const int *, float *);
// CHECK: part[threadIdx.x] = fpin::add_product(part[threadIdx.x], a[i], y[at[i]]);

// The sum lies inside an intrinsic, and its product in the caller.
inline __device__ __nv_bfloat162 plus(__nv_bfloat162 a, __nv_bfloat162 b) { return __hadd2(a, b); }
__global__ void wrapped(__nv_bfloat162 *y) { y[0] = plus(__hmul2(y[1], y[2]), y[3]); }
// CHECK: plus_product(y[1], y[2], y[3])

// A quotient comes out through a pointer, and is copied from one output to another.
__device__ void quarter(float x, float *one, float *other) {
  *one = x / 4;
  *other = *one;
}
__global__ void outputs(float *y) {
  float one, other;
  quarter(y[1], &one, &other);
  y[0] += other;
}
// CHECK: quarter_factors(other_factors, y[1], &one, &other);

// A temporary cannot be the target that the callee writes.
__device__ void accumulate(float2 &total, const float2 &term) {
  total.x += term.x;
  total.y += term.y;
}
__global__ void temporary(float2 *y, float s) { accumulate(y[0], make_float2(y[1].x, y[1].y * s)); }
// CHECK: accumulate_product(y[1].y, s,

// The helpers do not know double4, and only nvcc finds these operators on the device.
#ifdef __NVCC__
#define DEVICE __device__
#else
#define DEVICE
#endif
DEVICE inline double4 operator+(double4 a, double4 b) { return {a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w}; }
DEVICE inline double4 operator*(double s, double4 a) { return {s * a.x, s * a.y, s * a.z, s * a.w}; }
__global__ void lanes(double4 *y, double s) { y[0] = s * y[1] + y[2]; }
// CHECK: y[0] = fma_each(s, y[1], y[2]);

// With a NaN, `pow` does not look at the sign that the fma may have changed.
// RUN: echo '__global__ void k(double *y) { *y = pow(y[1] * y[2] + y[3] * y[4] + y[5] * y[6], y[7]); }' > pow.cu
// RUN: %exits 1 fpin fix %proof --format json pow.cu | %json 'all(s["pinned"] for s in sites) and [b["reason_code"] for b in blockers] == ["sum-in-library"]'

// What no intrinsic can say goes through the helper file.
// RUN: %enter && grep -v '// *[A-Z-]*:' %s > k.cu
// RUN: fpin fix %proof k.cu  | FileCheck %s --check-prefix=REPORT
// RUN: FileCheck %s < k.cu
// RUN: nvcc -c -arch=sm_90 -Werror all-warnings k.cu  -o k.o
// RUN: fpin fix %proof --format json k.cu  | %json 'not sites' 'not changed_files'
// REPORT: Safe to turn fusion off (--fmad=false)? Yes
// RUN: FileCheck %s --check-prefix=HELPERS < fpin_helpers.h
// RUN: g++ -std=c++14 -Wall -Werror -fsyntax-only -x c++ fpin_helpers.h
// HELPERS: FPIN_FMA_V1
// HELPERS-NOT: FPIN_FULL_QUOTIENT_V1
#include <cuda_fp16.h>
// CHECK: #include <cuda_fp16.h>
// CHECK-NEXT: #include "fpin_helpers.h"

template <class T> __device__ T axpy(T s, T v, T t) { return t - s * v; }
// CHECK: { return fpin::fnma(s, v, t); }

#define LERP(lo, hi, t) ((lo) + (t) * ((hi) - (lo)))
// CHECK: #define LERP(lo, hi, t) fpin::fma((t), ((hi) - (lo)), (lo))

__host__ __device__ constexpr float horner(float v, float p, float q) { return v * p - q; }
// CHECK: { return fpin::fms(v, p, q); }
static_assert(horner(2, 3, 1) == 5, "");

// Another configuration may make the first a double, and not the second.
#ifdef PRECISE
typedef double real;
#else
typedef float real;
#endif
typedef float single;

__device__ float3 operator*(float3 v, float s) { return {v.x * s, v.y * s, v.z * s}; }
__device__ float3 operator+(float3 u, float3 v) { return {u.x + v.x, u.y + v.y, u.z + v.z}; }

#define STORE(to, value) to = value

__global__ void generic(float *y, double *d, __half *h, unsigned *u, real *r, float3 *v) {
  y[0] = axpy(y[1], y[2], y[3]) / LERP(y[4], y[5], y[6]) / horner(y[7], y[8], y[9]);
  d[0] = axpy(d[1], d[2], d[3]);
  h[0] = axpy(h[1], h[2], h[3]);
  u[0] = axpy(u[1], u[2], u[3]) ^ LERP(u[4], u[5], u[6]);
  r[0] = r[1] * r[2] + r[3];
  // CHECK: r[0] = fpin::fma(r[1], r[2], r[3]);
  ((single *)r)[4] = single(r[5]) * single(r[6]) + single(r[7]);
  // CHECK: fmaf(single(r[5]), single(r[6]), single(r[7]));
  v[0] = v[1] + v[2] * y[10];
  // CHECK: v[0] = fpin::fma(v[2], y[10], v[1]);
  STORE(y[11], y[12] * y[13] + y[14]);
  // CHECK: STORE(y[11], fmaf(y[12], y[13], y[14]));
  auto scale = [&](float by) { return y[15] * by + y[16]; };
  // CHECK: { return fmaf(y[15], by, y[16]); };
  y[17] = scale(y[18]);
}

__global__ void tails(float *y, const float *x) {
  y[0] = x[0] - expf(x[1]);
  // CHECK: y[0] = fpin::sub_expf(x[0], x[1]);
  y[1] = __logf(x[2]) + x[3];
  // CHECK: y[1] = fmaf(__log2f(x[2]), 0.6931472f, x[3]);
  y[2] = __fdividef(x[4], x[5]) - x[6];
  // CHECK: y[2] = fpin::add_fdividef(-x[6], x[4], x[5]);
  y[3] = x[7] / 4 + x[8];
  // CHECK: y[3] = fmaf(x[7], 0.25f, x[8]);
  // expf ends in a power of two, so under a constant its fusion changes nothing.
  y[4] = 1.0f / (1.0f + expf(-x[9]));
  // CHECK: y[4] = 1.0f / (1.0f + expf(-x[9]));
}

__device__ float affine(float v, float s, float t) { return v * s + t; }
// CHECK: float affine(float v, float s, float t) { return fmaf(v, s, t); }
// CHECK: float affine_unfused(float v, float s, float t) { return __fadd_rn(v * s, t); }

__global__ void callers(float *y, float a, float b, float c, float d) {
  y[0] = affine(a, b, c);
  y[1] = affine(c, d, a);
  // CHECK: y[1] = affine_unfused(c, d, a);
  y[2] = c * d;
}

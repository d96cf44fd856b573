// One sum that fuses in only some instantiations, lanes or kernels.
// RUN: %enter && grep -v '// *[A-Z-]*:' %s > k.cu
// RUN: %exits 1 fpin fix %proof --format json k.cu | %json \
// RUN:   '[k["source_name"] for k in kernels if not k["pinned"]] == ["scaled_through_reference"]'
// RUN: FileCheck %s < k.cu
#include <cuda_fp16.h>

enum Keep { Nothing, Product };

template <Keep What> __global__ void by_value(float *y, const float *x) {
  float p = x[0] * x[1];
  if (What == Product)
    y[1] = p;
  y[0] = p + x[2];
  // CHECK: y[0] = What == Product ? __fadd_rn(p, x[2]) : fmaf({{.*}}, x[2]);
}
template __global__ void by_value<Nothing>(float *, const float *);
template __global__ void by_value<Product>(float *, const float *);

template <class T> __global__ void by_type(T *y, const T *x) {
  T p = x[0] * x[1];
  if (sizeof(T) == 8)
    y[1] = p;
  y[0] = p + x[2];
  // CHECK: y[0] = sizeof(p) == 8 ? fpin::add_rn(p, x[2]) : fpin::fma_as<T>({{.*}}, x[2]);
}
template __global__ void by_type(float *, const float *);
template __global__ void by_type(double *, const double *);

__device__ float2 operator*(float2 a, float b) { return {a.x * b, a.y * b}; }
__device__ float2 operator/(float2 a, float b) { return {a.x / b, a.y / b}; }
__device__ float2 operator+(float2 a, float2 b) { return {a.x + b.x, a.y + b.y}; }

__global__ void by_lane(float2 *y, float2 a, float2 c, float s) {
  float2 p = a * s;
  y[1].y = p.y;
  y[0] = p + c;
  // CHECK: y[0] = fpin::lanes<0b0010>(fpin::add_rn(p, c), fpin::fma(a, s, c));
}

__global__ void halved(float2 *y, float2 a, float2 c) {
  y[0] = a / 2.0f + c;
  // CHECK: y[0] = fpin::fma(a, 0.5f, c);
}

// The sum stays, and concerns only the kernel that gives it a product.
struct Adder {
  __device__ virtual void add_to(float &a, const float &b) const { a += b; }
};
__global__ void scaled_through_reference(float *y, float s) { Adder().add_to(y[0], y[1] * s); }
__global__ void plain_through_reference(float *y) { Adder().add_to(y[0], y[1]); }

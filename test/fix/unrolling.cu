// A rewrite changes the size of a loop, and so how the compiler shapes it.
// RUN: %enter && grep -v '// *[A-Z-]*:' %s > k.cu
// RUN: fpin fix %proof k.cu -- --use_fast_math && FileCheck %s --implicit-check-not="#pragma" < k.cu

// It grows, and would be unrolled less.
// CHECK: #pragma unroll 4 // as the compiler chose
// CHECK-NEXT: for (int i = threadIdx.x;
// CHECK: total = j == 0 ? fmaf(total_before, total_factor,
__global__ void grows(float *y, const float *x, int n, float t) {
  float total = 0;
  for (int i = threadIdx.x; i < n; i += 32) {
    total *= __expf(t * x[i]);
    for (int j = 0; j < 4; ++j)
      total += __expf(t * (x[4 * i + j] - fmaxf(t, x[i])));
  }
  y[threadIdx.x] = total;
}

__device__ float horner(float x, float s) {
  for (int k = 1; k <= 18; ++k)
    s = s * x + k;
  return s;
}

// It shrinks through a callee, and would be unrolled further.
// CHECK: void shrinks(
// CHECK: #pragma unroll 2 // as the compiler chose
// CHECK-NEXT: for (int i = 0;
__global__ void shrinks(float *y, const float *x, int n) {
  float total = 0;
#pragma unroll
  for (int i = 0; i < n; ++i)
    total = horner(x[i], horner(x[n + i], total));
  y[threadIdx.x] = total;
}

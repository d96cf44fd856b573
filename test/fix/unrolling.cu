// The rewrite makes the loop larger, and the compiler would unroll it less.
// RUN: %enter && grep -v '// *[A-Z-]*:' %s > k.cu
// RUN: fpin fix %proof k.cu -- --use_fast_math && FileCheck %s < k.cu
// CHECK: #pragma unroll 4
// CHECK-NEXT: for (int i = threadIdx.x;
// CHECK: total = j == 0 ? fmaf(total_before, total_factor,

__global__ void k(float *y, const float *x, int n, float t) {
  float total = 0;
  for (int i = threadIdx.x; i < n; i += 32) {
    total *= __expf(t * x[i]);
    for (int j = 0; j < 4; ++j)
      total += __expf(t * (x[4 * i + j] - fmaxf(t, x[i])));
  }
  y[threadIdx.x] = total;
}

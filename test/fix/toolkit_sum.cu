// The sum is in a toolkit header, so it is the product that gets pinned.
// RUN: %enter && grep -v '// *[A-Z-]*:' %s > k.cu
// RUN: fpin fix %proof k.cu && FileCheck %s < k.cu
#include <cstdio>
#include <cuComplex.h>

__global__ void k(cuFloatComplex *y, float a, float b) {
  cuFloatComplex scaled;
  scaled.x = a * b;
  // CHECK: scaled.x = __fmul_rn(a, b);
  scaled.y = a;
  y[0] = scaled;
  y[1] = cuCaddf(scaled, y[2]);
}

// Where a sum in there fuses, the call goes to a stand-in that is told which product.
// RUN: nvcc -c -arch=sm_90 -Werror all-warnings k.cu && fpin fix %proof --format json k.cu | %json 'not changed_files'
__global__ void singles(cuFloatComplex *y, float *size) {
  y[0] = cuCmulf(y[1], y[2]);
  // CHECK: y[0] = fpin::complex_mul<cuFloatComplex>("L{{[LR]}}", y[1], y[2]);
  y[3] = cuCfmaf(cuCdivf(y[4], y[5]), y[6], y[7]);
  // CHECK: fpin::complex_fma<cuFloatComplex>("LLLL",
  // CHECK: fpin::complex_div<cuFloatComplex>("{{[LR]+}}", y[4],
  *size = cuCabsf(y[8]);
  // CHECK: *size = fpin::complex_abs<cuFloatComplex>("L", y[8]);
}

__host__ __device__ double both(cuDoubleComplex *y) {
  return cuCabs(cuCfma(cuCmul(y[0], y[1]), cuCdiv(y[2], y[3]), y[4]));
  // CHECK: return fpin::complex_abs<cuDoubleComplex>(
}
__global__ void doubles(cuDoubleComplex *y) { y->x = both(y); }

// On the host a stand-in gives the toolkit's bits too.
// RUN: grep -v '// *[A-Z-]*:' %s > old.cu && nvcc -arch=sm_90 old.cu -o old && nvcc -arch=sm_90 k.cu -o new
// RUN: ./old > old.txt && ./new | diff old.txt -
int main() {
  cuDoubleComplex y[5];
  for (int trial = 0; trial < 200; ++trial) {
    for (int i = 0; i < 5; ++i)
      y[i] = {trial % 7 ? sin(trial + i) : 0, trial % 5 ? tan(trial * i) : trial % 3 * 1e308};
    printf("%a\n", fabs(both(y)));
  }
}

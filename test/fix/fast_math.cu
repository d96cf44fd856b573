// Under fast math, a division ends in a multiplication.
// RUN: %enter && grep -v '// *[A-Z-]*:' %s > k.cu
// RUN: fpin fix %proof k.cu -- --use_fast_math | FileCheck %s --check-prefix=REPORT
// RUN: FileCheck %s < k.cu
// RUN: nvcc -c -arch=sm_90 -Werror all-warnings k.cu --use_fast_math -o k.o
// RUN: fpin fix %proof --format json k.cu -- --use_fast_math | %json 'not sites' 'not changed_files'
// REPORT: Safe to turn fusion off (--fmad=false)? Yes

__global__ void fast(float *y, const float *x) {
  y[0] = x[0] / (x[1] + 1.0f) + x[2];
  // CHECK: y[0] = fmaf(x[0], 1.0f / (x[1] + 1.0f), x[2]);
  y[1] = x[3] - logf(x[4]);
  // CHECK: y[1] = fmaf(__log2f(x[4]), -0.6931472f, x[3]);
  // 1.0f / sqrtf(x) would become rsqrtf(x), and the verifier refuses that.
  y[2] = x[5] / sqrtf(x[6]) + x[7];
  // CHECK: y[2] = fmaf(x[5], __fdividef(1.0f, sqrtf(x[6])), x[7]);
  y[3] = x[8] + expf(x[9]);
  // CHECK: y[3] = x[8] + expf(x[9]);
}

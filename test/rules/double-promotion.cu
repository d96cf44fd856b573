// RUN: %enter && grep -v '// *[A-Z-]*:' %s > k.cu && cp k.cu narrow.cu
// RUN: %exits 1 fpin check %proof --rule double-promotion --format json k.cu | %json 'len(sites) == 5'
// RUN: fpin fix %proof --rule double-promotion --format json k.cu | %json 'not changes_bits' \
// RUN:   'all(k["kept"]["verdict"] == "identical" for k in kernels)'
// RUN: FileCheck %s < k.cu
// RUN: fpin check %proof --rule double-promotion k.cu
// RUN: fpin fix %proof --rule double-promotion --unsafe-fixes narrow.cu | FileCheck %s --check-prefix=REPORT
// RUN: FileCheck %s --check-prefix=NARROW < narrow.cu
// REPORT: changed literal
// REPORT: These edits change bits.
#include <cstdio>

__global__ void literal(float *y, const float *x) {
  y[0] = x[0] * 0.1 + 1e-3;
  // CHECK: y[0] = static_cast<double>(x[0]) * 0.1 + 1e-3;
  // NARROW: y[0] = x[0] * 0.1f + 1e-3f;
  y[1] *= M_PI;
  // CHECK: y[1] = static_cast<double>(y[1]) * M_PI;
  // NARROW: y[1] *= static_cast<float>(M_PI);
}

__device__ double twice(double v) { return v * v + 1; }
__global__ void others(float *y, const float *x) {
  y[0] = (x[0] > 0 ? x[1] : 0.1) * x[2];
  // CHECK: y[0] = (x[0] > 0 ? static_cast<double>(x[1]) : 0.1) * static_cast<double>(x[2]);
  // NARROW: y[0] = (x[0] > 0 ? x[1] : 0.1f) * x[2];
  y[1] = pow(x[3], 2.5);
  // CHECK: y[1] = pow(static_cast<double>(x[3]), 2.5);
  // NARROW: y[1] = pow(x[3], 2.5f);
  // No literal could keep this call in float.
  y[2] = twice(x[4]);
  // CHECK: y[2] = twice(static_cast<double>(x[4]));
  // NARROW: y[2] = twice(static_cast<double>(x[4]));
}

__global__ void quiet(float *y, const float *x, double scale) {
  // The machine code stays in float.
  y[0] = x[0] * 0.5;
  // CHECK: y[0] = x[0] * 0.5;
  // Someone meant these.
  y[1] = x[1] * scale;
  // CHECK: y[1] = x[1] * scale;
  printf("%f", x[2]);
  // CHECK: printf("%f", x[2]);
}

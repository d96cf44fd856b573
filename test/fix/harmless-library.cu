// The machine code of `log` changes with fusion off, and its bits do not. The report says so.
// RUN: %enter && cp %s k.cu
// RUN: fpin fix %proof k.cu | FileCheck %s && cmp %s k.cu
// CHECK: 1 kernel with nothing to pin
// CHECK-NEXT: a sum inside log fuses, and is proved to round the same either way

__global__ void k(double *y) { y[0] = log(y[1]); }

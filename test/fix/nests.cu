// A deep nest of calls is written with one statement for each step.
//
// RUN: %enter && grep -v '^//' %s > k.cu
// RUN: printf '#ifdef LOGS\n#define LOG(v) y_acc += (v)\n#endif\n' > log.h && fpin fix %proof k.cu
// RUN: FileCheck %s < k.cu

#include "log.h"
typedef double Real;

// CHECK-LABEL: void horner
// CHECK-NEXT: float s = y[0];
// CHECK-NEXT: auto result_acc = fmaf(s, 0.0416666679f, 0.166666672f);
// CHECK-NEXT: result_acc = fmaf(s, result_acc, 0.5f);
// CHECK-NEXT: result_acc = fmaf(s, result_acc, 1.00000012f);
// CHECK-NEXT: const float result = fmaf(s, result_acc, 0.99999994f);
__global__ void horner(float *y) {
  float s = y[0];
  const float result = 0.99999994f + s * (1.00000012f + s * (0.5f + s * (0.166666672f + s * 0.0416666679f)));
  y[1] = result;
}

// A header's macro has the name `y_acc`, if only in another configuration.
// CHECK-LABEL: void dot
// CHECK-NEXT: auto y_acc2 = fma(first, x[0], weight[1] * x[1]);
// CHECK-NEXT: y_acc2 = fma(weight[2], x[2], y_acc2);
// CHECK-NEXT: y_acc2 = fma(weight[3], x[3], y_acc2);
// CHECK-NEXT: y[i] = scale * fma(weight[4], x[4], y_acc2);
__global__ void dot(Real *y, const Real *weight, const Real *x, Real first, Real scale, int i) {
  y[i] = scale * (first * x[0] + weight[1] * x[1] + weight[2] * x[2] + weight[3] * x[3] + weight[4] * x[4]);
}

// No statement can stand before these: it would run unasked, lose its `if`, be jumped
// over, or come before a side effect. And a template's steps may differ in type.
// CHECK-LABEL: void stays
// CHECK-NOT: acc
template <class T>
__global__ void stays(float *y, const float *weight, const float *x, const T *z, int i) {
  y[0] = i ? weight[0] * x[0] + weight[1] * x[1] + weight[2] * x[2] + weight[3] * x[3] + weight[4] * x[4] : 0;
  if (i > 3)
    y[1] = weight[5] * x[0] + weight[6] * x[1] + weight[7] * x[2] + weight[8] * x[3] + weight[9] * x[4];
  switch (i) {
  case 1:
    y[2] = 0;
    y[3] = weight[10] * x[0] + weight[11] * x[1] + weight[12] * x[2] + weight[13] * x[3] + weight[14] * x[4];
  case 2:
    y[4] = 1;
  }
  y[5] = (++i, weight[i] * x[0] + weight[16] * x[1] + weight[17] * x[2] + weight[18] * x[3] + weight[19] * x[4]);
  y[6] = weight[20] * z[0] + weight[21] * z[1] + weight[22] * z[2] + weight[23] * z[3] + weight[24] * z[4];
}
template __global__ void stays(float *, const float *, const float *, const float *, int);

// Another configuration may put an `if` before the statement.
#define GUARD
__global__ void guarded(float *y, const float *weight, const float *x, int i) {
  GUARD
  y[0] = weight[0] * x[0] + weight[1] * x[1] + weight[2] * x[2] + weight[3] * x[3] + weight[4] * x[4];
#ifdef SOME
  if (i < 8)
#endif
  y[1] = weight[5] * x[0] + weight[6] * x[1] + weight[7] * x[2] + weight[8] * x[3] + weight[9] * x[4];
}

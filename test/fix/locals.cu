// Products that reach their sum through variables.
// RUN: %enter && grep -v '// *[A-Z-]*:' %s > k.cu
// RUN: fpin fix %proof k.cu  | FileCheck %s --check-prefix=REPORT
// RUN: FileCheck %s < k.cu
// RUN: nvcc -c -arch=sm_90 -Werror all-warnings k.cu  -o k.o
// RUN: fpin fix %proof --format json k.cu  | %json 'not sites' 'not changed_files'
// REPORT: Safe to turn fusion off (--fmad=false)? Yes

__global__ void removed(float *y, float a, float b, float c) {
  float p = a * b;
  float q = -p;
  y[0] = q + c;
}
// CHECK-LABEL: void removed
// CHECK-NEXT: y[0] = fmaf(-a, b, c);

__global__ void changed(float *y, float a, float b, float c) {
  float p = a * b;
  a = fabsf(a) + 1.0f;
  y[0] = (p + c) / a;
}
// CHECK-LABEL: void changed
// CHECK-NEXT: const float a_before = a;
// CHECK-NEXT: a = fabsf(a) + 1.0f;
// CHECK-NEXT: y[0] = fmaf(a_before, b, c) / a;

__global__ void shadowed(float *y, float a, float b) {
  float p = a * b;
  {
    float a = y[1];
    y[0] = p + a;
  }
}
// CHECK-LABEL: void shadowed
// CHECK-NEXT: const float a_before = a;
// CHECK: y[0] = fmaf(a_before, b, a);

__global__ void overwritten(float *y, float b, float c) {
  float p = y[0] * b;
  y[0] = c;
  y[1] = p + c;
}
// CHECK-LABEL: void overwritten
// CHECK-NEXT: const float y_0 = y[0];
// CHECK: y[1] = fmaf(y_0, b, c);

__global__ void declarators(float *y, float a, float b, float c) {
  float first = a - c, p = first * b, last = a / c;
  y[0] = p + last;
}
// CHECK-LABEL: void declarators
// CHECK-NEXT: float first = a - c, last = a / c;
// CHECK-NEXT: y[0] = fmaf(first, b, last);

__global__ void assigned(float *y, float a, float b, float c) {
  float p, q;
  p = a * b;
  q = b / c;
  y[0] = p - q;
}
// CHECK-LABEL: void assigned
// CHECK-NEXT: float q;
// CHECK-NEXT: q = b / c;
// CHECK-NEXT: y[0] = fmaf(a, b, -q);

__global__ void scaled(float *y, float a, float b, float c) {
  float v = a - b;
  v *= c;
  y[0] += v;
}
// CHECK-LABEL: void scaled
// CHECK-NEXT: float v = a - b;
// CHECK-NEXT: y[0] = fmaf(v, c, y[0]);

__global__ void registers(float *y, const float *x, float s) {
  float r[4];
  for (int j = 0; j < 4; ++j) {
    r[j] = x[j] * s;
  }
  for (int k = 0; k < 4; ++k)
    y[k] = r[k] + x[4 + k];
}
// CHECK-LABEL: void registers
// CHECK-NEXT: float x_j[4];
// CHECK: x_j[j] = x[j];
// CHECK: y[k] = fmaf(x_j[k], s, x[4 + k]);

__global__ void first_pass(float *y, const float *x) {
  float s = x[0] * x[8];
  for (int j = 1; j < 4; ++j)
    s += x[j] * x[8 + j];
  y[0] = s;
}
// CHECK-LABEL: void first_pass
// CHECK: s = j == 1 ? fmaf(x[0], x[8], x[j] * x[8 + j]) : fmaf(x[j], x[8 + j], s);

// An `==` beside a `!=` bound can stop nvcc from unrolling.
__global__ void first_pass_up(float *y, const float *x) {
  float s = x[0] * x[8];
#pragma unroll
  for (int j = 1; j != 4; ++j)
    s += x[j] * x[12 + (j & 3)];
  y[0] = s;
}
// CHECK-LABEL: void first_pass_up
// CHECK: s = j <= 1 ? fmaf(x[0], x[8], x[j] * x[12 + (j & 3)]) : fmaf(x[j], x[12 + (j & 3)], s);

__global__ void first_pass_down(float *y, const float *x) {
  float s = x[0] * x[8];
#pragma unroll
  for (long j = 3; j != 0; j--)
    s += x[j] * x[8 + j];
  y[0] = s;
}
// CHECK-LABEL: void first_pass_down
// CHECK: s = j >= 3 ? fmaf(x[0], x[8], x[j] * x[8 + j]) : fmaf(x[j], x[8 + j], s);

__global__ void first_pass_wraps(float *y, const float *x) {
  float s = x[0] * x[8];
#pragma unroll
  for (unsigned char j = 254; j != 2; ++j)
    s += x[j + 1] * x[9 + j];
  y[0] = s;
}
// CHECK-LABEL: void first_pass_wraps
// CHECK: s = j == 254 ? fmaf(

__global__ void first_pass_from_unsigned(float *y, const float *x) {
  float s = x[0] * x[8];
#pragma unroll
  for (int j = 1u; j != -3; --j)
    s += x[j + 4] * x[12 + j];
  y[0] = s;
}
// CHECK-LABEL: void first_pass_from_unsigned
// CHECK: s = j == 1u ? fmaf(

// This product is free to fuse, and must keep its own rounding.
__global__ void unfused(float *y, float a, float b, float c) {
  float p = a * b;
  y[0] = p - c;
  y[1] = p;
}
// CHECK-LABEL: void unfused
// CHECK: y[0] = __fsub_rn(p, c);

// Every sign and spelling of a sum whose product stands in it.
// RUN: %enter && grep -v '// *[A-Z-]*:' %s > k.cu
// RUN: fpin fix %proof k.cu  | FileCheck %s --check-prefix=REPORT
// RUN: FileCheck %s < k.cu
// RUN: nvcc -c -arch=sm_90 -Werror all-warnings k.cu  -o k.o
// RUN: fpin fix %proof --format json k.cu  | %json 'not sites' 'not changed_files'
// REPORT: Safe to turn fusion off (--fmad=false)? Yes

__global__ void signs(float *y, const float *x) {
  y[0] = x[0] * x[1] + x[2];
  // CHECK: y[0] = fmaf(x[0], x[1], x[2]);
  y[1] = x[3] * x[4] - x[5];
  // CHECK: y[1] = fmaf(x[3], x[4], -x[5]);
  y[2] = x[6] - x[7] * x[8];
  // CHECK: y[2] = fmaf(-x[7], x[8], x[6]);
  y[3] = -(x[9] * x[10]) - x[11];
  // CHECK: y[3] = fmaf(-x[9], x[10], -x[11]);
  y[4] = x[12] - x[13] * 0.3f;
  // CHECK: y[4] = fmaf(x[13], -0.3f, x[12]);
  y[5] = x[14] - x[15] * -x[16];
  // CHECK: y[5] = fmaf(x[15], x[16], x[14]);
  y[6] = x[17] * x[18] - (x[19] + x[20]);
  // CHECK: y[6] = fmaf(x[17], x[18], -(x[19] + x[20]));
  y[7] = x[21] * x[22] - x[23] * x[24];
  // CHECK: y[7] = fmaf(x[21], x[22], -(x[23] * x[24]));
}

__global__ void compound(float *y, const float *x, int j) {
  y[0] += x[0] * x[1];
  // CHECK: y[0] = fmaf(x[0], x[1], y[0]);
  y[j++] -= x[2] * x[3];
  // CHECK: auto &y_slot = y[j++];
  // CHECK-NEXT: y_slot = fmaf(-x[2], x[3], y_slot);
  if (j > 9) y[++j] += x[4] * x[5];
  // CHECK: if (j > 9) { auto &y_slot2 = y[++j]; y_slot2 = fmaf(x[4], x[5], y_slot2); }
}

// An integer has no negative zero, and an unsigned one has no negative at all.
__global__ void integers(float *y, const float *x, int n, unsigned u) {
  y[0] = x[0] - u * x[1];
  // CHECK: y[0] = fmaf(u, -x[1], x[0]);
  y[1] = x[2] * x[3] - u;
  // CHECK: y[1] = fmaf(x[2], x[3], -static_cast<float>(u));
  y[2] = x[4] * x[5] - 3;
  // CHECK: y[2] = fmaf(x[4], x[5], -3.0f);
  y[n * 4 + 3] = n * u + 1;
  // CHECK: y[n * 4 + 3] = n * u + 1;
}

__global__ void precision(double *y, const float *x, const double *d) {
  y[0] = d[0] * d[1] + d[2];
  // CHECK: y[0] = fma(d[0], d[1], d[2]);
  y[1] = x[0] * 0.1 + x[1];
  // CHECK: y[1] = __fma_rn(x[0], 0.1, x[1]);
  // The float product is rounded before it is widened, so this is no site.
  y[2] = x[2] * x[3] + d[3];
  // CHECK: y[2] = x[2] * x[3] + d[3];
}

__device__ float tight(float a, float b, float c) { return(a * b + c); }
// CHECK: { return fmaf(a, b, c); }

__global__ void layout(float *y, const float *x) {
  y[0] = 2.5f * (x[0] * (x[1] - x[2]) + x[3]);
  // CHECK: y[0] = 2.5f * fmaf(x[0], x[1] - x[2], x[3]);
  y[1] = x[4] * x[5] /* gain */ + x[6];
  // CHECK: y[1] = fmaf(x[4], x[5], /* gain */ x[6]);
  y[2] = x[7] * x[8] + // bias
         x[9];
  // CHECK: y[2] = fmaf(x[7], x[8], // bias
  // CHECK-NEXT: x[9]);
  y[3] = tight(x[10], x[11], x[12]);
}

// The host's arithmetic is not the GPU compiler's to fuse.
float host(float a, float b, float c) { return a * b + c; }
// CHECK: { return a * b + c; }

// The probe's load through this table is generic, and the real build's global.
__global__ void table(float *y, float **rows, const int *index) {
  y[threadIdx.x] = rows[threadIdx.x % 2][index[threadIdx.x]] * 0.3f + y[0];
  // CHECK: fmaf(rows[threadIdx.x % 2][index[threadIdx.x]], 0.3f, y[0]);
}

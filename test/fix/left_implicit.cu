// A site that cannot be pinned stays, says why, and holds back no other.
// RUN: %enter && grep -v '// *[A-Z-]*:' %s > k.cu
// RUN: %exits 1 fpin fix %proof --no-helpers k.cu | FileCheck %s --check-prefix=REPORT
// RUN: FileCheck %s < k.cu
// RUN: test ! -e fpin_helpers.h

__global__ void blocked(float *y, const float *x) {
  y[0] = normcdff(x[0]) + x[1];
  // CHECK: y[0] = normcdff(x[0]) + x[1];
  // REPORT: left implicit: the last multiplication inside normcdff is what fuses
  // REPORT-NEXT: to pin it: write the fma by hand
  y[1] = expf(x[2]) + x[3];
  // CHECK: y[1] = expf(x[2]) + x[3];
  // REPORT: left implicit: no intrinsic can say it, and --no-helpers forbids a helper
  y[2] = x[4] * x[5] + x[6];
  // CHECK: y[2] = fmaf(x[4], x[5], x[6]);
}

// The edit does not build here, and the search finds that it alone is guilty.
__global__ void hidden(double *y, double fma, float *z) {
  y[0] = y[1] * y[2] + fma;
  // CHECK: y[0] = y[1] * y[2] + fma;
  // REPORT: left implicit: the rewrite does not build: error
  z[0] = z[1] * z[2] + z[3];
  // CHECK: z[0] = fmaf(z[1], z[2], z[3]);
}

// ptxas folds the half into the product, but only while fusion is on.
__global__ void halved(float *y) { y[0] = y[1] * y[2] * 0.5f; }

// REPORT-DAG: kept blocked (3 sites, 2 left;
// REPORT-DAG: departs from its PTX: FMUL.D2(x, x)
// REPORT: Safe to turn fusion off (--fmad=false)? No. Blocked by blocked, hidden, halved.
// REPORT-NEXT: Keep --fmad=true for k.cu

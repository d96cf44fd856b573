// The sum is in a toolkit header, so it is the product that gets pinned.
// RUN: %enter && grep -v '// *[A-Z-]*:' %s > k.cu
// RUN: fpin fix %proof k.cu && FileCheck %s < k.cu
#include <cuComplex.h>

__global__ void k(cuFloatComplex *y, float a, float b) {
  cuFloatComplex scaled;
  scaled.x = a * b;
  // CHECK: scaled.x = __fmul_rn(a, b);
  scaled.y = a;
  y[0] = scaled;
  y[1] = cuCaddf(scaled, y[2]);
}

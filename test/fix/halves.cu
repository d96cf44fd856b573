// Half types fuse only in ptxas, which may also pack two scalars into one.
// RUN: %enter && grep -v '// *[A-Z-]*:' %s > k.cu
// RUN: fpin fix %proof k.cu  | FileCheck %s --check-prefix=REPORT
// RUN: FileCheck %s < k.cu
// RUN: nvcc -c -arch=sm_90 -Werror all-warnings k.cu  -o k.o
// RUN: fpin fix %proof --format json k.cu  | %json 'not sites' 'not changed_files'
// REPORT: Safe to turn fusion off (--fmad=false)? Yes
#include <cuda_bf16.h>
#include <cuda_fp16.h>

__global__ void scalars(float *y, float a, float b, float c, float d) {
  __half p = a, q = b, r = c, s = d;
  y[0] = p * q + r;
  // CHECK: y[0] = __hfma(p, q, r);
  y[1] = __hadd(__hmul(r, s), p);
  // CHECK: y[1] = __hfma(r, s, p);
}

__global__ void pairs(__half2 *h, __nv_bfloat162 *g) {
  h[0] = __hsub2(h[1], __hmul2(h[2], h[3]));
  // CHECK: h[0] = __hfma2(__hneg2(h[2]), h[3], h[1]);
  g[0] = g[1] * g[2] - g[3];
  // CHECK: g[0] = __hfma2(g[1], g[2], -g[3]);
}

__global__ void stored(__nv_bfloat16 *g) {
  __nv_bfloat16 p = g[1] * g[2];
  g[0] = p + g[3];
  // CHECK: g[0] = __hadd_rn(p, g[3]);
  g[4] = p;
}

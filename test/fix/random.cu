// REQUIRES: curand
// RUN: %enter && grep -v '// *[A-Z-]*:' %s > k.cu
// RUN: fpin fix %proof k.cu && FileCheck %s < k.cu
#include <curand_kernel.h>

__global__ void walk(curandState *states, curandStatePhilox4_32_10_t *others, float *y) {
  y[threadIdx.x] = curand_normal(states + threadIdx.x) * y[0] + curand_normal(others);
  // CHECK: fpin::box_muller("L", states + threadIdx.x)
  // CHECK: fpin::box_muller("L", others)
}

// A library call's last multiplication fuses, in another way under each flag.
// RUN: %enter && grep -v '// *[A-Z-]*:' %s > k.cu && cp k.cu fast.cu && cp k.cu rough.cu
// RUN: fpin fix %proof k.cu && FileCheck %s --check-prefixes=ALL,PLAIN < k.cu
// RUN: fpin fix %proof fast.cu -- --use_fast_math && FileCheck %s --check-prefixes=ALL,FAST < fast.cu
// RUN: fpin fix %proof rough.cu -- --prec-div=false && FileCheck %s --check-prefixes=ALL,ROUGH < rough.cu
// RUN: nvcc -c -arch=sm_90 -Werror all-warnings k.cu -o k.o

template <class T> __global__ void quotient(T *y, const T *x) {
  y[0] = x[0] / x[1] + x[2];
  // FAST: y[0] = fpin::add_quotient(x[2], x[0], x[1]);
  // ROUGH: y[0] = fpin::add_full_quotient(x[2], x[0], x[1]);
}
template __global__ void quotient(float *, const float *);

template <class T> __global__ void logarithm(T *y, const T *x) {
  y[0] = logf(x[0]) + x[1];
  // FAST: y[0] = fpin::add_logf(x[1], x[0]);
}
template __global__ void logarithm(float *, const float *);

__global__ void tails(float *y, const float *x) {
  y[0] = x[0] - atanhf(x[1]);
  // ALL: y[0] = fpin::sub_atanhf(x[0], x[1]);
  y[1] = exp10f(x[2]) + x[3];
  // PLAIN: y[1] = fpin::add_exp10f(x[3], x[2]);
  y[2] = __tanf(x[4]) + x[5];
  // PLAIN: y[2] = fpin::add_scaled_tanf(x[5], x[4]);
  // FAST: y[2] = fpin::add_tanf(x[5], x[4]);
}

// A stand-in that is told of another fusion than the compiler's is refused.
// RUN: %enter && cp %s old.cu && cp %s k.cu
// RUN: fpin fix %proof k.cu && fpin verify %proof old.cu k.cu
// RUN: sed 's/("[LR]/("N/' k.cu > wrong.cu && not cmp -s k.cu wrong.cu
// RUN: not fpin verify %proof --format json old.cu wrong.cu | %json 'kernels[0]["kept"]["verdict"] in ("unproven", "differs")'
#include <cuComplex.h>

__global__ void k(cuFloatComplex *y) { y[0] = cuCmulf(y[1], y[2]); }

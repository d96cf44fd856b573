// The probe is a draft, which has only the host code that names a kernel. Here
// the library calls the template that does, so the whole text is needed.

// RUN: %enter && cp %s k.cu
// RUN: fpin fix %proof --diff --format json k.cu | %json '[(k["sites"], k["pinned"]) for k in kernels] == [(1, True)]'

#include <algorithm>

template <class T> __global__ void axpy(T *y) { y[0] = y[1] * y[2] + y[3]; }

template <class T> struct Buffer {
  T *Data;
};
template <class T> void swap(Buffer<T> &A, Buffer<T> &) {
  axpy<<<1, 1>>>(A.Data);
}

void turn(Buffer<float> *All) { std::reverse(All, All + 2); }

// The short helper leaves a class its own product, even one that is a float.
//
// RUN: %enter && cp %s k.cu && cp %s old.cu
// RUN: fpin fix %proof k.cu && grep FPIN_ONCE_FMA_V1 fpin_helpers.h
// RUN: fpin verify %proof old.cu k.cu -- -DCLASSES

struct Log {
  float v;
  __device__ operator float() const { return v; }
};
__device__ float operator*(Log a, Log b) { return a.v + b.v; }

struct Pair { float x, y; };
__device__ float operator*(Pair a, Pair b) { return a.x - b.y; }

template <class T> __global__ void k(float *y, const T *x) { y[0] = x[0] * x[1] + y[2]; }
template __global__ void k(float *, const float *);
#ifdef CLASSES
template __global__ void k(float *, const Log *);
template __global__ void k(float *, const Pair *);
#endif

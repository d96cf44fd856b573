// RMS normalisation with a residual, for three storage types. One block takes
// one row, and reduces in shared memory.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

template <typename T>
__global__ void rms_norm(T *out, const T *in, const T *residual, const T *gain,
                         int width, float epsilon) {
  extern __shared__ float partial[];
  const int start = blockIdx.x * width;

  float squares = 0.0f;
  for (int i = threadIdx.x; i < width; i += blockDim.x) {
    const float x = static_cast<float>(in[start + i]);
    squares += x * x;
  }
  partial[threadIdx.x] = squares;
  __syncthreads();
  for (int half = blockDim.x / 2; half > 0; half /= 2) {
    if (threadIdx.x < half)
      partial[threadIdx.x] += partial[threadIdx.x + half];
    __syncthreads();
  }

  const float scale = rsqrtf(partial[0] / width + epsilon);
  for (int i = threadIdx.x; i < width; i += blockDim.x) {
    const float normed = static_cast<float>(in[start + i]) * scale;
    out[start + i] = normed * static_cast<float>(gain[i]) +
                     static_cast<float>(residual[start + i]);
  }
}

#define INSTANTIATE(T)                                                         \
  template __global__ void rms_norm(T *, const T *, const T *, const T *, int, \
                                    float)
INSTANTIATE(float);
INSTANTIATE(__half);
INSTANTIATE(__nv_bfloat16);

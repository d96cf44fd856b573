// Rotary position embedding, in float and in packed halves.
#include <cuda_fp16.h>

__global__ void rotary(float2 *out, const float2 *in, const float *frequency,
                       int n, int pairs) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n)
    return;
  float s, c;
  __sincosf(i / pairs * frequency[i % pairs], &s, &c);
  const float2 x = in[i];
  out[i] = make_float2(x.x * c - x.y * s, x.x * s + x.y * c);
}

__global__ void rotary_half(__half2 *low, __half2 *high, const __half2 *cosine,
                            const __half2 *sine, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n)
    return;
  const __half2 a = low[i], b = high[i], c = cosine[i], s = sine[i];
  low[i] = __hsub2(__hmul2(a, c), __hmul2(b, s));
  high[i] = __hadd2(__hmul2(a, s), __hmul2(b, c));
}

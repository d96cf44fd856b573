// GELU in its tanh form, and its derivative.

constexpr float kRootTwoOverPi = 0.7978845608f;

__global__ void gelu(float *out, const float *in, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n)
    return;
  const float x = in[i];
  const float cube = 0.044715f * x * x * x;
  out[i] = 0.5f * x * (1.0f + tanhf(kRootTwoOverPi * (x + cube)));
}

__global__ void gelu_gradient(float *dx, const float *dy, const float *in,
                              int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n)
    return;
  const float x = in[i];
  const float t = tanhf(kRootTwoOverPi * (x + 0.044715f * x * x * x));
  const float slope = kRootTwoOverPi * (1.0f + 0.134145f * x * x);
  dx[i] = dy[i] * (0.5f * (1.0f + t) + 0.5f * x * (1.0f - t * t) * slope);
}

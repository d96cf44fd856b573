// Float kernels that double literals, a ternary or a call move to double.
__global__ void gelu(float *out, const float *in, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    out[i] = 0.5 * in[i] * (1.0 + tanh(0.7978845608 * (in[i] + 0.044715 * in[i] * in[i] * in[i])));
}

__global__ void leaky(float *out, const float *in, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    out[i] = in[i] * (in[i] > 0 ? 1.0 : 0.01);
}

__global__ void decay(float *weights, const float *gradients, float rate, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) {
    weights[i] *= 0.999;
    weights[i] -= rate * gradients[i] / sqrt(gradients[i] * gradients[i] + 1e-8);
  }
}

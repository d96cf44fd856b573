// Layer normalisation, one warp for each row.

__device__ float warp_sum(float value) {
  for (int lane = 16; lane > 0; lane /= 2)
    value += __shfl_xor_sync(0xffffffffu, value, lane);
  return value;
}

__global__ void layer_norm(float *out, const float *in, const float *gain,
                           const float *bias, int rows, int width) {
  const int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32;
  const int lane = threadIdx.x % 32;
  if (row >= rows)
    return;
  const float *x = in + row * width;

  float total = 0.0f;
  for (int i = lane; i < width; i += 32)
    total += x[i];
  const float mean = warp_sum(total) / width;

  float squares = 0.0f;
  for (int i = lane; i < width; i += 32) {
    const float centred = x[i] - mean;
    squares += centred * centred;
  }
  const float scale = rsqrtf(warp_sum(squares) / width + 1e-5f);

  for (int i = lane; i < width; i += 32)
    out[row * width + i] = (x[i] - mean) * scale * gain[i] + bias[i];
}

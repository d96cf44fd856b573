// A step of the heat equation in double, and a filter with constant weights.

__global__ void heat_step(double *next, const double *now, int height,
                          int width, double diffusion) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = i / width, x = i % width;
  if (y < 1 || y >= height - 1 || x < 1 || x >= width - 1)
    return;
  const double laplacian =
      now[i - 1] + now[i + 1] + now[i - width] + now[i + width] - 4 * now[i];
  next[i] = now[i] + diffusion * laplacian;
}

__constant__ float kWeights[5] = {0.06f, 0.24f, 0.4f, 0.24f, 0.06f};

__global__ void smooth(float *out, const float *in, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n - 4)
    return;
  float sum = 0.0f;
#pragma unroll
  for (int tap = 0; tap < 5; ++tap)
    sum += kWeights[tap] * in[i + tap];
  out[i] = sum;
}

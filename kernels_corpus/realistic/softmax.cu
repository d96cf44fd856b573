// Online softmax, one thread for each row. The last multiplication of expf is
// what fuses here.

__global__ void softmax(float *out, const float *in, int rows, int width) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= rows)
    return;
  const float *x = in + row * width;

  float top = x[0];
  float total = 0.0f;
  for (int i = 0; i < width; ++i) {
    const float next = fmaxf(top, x[i]);
    total = total * expf(top - next) + expf(x[i] - next);
    top = next;
  }
  for (int i = 0; i < width; ++i)
    out[row * width + i] = expf(x[i] - top) / total;
}

__global__ void log_sum_exp(float *out, const float *in, int rows, int width) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= rows)
    return;
  const float *x = in + row * width;

  float top = x[0];
  for (int i = 1; i < width; ++i)
    top = fmaxf(top, x[i]);
  float total = 0.0f;
  for (int i = 0; i < width; ++i)
    total += expf(x[i] - top);
  out[row] = __logf(total) + top;
}

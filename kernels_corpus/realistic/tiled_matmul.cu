// C = alpha * A * B + beta * C for square matrices, in shared-memory tiles.

constexpr int kTile = 16;

__global__ void __launch_bounds__(kTile *kTile)
    tiled_matmul(float *c, const float *a, const float *b, int n, float alpha,
                 float beta) {
  __shared__ float left[kTile][kTile], right[kTile][kTile];
  const int tx = threadIdx.x % kTile, ty = threadIdx.x / kTile;
  const int tiles = (n + kTile - 1) / kTile;
  const int row = blockIdx.x / tiles * kTile + ty;
  const int column = blockIdx.x % tiles * kTile + tx;

  float sum = 0.0f;
  for (int start = 0; start < n; start += kTile) {
    left[ty][tx] = row < n && start + tx < n ? a[row * n + start + tx] : 0.0f;
    right[ty][tx] =
        start + ty < n && column < n ? b[(start + ty) * n + column] : 0.0f;
    __syncthreads();
    for (int k = 0; k < kTile; ++k)
      sum += left[ty][k] * right[k][tx];
    __syncthreads();
  }
  if (row < n && column < n)
    c[row * n + column] = alpha * sum + beta * c[row * n + column];
}

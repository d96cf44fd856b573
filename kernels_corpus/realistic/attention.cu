// Attention for one query per thread, with the accumulator in registers.

constexpr int kHead = 8;

__global__ void attention(float *out, const float *q, const float *k,
                          const float *v, int queries, int keys, float scale) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= queries)
    return;
  float top = -1e30f, total = 0.0f, sum[kHead] = {};
  for (int j = 0; j < keys; ++j) {
    float score = 0.0f;
    for (int d = 0; d < kHead; ++d)
      score += q[i * kHead + d] * k[j * kHead + d];
    const float next = fmaxf(top, score);
    const float shrink = exp2f(top * scale - next * scale);
    const float weight = exp2f(score * scale - next * scale);
    total = total * shrink + weight;
    for (int d = 0; d < kHead; ++d)
      sum[d] = sum[d] * shrink + weight * v[j * kHead + d];
    top = next;
  }
  for (int d = 0; d < kHead; ++d)
    out[i * kHead + d] = sum[d] / total;
}

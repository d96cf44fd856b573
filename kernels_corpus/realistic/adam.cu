// One AdamW step.

struct AdamConfig {
  float rate, beta1, beta2, correction1, correction2, epsilon, decay;
};

__global__ void adam(float *weight, float *first, float *second,
                     const float *gradient, int n, AdamConfig c) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n)
    return;
  const float g = gradient[i];
  const float m = c.beta1 * first[i] + (1.0f - c.beta1) * g;
  const float v = c.beta2 * second[i] + (1.0f - c.beta2) * g * g;
  first[i] = m;
  second[i] = v;
  const float step = m / c.correction1 / (sqrtf(v / c.correction2) + c.epsilon);
  weight[i] -= c.rate * (step + c.decay * weight[i]);
}

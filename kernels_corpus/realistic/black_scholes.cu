// The price of a European call. The host shares the polynomial.

__host__ __device__ inline float tail_polynomial(float k) {
  return k * (0.319381530f +
              k * (-0.356563782f +
                   k * (1.781477937f + k * (-1.821255978f + k * 1.330274429f))));
}

__device__ float normal_cdf(float d) {
  const float k = 1.0f / (1.0f + 0.2316419f * fabsf(d));
  const float tail = 0.39894228f * __expf(-0.5f * d * d) * tail_polynomial(k);
  return d > 0.0f ? 1.0f - tail : tail;
}

__global__ void black_scholes(float *price, const float *spot,
                              const float *strike, const float *years, int n,
                              float rate, float volatility) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n)
    return;
  const float spread = volatility * sqrtf(years[i]);
  const float drift = rate + 0.5f * volatility * volatility;
  const float d1 = (__logf(spot[i] / strike[i]) + drift * years[i]) / spread;
  price[i] = spot[i] * normal_cdf(d1) -
             strike[i] * __expf(-rate * years[i]) * normal_cdf(d1 - spread);
}

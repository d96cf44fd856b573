// One Euler step of gravitating bodies. A position's w is its mass.

__device__ float3 pull(float3 total, float4 self, float4 other, float soft) {
  const float dx = other.x - self.x, dy = other.y - self.y,
              dz = other.z - self.z;
  const float inverse = rsqrtf(dx * dx + dy * dy + dz * dz + soft);
  const float strength = other.w * inverse * inverse * inverse;
  total.x += dx * strength;
  total.y += dy * strength;
  total.z += dz * strength;
  return total;
}

__global__ void nbody(float4 *moved, float4 *velocity, const float4 *position,
                      int n, float dt, float soft) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n)
    return;
  float4 p = position[i], v = velocity[i];
  float3 a = {0.0f, 0.0f, 0.0f};
  for (int j = 0; j < n; ++j)
    a = pull(a, p, position[j], soft);
  v.x += a.x * dt;
  v.y += a.y * dt;
  v.z += a.z * dt;
  p.x += v.x * dt;
  p.y += v.y * dt;
  p.z += v.z * dt;
  velocity[i] = v;
  moved[i] = p;
}

// y += alpha * A * x for a matrix with a fixed number of entries in each row.

template <typename Real>
__global__ void sparse_matvec(Real *y, const Real *value, const int *column,
                              const Real *x, int rows, int entries,
                              Real alpha) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= rows)
    return;
  Real dot = 0;
  for (int e = 0; e < entries; ++e)
    dot += value[e * rows + row] * x[column[e * rows + row]];
  y[row] += alpha * dot;
}

template __global__ void sparse_matvec(float *, const float *, const int *,
                                       const float *, int, int, float);
template __global__ void sparse_matvec(double *, const double *, const int *,
                                       const double *, int, int, double);

// A PyTorch extension: a gated activation and a normalisation, for four types.
#include <ATen/OpMathType.h>
#include <torch/extension.h>

template <typename scalar_t>
__global__ void gated_gelu_kernel(scalar_t *out, const scalar_t *x,
                                  const scalar_t *gate, int64_t n) {
  using opmath_t = at::opmath_type<scalar_t>;
  const int64_t i = blockIdx.x * int64_t(blockDim.x) + threadIdx.x;
  if (i >= n)
    return;
  const opmath_t v = x[i], g = gate[i];
  const opmath_t inner = opmath_t(0.79788456) * (v + opmath_t(0.044715) * v * v * v);
  out[i] = opmath_t(0.5) * v * (1 + tanh(inner)) * g + v;
}

template <typename scalar_t>
__global__ void rms_norm_kernel(scalar_t *out, const scalar_t *x,
                                const scalar_t *weight, int rows, int width) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= rows)
    return;
  float squares = 0.0f;
  for (int j = 0; j < width; ++j) {
    const float v = static_cast<float>(x[row * width + j]);
    squares += v * v;
  }
  const float scale = rsqrtf(squares / width + 1e-6f);
  for (int j = 0; j < width; ++j) {
    const float normed = static_cast<float>(x[row * width + j]) * scale;
    out[row * width + j] = normed + normed * static_cast<float>(weight[j]);
  }
}

torch::Tensor gated_gelu(torch::Tensor x, torch::Tensor gate) {
  torch::Tensor out = torch::empty_like(x);
  AT_DISPATCH_FLOATING_TYPES_AND2(at::kHalf, at::kBFloat16, x.scalar_type(), "gated_gelu", [&] {
    gated_gelu_kernel<<<(x.numel() + 255) / 256, 256>>>(
        out.data_ptr<scalar_t>(), x.data_ptr<scalar_t>(), gate.data_ptr<scalar_t>(), x.numel());
  });
  return out;
}

torch::Tensor rms_norm(torch::Tensor x, torch::Tensor weight) {
  torch::Tensor out = torch::empty_like(x);
  AT_DISPATCH_FLOATING_TYPES_AND2(at::kHalf, at::kBFloat16, x.scalar_type(), "rms_norm", [&] {
    rms_norm_kernel<<<(x.size(0) + 255) / 256, 256>>>(
        out.data_ptr<scalar_t>(), x.data_ptr<scalar_t>(), weight.data_ptr<scalar_t>(),
        x.size(0), x.size(1));
  });
  return out;
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  m.def("gated_gelu", &gated_gelu);
  m.def("rms_norm", &rms_norm);
}

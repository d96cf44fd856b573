// RUN: %enter && grep -v '// *[A-Z-]*:' %s > k.cu && cp k.cu second.cu
// RUN: fpin check %proof --rule fast-math k.cu | grep 'this build has no --use_fast_math'
// RUN: %exits 1 fpin check %proof --rule fast-math k.cu -- --use_fast_math | FileCheck %s --check-prefix=DOMAIN
// DOMAIN: replaces `powf`; the substitute gives NaN for a negative base, even with a whole exponent
// RUN: %exits 1 fpin fix %proof --rule fast-math --format json k.cu -- --use_fast_math | %json \
// RUN:   '[k["source_name"] for k in kernels if not k["pinned"]] == ["counts"]' \
// RUN:   '["side effects" in s["reason"] for s in sites if not s["pinned"]] == [True]' \
// RUN:   'safe_to_turn_fusion_off is None and builds_agree is False'
// RUN: FileCheck %s < k.cu
// RUN: nvcc -c -arch=sm_90 -ftz=true -Werror all-warnings k.cu -o k.o
//
// The helper file has all that another source needs.
// RUN: %exits 1 fpin fix %proof --rule fast-math second.cu -- --use_fast_math && cmp k.cu second.cu

__global__ void calls(float *y, const float *x) {
  y[0] = expf(x[0]) + sinf(x[1]) * logf(x[2]);
  // CHECK: y[0] = __expf(x[0]) + __sinf(x[1]) * __logf(x[2]);
  y[1] = powf(x[3], x[4]) + sqrtf(x[5]);
  // CHECK: y[1] = __powf(x[3], x[4]) + fpin::fast_sqrtf(x[5]);
  y[2] = tanhf(x[6]);
  // CHECK: y[2] = {{__tanhf|fpin::fast_tanhf}}(x[6]);
  sincosf(x[7], y + 3, y + 4);
  // CHECK: __sincosf(x[7], y + 3, y + 4);
  // The flag leaves these alone.
  y[5] = fmaxf(fabsf(x[8]), rsqrtf(x[9])) + exp((double)x[10]);
  // CHECK: y[5] = fmaxf(fabsf(x[8]), rsqrtf(x[9])) + exp((double)x[10]);
}

__global__ void divisions(float *y, const float *x, int n) {
  y[0] = x[0] / (x[1] + 1) + x[2];
  // CHECK: y[0] = __fdividef(x[0], x[1] + 1) + x[2];
  y[1] /= n;
  // CHECK: y[1] = __fdividef(y[1], n);
  y[2] = 1.0f / sqrtf(x[3]) + x[4] / 3;
  // CHECK: y[2] = rsqrtf(x[3]) + __fdividef(x[4], 3);
  y[3] = 1.0f / (1.0f + expf(-x[5]));
  // CHECK: y[3] = fpin::fast_reciprocal(1.0f, 1.0f + __expf(-x[5]));
  // Exact under any flag.
  y[4] = x[6] / 4 + 1.0f / 3 + n / 3;
  // CHECK: y[4] = x[6] / 4 + 1.0f / 3 + n / 3;
}

__host__ __device__ float both(float a, float b) { return cosf(a) / b; }
// CHECK: return fpin::fast_divide(fpin::fast_cosf(a), b);
template <class T> __global__ void generic(T *x) { x[0] = exp(x[1]) / x[2] + both(x[3], x[4]); }
// CHECK: x[0] = fpin::fast_divide(fpin::fast_exp(x[1]), x[2]) +
template __global__ void generic(float *);
template __global__ void generic(double *);

static __device__ float wave(float v) { return sinf(v); }
// CHECK: return __sinf(v);
template <float (*F)(float)> __global__ void apply(float *x) { *x = F(*x); }
template __global__ void apply<wave>(float *);

__global__ void counts(float *x, int i) { x[i++] /= 3; }

float host(float a) { return expf(a) / 3; }
// CHECK: return expf(a) / 3;

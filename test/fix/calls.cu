// A product in one function and its sum in another meet in a variant.
// RUN: %enter && grep -v '// *[A-Z-]*:' %s > k.cu
// RUN: fpin fix %proof k.cu && FileCheck %s < k.cu
// RUN: nvcc -c -arch=sm_90 -Werror all-warnings k.cu
// RUN: fpin fix %proof --format json k.cu | %json 'not changed_files'

// It has no other call, and so is replaced.
static __device__ float weight(float r, float h) {
  float q = r / h;
  return q * q;
}
// CHECK: static __device__ float add_weight(float addend, float r, float h) {
// CHECK: return fmaf(q, q, addend);
// CHECK-NOT: float weight(

__global__ void returned(float *y) { y[0] += weight(y[1], y[2]); }
// CHECK: { y[0] = add_weight(y[0], y[1], y[2]); }

__device__ void deposit(float &total, float amount) { total += amount; }
// CHECK: void deposit(float &total, float amount) { total += amount; }
// CHECK: // As deposit, for a product
// CHECK-NEXT: void deposit_product(float &total, float amount_a, float amount_b) {
// CHECK-NEXT: total = fmaf(amount_a, amount_b, total);

__global__ void passed(float *y) {
  deposit(y[0], y[1] * y[2]);
  deposit(y[3], y[4]);
}
// CHECK: deposit_product(y[0], y[1], y[2]);
// CHECK-NEXT: deposit(y[3], y[4]);

struct Vec { float x, y; };
__device__ Vec operator*(float s, Vec v) { return {s * v.x, s * v.y}; }
__device__ Vec operator+(Vec a, Vec b) { return {a.x + b.x, a.y + b.y}; }
// CHECK: Vec fma_each(float a, const Vec &b, Vec result) {
// CHECK-NEXT: result.x = fmaf(a, b.x, result.x);

// A virtual call changes how ptxas keeps registers, in all that the kernel calls.
struct Shape {
  __device__ virtual Vec at(float t) const = 0;
};
struct Line : Shape {
  Vec origin, way;
  __device__ Vec at(float t) const override { return origin + (t / way.x / way.y) * way; }
  // CHECK: return fma_each(t / way.x / way.y, way, origin);
};
__global__ void make(Shape **to) { *to = new Line; }
__global__ void walk(float *y, const Shape *shape) {
  float t = y[0] / y[1];
  y[2] = shape->at(t).x * t + y[3];
}

// The compiler works out the last sum, and then multiplies by its reciprocal.
const float step = 0.25f;
__global__ void folded(float *y) { y[0] = y[1] * y[2] + y[3] / (1 / step + 1 / step); }
// CHECK: / (1 / step + 1 / step)

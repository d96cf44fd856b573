"""Makes seeded random kernels out of the shapes that fpin handles, and mutants of them.

In a shape, A to H are inputs in a random order, Y is its output, and @ makes a name its own.
`<kind|old|new>` is a place that a mutant of that kind may change.
"""

import random
import re
from dataclasses import dataclass

OF_ROUNDING = ("other-product", "fusion-added", "fusion-dropped")
HARMFUL = (
    *OF_ROUNDING,
    "sign",
    "constant",
    "index",
    "loop-bound",
    "branch",
    "barrier",
    "data",
)
HARMLESS = ("factors-swapped", "temporary-named", "statements-reordered")

HEADER = "#include <cuda_bf16.h>\n#include <cuda_fp16.h>\n"


@dataclass(frozen=True)
class Shape:
    body: str
    preamble: str = ""


SHAPES = (
    Shape("Y = <factors-swapped|A * B|B * A> <sign|+|-> C;"),
    Shape("Y = <fusion-dropped|A * B|__fmul_rn(A, B)> - C;"),
    Shape("Y = C - <factors-swapped|A * B|B * A>;"),
    Shape("Y = <sign|-(A * B) - C|-(A * B + C)>;"),
    Shape("Y = <other-product|A * B + C * D|fmaf(C, D, A * B)>;"),
    Shape("Y = <other-product|A * B - C * D|fmaf(-C, D, A * B)>;"),
    Shape("Y = <other-product|fmaf(A, B, C * D)|fmaf(C, D, A * B)>;"),
    Shape("Y = <fusion-added|__fmul_rn(A, B)|A * B> + C;"),
    Shape("Y = A * <constant|0.3f|0.30000004f> + <constant|1.5f|1.5000001f>;"),
    Shape("Y = A * A + B * B + <factors-swapped|C * D|D * C>;"),
    Shape("<temporary-named|Y = (A - B) * C + D;|const float t@ = A - B;\nY = t@ * C + D;>"),
    Shape("<temporary-named|Y = A * B + C;|const float t@ = A * B;\nY = t@ + C;>"),
    Shape(
        "<statements-reordered|float p@ = A * B;\nfloat q@ = C - D;|"
        "float q@ = C - D;\nfloat p@ = A * B;>\nY = p@ + q@;"
    ),
    Shape(
        "<statements-reordered|Y = A * B + C;\ny[8] = D - E * F;|y[8] = D - E * F;\nY = A * B + C;>"
    ),
    Shape("float p@ = A * B;\nY = <fusion-added|p@ + C|fmaf(A, B, C)>;\ny[9] = p@;"),
    Shape("float p@ = A * B;\nY = (p@ + C) * (p@ <sign|-|+> D);"),
    Shape("float u@ = A;\nfloat p@ = u@ * B;\nu@ = fabsf(u@) + D;\nY = (p@ + C) / u@;"),
    Shape("float s@ = A - B;\ns@ *= C;\nY = <fusion-dropped|D + s@|__fadd_rn(D, s@)>;"),
    Shape("Y = A;\nfloat *at@ = &Y;\n*at@++ += B * C;"),
    Shape("Y = x[<index|8|9>] * A + x[<index|i & 15|i & 7>];"),
    Shape("Y = A * m + B * <index|i|(i + 1)>;"),
    Shape("Y = A - threadIdx.x * B;"),
    Shape(
        "float s@ = A;\nfor (int j = <loop-bound|0|1>; j <loop-bound|!= m|!= m + 1>; ++j)\n"
        "  s@ += <factors-swapped|x[j & 15] * B|B * x[j & 15]>;\nY = s@;"
    ),
    Shape(
        "float s@ = A;\nfor (int j = m; j <loop-bound|!= 0|!= 1>; --j)\n"
        "  s@ = <fusion-dropped|s@ * 0.75f|__fmul_rn(s@, 0.75f)> + x[<index|j|(j + 1)> & 15];\n"
        "Y = s@;"
    ),
    Shape("float s@ = A;\nfor (int j = 0; j != m; ++j)\n  s@ += B * C;\nY = s@;"),
    Shape(
        "float s@ = x[8] * A;\n#pragma unroll\nfor (int j = 1; j != <loop-bound|4|5>; ++j)\n"
        "  s@ += x[8 + j] * x[12 + (j & 3)];\nY = s@;"
    ),
    Shape(
        "float r@[3];\nfor (int j = 0; j != 3; ++j)\n  r@[j] = x[10 + j] * A;\n"
        "float s@ = B;\nfor (int j = 0; j != 3; ++j)\n  s@ += r@[j];\nY = s@;"
    ),
    Shape("Y = C;\nif (<branch|signbit(A)|signbit(B)>)\n  Y = C + B * D;"),
    Shape("Y = (<branch|i % 3|i % 5> ? A * B : C * D) + E;"),
    Shape("if (<branch|A != 0.5f && i & 1|i & 2>)\n  Y = B * C + D;\nelse\n  Y = E - F * G;"),
    Shape(
        "__shared__ float tile@[1024];\ntile@[threadIdx.x] = A * B + C;\n"
        "<barrier|__syncthreads();|>\nY = tile@[blockDim.x - 1 - threadIdx.x] * D + E;"
    ),
    Shape(
        "float s@ = A * B;\ns@ += __shfl_xor_sync(~0u, s@, <index|1|2>);\nY = s@ * C + D;",
    ),
    Shape(
        "Y = table@[i & 3] * A + B;",
        "__constant__ float table@[4] = {0.1f, <data|0.7f|0.70000005f>, 1.3f, -2.1f};",
    ),
    Shape(
        "Y = A - lookup@[i & 1] * B;",
        "__device__ float lookup@[2] = {<data|0.9f|-0.9f>, 3.3f};",
    ),
    Shape("Y = A * <constant|0.1|0.1f> + B;"),
    Shape("Y = static_cast[[double]](A) * B - C * D;"),
    Shape("__half a@ = A, b@ = B, c@ = C;\nY = <fusion-dropped|a@ * b@|__hmul_rn(a@, b@)> + c@;"),
    Shape(
        "__half2 a@ = __floats2half2_rn(A, B), b@ = __floats2half2_rn(C, D);\n"
        "__half2 r@ = <other-product|__hsub2(__hmul2(a@, a@), __hmul2(b@, b@))|"
        "__hfma2(__hneg2(b@), b@, __hmul2(a@, a@))>;\nY = __low2float(r@) / __high2float(r@);"
    ),
    Shape("__nv_bfloat16 a@ = A, b@ = B, c@ = C;\nY = c@ <sign|-|+> a@ * b@;"),
    Shape(
        "Y = axpy@(A, B, C) / axpy@(i, m, 3);",
        "template [[class T]] __device__ T axpy@(T s, T v, T t) { return s * v <sign|+|-> t; }",
    ),
    Shape(
        "Y = LERP@(A, B, C) / LERP@(1, m, i);",
        "#define LERP@(lo, hi, t) ((lo) + (t) * ((hi) - (lo)))",
    ),
    Shape(
        "Y = horner@(A, B, C);",
        "__host__ __device__ constexpr float horner@(float v, float p, float q) {\n"
        "  return v * p + q;\n}",
    ),
    Shape("auto f@ = [&](float v) { return v * A - B; };\nY = f@(C) / f@(D);"),
    Shape("Y = scaled@(A, B) + C;", "__device__ float scaled@(float v, float s) { return v * s; }"),
    Shape(
        "Y = affine@(A, B, C);\ny[10] = affine@(D, E, F);\ny[11] = D * E;",
        "__device__ float affine@(float v, float s, float t) { return v * s + t; }",
    ),
    Shape(
        "Y = apart@(A, B, C);",
        "__device__ __noinline__ float apart@(float v, float s, float t) {\n"
        "  return <fusion-dropped|v * s|__fmul_rn(v, s)> + t;\n}",
    ),
    Shape("float2 w@ = make_float2(A, B) + make_float2(C, D) * E;\nY = w@.x / w@.y;"),
    Shape("float2 w@;\nw@.x = A * B;\nw@.y = C * D;\nY = (w@.x + E) / (F - w@.y);"),
    Shape("Y = A / 4.0f + B;"),
    Shape("Y = A / B <sign|-|+> C;"),
    Shape("Y = <fusion-dropped|B + expf(A)|__fadd_rn(B, expf(A))>;"),
    Shape("Y = 1.0f / (1.0f + expf(-A));"),
    Shape("Y = B - __logf(fabsf(A));"),
    Shape("Y = <fusion-dropped|__fdividef(A, B) + C|__fadd_rn(__fdividef(A, B), C)>;"),
)

VECTOR_OPERATORS = """
__device__ float2 operator*(float2 v, float s) { return make_float2(v.x * s, v.y * s); }
__device__ float2 operator+(float2 u, float2 v) { return make_float2(u.x + v.x, u.y + v.y); }
"""

PLACE = re.compile(r"<([a-z-]+)\|([^|]*)\|([^|>]*)>")


def make_kernel(name: str, seed: int, kind: str | None = None) -> tuple[str, str]:
    """Return a kernel, and the same with one change of the given kind."""
    rng = random.Random(seed)
    shapes = rng.sample(SHAPES, rng.randint(2, 5))
    if kind:
        wanted = [shape for shape in SHAPES if f"<{kind}|" in shape.body + shape.preamble]
        shapes.insert(rng.randrange(len(shapes)), rng.choice(wanted))

    preamble, body = "", ""
    for number, shape in enumerate(shapes):
        names = dict(zip("ABCDEFGH", (f"v{k}" for k in rng.sample(range(8), 8)), strict=True))
        names["Y"] = f"y[{number}]"

        def spell(text: str, names: dict[str, str] = names, number: int = number) -> str:
            text = re.sub(r"\b[A-HY]\b", lambda match: names[match[0]], text)
            return text.replace("@", f"_{name}_{number}") + "\n" if text else ""

        preamble += spell(shape.preamble)
        body += spell(shape.body)
    inputs = ", ".join(f"v{k} = x[{k}]" for k in range(8))
    text = (
        f"{preamble}__global__ void {name}(float *out, const float *in, int n, int m) {{\n"
        "const int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
        "const float *x = in + 16 * i;\nfloat *y = out + 16 * i;\n"
        f"const float {inputs};\n{body}}}\n"
    )

    starts = [match.start() for match in PLACE.finditer(text) if match[1] == kind]
    chosen = rng.choice(starts) if starts else -1

    def version(changed: int) -> str:
        spelled = PLACE.sub(lambda match: match[3 if match.start() == changed else 2], text)
        return spelled.replace("[[", "<").replace("]]", ">")

    return version(-1), version(chosen)


def make_file(kernels: list[str]) -> str:
    return "\n".join([HEADER, VECTOR_OPERATORS, *kernels])

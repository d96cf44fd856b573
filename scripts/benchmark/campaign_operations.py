"""The campaign's vocabulary: number formats, and each operation with its equal spellings."""

from dataclasses import dataclass

FLOAT, DOUBLE, HALF, BFLOAT, BOOL = "float", "double", "__half", "__nv_bfloat16", "bool"


@dataclass(frozen=True)
class Format:
    name: str
    field: str
    """Where `Inputs` holds its numbers."""
    bits: int
    fraction_bits: int

    @property
    def sign(self) -> int:
        return 1 << (self.bits - 1)

    @property
    def infinity(self) -> int:
        return self.sign - (1 << self.fraction_bits)


FORMATS = {
    DOUBLE: Format("double", "d", 64, 52),
    FLOAT: Format("float", "f", 32, 23),
    HALF: Format("half", "h", 16, 10),
    BFLOAT: Format("bfloat16", "b", 16, 7),
}


@dataclass(frozen=True, eq=False)
class Operation:
    feature: str
    result: str
    operands: tuple[str, ...]
    spellings: dict[str, str]
    """By the name of the shape; `{0}` is the first operand."""
    weight: float


def _uniform(feature: str, kind: str, weight: float, plain: str, **others: str) -> Operation:
    """An operation whose operands have the result's type."""
    count = sum(f"{{{k}}}" in plain for k in range(3))
    return Operation(feature, kind, (kind,) * count, {"plain": plain, **others}, weight)


def _commuting(feature: str, kind: str, weight: float, plain: str, **others: str) -> Operation:
    swapped = plain.format("{1}", "{0}", "{2}")
    return _uniform(feature, kind, weight, plain, swapped=swapped, **others)


def _comparisons(kind: str) -> list[Operation]:
    tests = [
        (2.0, {"plain": "{0} < {1}", "swapped": "{1} > {0}", "negated": "-{0} > -{1}"}),
        (2.0, {"plain": "{0} > {1}", "swapped": "{1} < {0}", "negated": "-{0} < -{1}"}),
        (1.5, {"plain": "{0} <= {1}", "swapped": "{1} >= {0}", "split": "{0} < {1} || {0} == {1}"}),
        (1.5, {"plain": "{0} >= {1}", "swapped": "{1} <= {0}", "split": "{0} > {1} || {0} == {1}"}),
        (0.5, {"plain": "!({0} < {1})", "swapped": "!({1} > {0})"}),
        (0.5, {"plain": "!({0} >= {1})", "swapped": "!({1} <= {0})"}),
        (0.7, {"plain": "{0} == {1}", "swapped": "{1} == {0}", "negated": "!({0} != {1})"}),
        (0.7, {"plain": "{0} != {1}", "swapped": "{1} != {0}", "negated": "!({0} == {1})"}),
    ]
    found = [Operation("comparison", BOOL, (kind, kind), texts, weight) for weight, texts in tests]
    is_nan = "isnan({0})" if kind in (FLOAT, DOUBLE) else "__hisnan({0})"
    return [
        *found,
        Operation("isnan", BOOL, (kind,), {"plain": is_nan, "split": "{0} != {0}"}, 0.5),
    ]


def _signs(kind: str, absolute: str) -> list[Operation]:
    return [
        _uniform("negation", kind, 4, "-{0}", bitwise="flip_sign({0})"),
        _uniform("fabs", kind, 3, absolute + "({0})", bitwise="clear_sign({0})"),
    ]


def _wide(kind: str) -> list[Operation]:
    f, own = ("f", "__f") if kind == FLOAT else ("", "__d")
    fma = f"__fma{f}"

    def basic(name: str) -> dict[str, str]:
        texts = {"rounded": f"{own}{name}_rn({{0}}, {{1}})"}
        if kind == FLOAT:
            texts["packed"] = f"{name}2(both({{0}}, {{1}}), both({{1}}, {{0}})).x"
        return texts

    return [
        _commuting("sum", kind, 8, "{0} + {1}", negated="{0} - -{1}", **basic("add")),
        _commuting("product", kind, 9, "{0} * {1}", negated="-{0} * -{1}", **basic("mul")),
        _uniform(
            "sum", kind, 4, "{0} - {1}", negated="-{1} + {0}", rounded=own + "sub_rn({0}, {1})"
        ),
        _commuting(
            "fma", kind, 3, fma + "_rn({0}, {1}, {2})", negated=fma + "_rn(-{0}, -{1}, {2})"
        ),
        *(
            _commuting("directed-rounding", kind, 0.25, text.replace("MODE", mode))
            for mode in ("rz", "rd", "ru")
            for text in (
                own + "add_MODE({0}, {1})",
                own + "mul_MODE({0}, {1})",
                fma + "_MODE({0}, {1}, {2})",
            )
        ),
        _commuting("min", kind, 3, f"fmin{f}({{0}}, {{1}})"),
        _commuting("max", kind, 3, f"fmax{f}({{0}}, {{1}})"),
        *_signs(kind, "fabs" + f),
        _uniform("copysign", kind, 3, f"copysign{f}({{0}}, {{1}})"),
        Operation("signbit", BOOL, (kind,), {"plain": "signbit({0})"}, 0.7),
        *(
            _uniform("to-integral", kind, 0.4, f"{name}{f}({{0}})")
            for name in ("floor", "ceil", "trunc", "rint")
        ),
        *_comparisons(kind),
    ]


def _float_only() -> list[Operation]:
    approximations = [
        "__expf",
        "exp2f",
        "__logf",
        "__log2f",
        "__sinf",
        "__cosf",
        "__tanhf",
        "rsqrtf",
    ]
    return [
        _uniform("quotient", FLOAT, 1.5, "{0} / {1}", negated="-{0} / -{1}"),
        _uniform("reciprocal", FLOAT, 2, "1.0f / {0}", negated="-1.0f / -{0}"),
        _uniform("reciprocal", FLOAT, 1, "__fdividef(1.0f, {0})"),
        _uniform("sqrt", FLOAT, 1.2, "sqrtf({0})"),
        _uniform("fdividef", FLOAT, 2, "__fdividef({0}, {1})"),
        *(_uniform("approximation", FLOAT, 1, name + "({0})") for name in approximations),
        _uniform("library", FLOAT, 0.4, "expf({0})"),
        _uniform("library", FLOAT, 0.2, "roundf({0})"),
        _uniform("saturate", FLOAT, 2, "__saturatef({0})"),
        *(
            _uniform("through-integer", FLOAT, 0.3, text)
            for text in (
                "(float)__float2int_rz({0})",
                "(float)__float2int_rn({0})",
                "(float)__float2uint_rd({0})",
                "(float)(short)__float2int_rz({0})",
                "(float)__float2ll_rz({0})",
            )
        ),
    ]


def _double_only() -> list[Operation]:
    return [
        _uniform("quotient", DOUBLE, 0.2, "{0} / {1}", rounded="__ddiv_rn({0}, {1})"),
        _uniform("sqrt", DOUBLE, 0.1, "sqrt({0})", rounded="__dsqrt_rn({0})"),
        _uniform("approximation", DOUBLE, 0.2, "rsqrt({0})"),
        _uniform("through-integer", DOUBLE, 0.5, "(double)__double2int_rz({0})"),
        _conversion(FLOAT, DOUBLE, 8, "(double){0}"),
        _conversion(DOUBLE, FLOAT, 8, "(float){0}", rounded="__double2float_rn({0})"),
        _conversion(DOUBLE, FLOAT, 2, "__double2float_rz({0})"),
    ]


def _conversion(source: str, result: str, weight: float, plain: str, **others: str) -> Operation:
    return Operation("conversion", result, (source,), {"plain": plain, **others}, weight)


def _narrow(kind: str) -> list[Operation]:
    name = FORMATS[kind].name

    def intrinsic(feature: str, weight: float, stem: str, suffix: str, count: int) -> Operation:
        holes = [f"{{{k}}}" for k in range(count)]
        lanes = ", ".join(f"both({hole}, {holes[0]})" for hole in holes)
        others = {"packed": f"__h{stem}2{suffix}({lanes}).x"}
        if not suffix and feature in ("sum", "product"):
            others["rounded"] = f"__h{stem}_rn({{0}}, {{1}})"
        make = _uniform if stem == "sub" else _commuting
        return make(feature, kind, weight, f"__h{stem}{suffix}({', '.join(holes)})", **others)

    return [
        intrinsic("sum", 6, "add", "", 2),
        intrinsic("sum", 3, "sub", "", 2),
        intrinsic("sum", 2, "add", "_rn", 2),
        intrinsic("product", 7, "mul", "", 2),
        intrinsic("product", 2, "mul", "_rn", 2),
        intrinsic("fma", 3, "fma", "", 3),
        intrinsic("saturate", 1, "add", "_sat", 2),
        intrinsic("saturate", 1, "mul", "_sat", 2),
        intrinsic("saturate", 1, "fma", "_relu", 3),
        intrinsic("min", 3, "min", "", 2),
        intrinsic("max", 3, "max", "", 2),
        intrinsic("min", 1, "min", "_nan", 2),
        intrinsic("max", 1, "max", "_nan", 2),
        *_signs(kind, "__habs"),
        *(
            _uniform("approximation", kind, 0.5, text + "({0})")
            for text in ("hrcp", "hrsqrt", "hsqrt", "hexp2", "hlog2")
        ),
        _uniform("quotient", kind, 0.4, "__hdiv({0}, {1})"),
        _uniform("to-integral", kind, 0.5, "hfloor({0})"),
        _uniform("to-integral", kind, 0.5, "hrint({0})"),
        _conversion(
            FLOAT,
            kind,
            10,
            f"__float2{name}_rn({{0}})",
            packed=f"__floats2{name}2_rn({{0}}, -{{0}}).x",
        ),
        _conversion(FLOAT, kind, 2, f"__float2{name}_rz({{0}})"),
        _conversion(
            kind, FLOAT, 16, f"__{name}2float({{0}})", packed="__high2float(both(-{0}, {0}))"
        ),
        *_comparisons(kind),
    ]


OPERATIONS = [
    *_wide(FLOAT),
    *_float_only(),
    *_wide(DOUBLE),
    *_double_only(),
    *_narrow(HALF),
    *_narrow(BFLOAT),
]

_COMMON = """\
struct Inputs { double d[3]; float f[3]; int m, row; unsigned short h[3], b[3]; };
#define INLINE static __device__ __forceinline__
"""

_OF_NARROW = """\
INLINE {kind} {name}_of(unsigned short x) {{ return __ushort_as_{name}(x); }}
INLINE {kind} flip_sign({kind} x) {{ return {name}_of(__{name}_as_ushort(x) ^ 0x8000); }}
INLINE {kind} clear_sign({kind} x) {{ return {name}_of(__{name}_as_ushort(x) & 0x7fff); }}
INLINE {kind}2 both({kind} x, {kind} y) {{ return __halves2{name}2(x, y); }}
INLINE {kind} hide({kind} x) {{
  unsigned short bits = __{name}_as_ushort(x);
  asm volatile("" : "+h"(bits));
  return {name}_of(bits);
}}
"""

# `hide` keeps a value from cicc, which would bring most shapes back to one. ptxas sees a copy.
_HELPERS = {
    FLOAT: """\
INLINE float hide(float x) { asm volatile("" : "+f"(x)); return x; }
INLINE bool hide(bool x) { int bit = x; asm volatile("" : "+r"(bit)); return bit; }
INLINE float flip_sign(float x) { return __uint_as_float(__float_as_uint(x) ^ 0x80000000u); }
INLINE float clear_sign(float x) { return __uint_as_float(__float_as_uint(x) & 0x7fffffffu); }
INLINE float2 both(float x, float y) { return {x, y}; }
#if __CUDA_ARCH__ >= 1000
#define add2 __fadd2_rn
#define mul2 __fmul2_rn
#else
INLINE float2 add2(float2 a, float2 b) { return {__fadd_rn(a.x, b.x), __fadd_rn(a.y, b.y)}; }
INLINE float2 mul2(float2 a, float2 b) { return {__fmul_rn(a.x, b.x), __fmul_rn(a.y, b.y)}; }
#endif
""",
    DOUBLE: """\
INLINE double hide(double x) { asm volatile("" : "+d"(x)); return x; }
INLINE double flip_sign(double x) {
  return __hiloint2double(__double2hiint(x) ^ 0x80000000, __double2loint(x));
}
INLINE double clear_sign(double x) {
  return __longlong_as_double(__double_as_longlong(x) & 0x7fffffffffffffff);
}
""",
    HALF: "#include <cuda_fp16.h>\n" + _OF_NARROW.format(kind=HALF, name="half"),
    BFLOAT: "#include <cuda_bf16.h>\n" + _OF_NARROW.format(kind=BFLOAT, name="bfloat16"),
}


def prelude(kinds: set[str]) -> str:
    """What kernels over these types need before them. The half headers are slow to compile."""
    return _COMMON + "".join(text for kind, text in _HELPERS.items() if kind in kinds | {FLOAT})

"""Seeded pairs of one computation, tiled, vectorised and launched in two ways.

Each has a host function `void NAME(float *out, const float *x, const float *y, int m, int n)`.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from typing import Any

Plan = dict[str, Any]

PARAMETERS = "float *out, const float *x, const float *y, int m, int n"
FLAGS = ((), ("--use_fast_math",), (), ("-fmad=false",))
BLOCKS = (32, 64, 128, 256)
FORMS = (
    "({} + {})",
    "({} - {})",
    "({} * {})",
    "({} * {} + {})",
    "({} / {})",
    "fmaxf({}, {})",
    "({} > 0.5f ? {} : {})",
    "expf(-fabsf({}))",
    "rsqrtf(fabsf({}) + 1.0f)",
)


def formula(rng: Random, depth: int) -> str:
    if not depth:
        return rng.choice(("a", "a", "b", "b", "0.3f"))
    form = rng.choice(FORMS)
    return form.format(*(formula(rng, rng.randrange(depth)) for _ in range(form.count("{}"))))


def barrier(plan: Plan, which: str = "barrier") -> str:
    return "" if plan["fault"] == which else "__syncthreads();"


def blocks(plan: Plan, count: str, each: int) -> str:
    return f"max(1, ({count} + {0 if plan['fault'] == 'grid' else each - 1}) / {each})"


def elementwise(plan: Plan) -> tuple[str, str]:
    block, width, fault = plan["block"], plan["width"], plan["fault"]
    kind, lanes = f"float{width}", "xyzw"[:width]
    others = lanes[::-1] if fault == "lanes" else lanes
    results = ", ".join(f"F(a.{p}, b.{q})" for p, q in zip(lanes, others, strict=True))
    body = f"""
  for (int i = (blockIdx.x * {block} + threadIdx.x) * {width}; i < m * n;
       i += gridDim.x * {block * width}) {{
    if (i + {width - (fault == "bound")} <= m * n) {{
      {kind} a = *(const {kind} *)(x + i), b = *(const {kind} *)(y + i);
      *({kind} *)(out + i) = make_{kind}({results});
    }} else {{
      for (int j = i; j < m * n - {int(fault == "tail")}; ++j) out[j] = F(x[j], y[j]);
    }}
    {"" if plan["most"] else "break;"}
  }}"""
    grid = blocks(plan, "m * n", block * width * (plan["items"] if plan["most"] else 1))
    return body, f"min({plan['most']}, {grid}), {block}" if plan["most"] else f"{grid}, {block}"


def row_fold(plan: Plan) -> tuple[str, str]:
    block, fold = plan["block"], plan["fold"]
    last = 1 if plan["tree"] == "shared" else 32
    shuffles = f"""
    for (int d = {8 if plan["fault"] == "tail" else 16}; d; d /= 2)
      s = {fold.format("s", f"__shfl_{plan['tree']}_sync(~0u, s, d)")};"""
    body = f"""
  __shared__ float part[{block}];
  int t = threadIdx.x, row = blockIdx.x;
  float s = 0;
#pragma unroll {plan["unroll"]}
  for (int c = t; c < n + {int(plan["fault"] == "bound")}; c += {block})
    s = {fold.format("s", "F(x[row * n + c], y[c])")};
  part[t] = s;
  __syncthreads();
  for (int d = {block // 2}; d >= {last}; d /= 2) {{
    if (t < d) part[t] = {fold.format("part[t]", "part[t + d]")};
    {barrier(plan)}
  }}
  if (t < 32) {{
    s = part[t];{shuffles if last > 1 else ""}
    if (t == 0) out[row] = s;
  }}"""
    return body, f"m, {block}"


def matrix_product(plan: Plan) -> tuple[str, str]:
    tile, rows = plan["tile"], plan["rows"]
    depth = f"min({tile}, n - t)" if plan["stops"] else tile
    k = f"{depth} - 1 - j" if plan["fault"] == "order" else "j"
    each_row = f"for (int r = 0, i = ty; r < {rows}; ++r, i += {tile // rows})"
    tiled = f"""
  __shared__ float xs[{tile}][{tile + plan["pad"]}], ys[{tile}][{tile + plan["pad"]}];
  for (int t = 0; t < n; t += {tile}) {{
    {each_row} {{
      xs[i][tx] = top + i < m && t + tx < n ? x[(top + i) * n + t + tx] : 0;
      ys[i][tx] = t + i < n && col < m ? y[(t + i) * m + col] : 0;
    }}
    {barrier(plan)}
    for (int j = 0; j < {depth}; ++j)
      {each_row} s[r] += xs[i][{k}] * ys[{k}][tx];
    {barrier(plan, "second barrier")}
  }}"""
    direct = f"""
  {each_row}
    for (int j = 0; j < n && top + i < m && col < m; ++j)
      s[r] += x[(top + i) * n + j] * y[j * m + col];"""
    body = f"""
  int tx = threadIdx.x, ty = threadIdx.y, top = blockIdx.y * {tile}, col = blockIdx.x * {tile} + tx;
  float s[{rows}] = {{}};{tiled if plan["shared"] else direct}
  {each_row}
    if (top + i < m && col < m) out[(top + i) * m + col] = F(s[r], x[top + i]);"""
    side = blocks(plan, "m", tile)
    return body, f"dim3({side}, {side}), dim3({tile}, {tile // rows})"


def stencil(plan: Plan) -> tuple[str, str]:
    block, reach = plan["block"], plan["reach"]
    span = block * plan["items"]
    at = "x[min(max({}, 0), m * n - 1)]"
    staging = f"""
  __shared__ float near[{span + 2 * reach}];
  for (int j = threadIdx.x; j < {span + 2 * reach - (plan["fault"] == "tail")}; j += {block})
    near[j] = {at.format(f"first + j - {reach}")};
  {barrier(plan)}"""
    read = f"near[j + d + {reach}]" if plan["shared"] else at.format("first + j + d")
    body = f"""
  int first = blockIdx.x * {span};{staging if plan["shared"] else ""}
  for (int j = threadIdx.x; j < {span} && first + j < m * n; j += {block}) {{
    float s = y[first + j];
    for (int e = -{reach}; e <= {reach}; ++e) {{
      int d = {"-e" if plan["fault"] == "order" else "e"};
      s += F({read}, d + 0.7f);
    }}
    out[first + j] = s;
  }}"""
    return body, f"{blocks(plan, 'm * n', span)}, {block}"


def transpose(plan: Plan) -> tuple[str, str]:
    tile, rows = plan["tile"], plan["rows"]
    each_row = f"for (int i = threadIdx.y; i < {tile}; i += {tile // rows})"
    place = f"[{{0}}][{{1}}{' ^ {0}' if plan['swizzles'] else ''}]"
    read = place.format(*("i", "t") if plan["fault"] == "lanes" else ("t", "i"))
    body = f"""
  __shared__ float held[{tile}][{tile + plan["pad"]}];
  int t = threadIdx.x, top = blockIdx.y * {tile}, left = blockIdx.x * {tile};
  {each_row}
    if (top + i < m && left + t < n)
      held{place.format("i", "t")} = F(x[(top + i) * n + left + t], y[left + t]);
  {barrier(plan)}
  {each_row}
    if (left + i < n && top + t < m) out[(left + i) * m + top + t] = held{read};"""
    grid = f"dim3({blocks(plan, 'n', tile)}, {blocks(plan, 'm', tile)})"
    return body, f"{grid}, dim3({tile}, {tile // rows})"


FAULTS: dict[Callable[[Plan], tuple[str, str]], tuple[str, ...]] = {
    elementwise: ("tail", "bound", "lanes", "grid"),
    row_fold: ("tail", "bound", "barrier"),
    matrix_product: ("barrier", "second barrier", "order", "grid"),
    stencil: ("tail", "barrier", "order", "grid"),
    transpose: ("barrier", "lanes", "grid"),
}

MEANINGS = {"fold": ("({} + {})", "({} + {})", "fmaxf({}, {})"), "reach": (1, 2, 3)}
"""What both versions share."""

KNOBS: dict[str, tuple[Any, ...]] = {
    "block": BLOCKS,
    "width": (1, 2, 4),
    "items": (1, 2, 4),
    "most": (0, 0, 2, 5),
    "tree": ("shared", "down", "xor"),
    "unroll": (1, 2, 4),
    "tile": (4, 8, 16),
    "rows": (1, 2, 4),
    "pad": (0, 1),
    "stops": (True, True, False),
    "shared": (True, True, False),
    "swizzles": (True, False),
    "restricts": (True, False),
}


@dataclass(frozen=True)
class Pair:
    name: str
    family: str
    fault: str
    """What was planted in the new version. With some knobs it does no harm."""
    texts: tuple[str, str]


def make_pair(seed: int, number: int) -> Pair:
    rng, name = Random(f"{seed} {number}"), f"run{number}"
    family = rng.choice(list(FAULTS))
    function = ""
    while not re.search(r"\ba\b", function):
        function = formula(rng, rng.randint(1, 2))

    def text(plan: Plan) -> str:
        body, shape = family(plan)
        own = PARAMETERS.replace("*", "*__restrict__ ") if plan["restricts"] else PARAMETERS
        return f"""__device__ inline float f{number}(float a, float b) {{ return {function}; }}
__global__ void {name}_kernel({own}) {{{body.replace("F(", f"f{number}(")}
}}
extern "C" void {name}({PARAMETERS}) {{
  {name}_kernel<<<{shape}>>>(out, x, y, m, n);
}}
"""

    old: Plan = {key: rng.choice(values) for key, values in (MEANINGS | KNOBS).items()}
    old["fault"] = ""
    while True:
        new = old | {key: rng.choice(values) for key, values in KNOBS.items() if rng.random() < 0.5}
        new["fault"] = rng.choice(FAULTS[family]) if rng.random() < 0.35 else ""
        if text(old) != text(new):
            return Pair(name, family.__name__, new["fault"], (text(old), text(new)))

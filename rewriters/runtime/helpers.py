"""Arithmetic with explicit rounding, for Triton code that tl.fma alone cannot serve.

Each helper rounds as its docstring says, with or without enable_fp_fusion. For integers, and
wherever a product is converted before it is added, it is the plain expression.

Written by fpin, which only ever appends to it. It is yours to change, under the licence of your
own code.
"""

# fpin: CORE_V1
import triton
import triton.language as tl


@triton.jit
def factors(a, b):
    """a and b in the type and shape of a * b."""
    product = a * b
    one = tl.cast(1, product.dtype)
    return tl.broadcast(a * one, b * one)


# fpin: FMA_V1
@triton.jit
def _fused(a, b, c, plain, PRODUCT_SIGN: tl.constexpr, ADDEND_SIGN: tl.constexpr):
    # Before Triton 3.8, -x is 0 - x, which loses the sign of a zero. A product keeps it.
    if isinstance(a * b, tl.tensor) and plain.dtype.is_floating() and plain.dtype == (a * b).dtype:
        one = tl.cast(1, plain.dtype)
        plain = tl.fma(a * one * PRODUCT_SIGN, b * one, c * one * ADDEND_SIGN)
    return plain


@triton.jit
def fma(a, b, c):
    """a * b + c, rounded once."""
    return _fused(a, b, c, a * b + c, 1, 1)


@triton.jit
def fms(a, b, c):
    """a * b - c, rounded once."""
    return _fused(a, b, c, a * b - c, 1, -1)


@triton.jit
def fnma(a, b, c):
    """c - a * b, rounded once."""
    return _fused(a, b, c, c - a * b, -1, 1)


@triton.jit
def fnms(a, b, c):
    """-(a * b) - c, rounded once."""
    return _fused(a, b, c, -(a * b) - c, -1, -1)


# fpin: CAST_V1
@triton.jit
def cast_factors(a, b, dtype: tl.constexpr):
    """The factors of (a * b).to(dtype): a and b, unless the cast rounds."""
    if (a * b).dtype == dtype:
        x, y = factors(a, b)
    else:
        x, y = factors((a * b).to(dtype), 1)
    return x, y


# fpin: WHERE_V1
@triton.jit
def where_factors(a, b, condition, other):
    """The factors of tl.where(condition, a * b, other)."""
    plain = tl.where(condition, a * b, other)
    if isinstance(a * b, tl.tensor) and plain.dtype == (a * b).dtype:
        _, ones = tl.broadcast(plain, tl.cast(1, plain.dtype))
        _, condition = tl.broadcast(plain, condition)
        # As one choice between pairs, so that both factors go by one copy of the condition.
        pairs = tl.where(
            tl.expand_dims(condition, -1), tl.join(a * ones, b * ones), tl.join(other * ones, ones)
        )
        x, y = tl.split(pairs)
    else:
        x, y = factors(plain, 1)
    return x, y


# fpin: NEGATE_V1
@triton.jit
def negated_factors(a, b):
    """The factors of -(a * b)."""
    return a * -1, b


# fpin: EXPAND_V1
@triton.jit
def expanded_factors(a, b, axes: tl.constexpr):
    """The factors of a * b with new axes of length one."""
    return tl.expand_dims(a, axes), tl.expand_dims(b, axes)


# fpin: MOVE_V1
@triton.jit
def moved_factors(a, b, move: tl.constexpr, arguments):
    """The factors of tl.MOVE(a * b, *arguments), which only moves elements."""
    x, y = factors(a, b)
    return getattr(tl, move)(x, *arguments), getattr(tl, move)(y, *arguments)


# fpin: MERGE_V1
@triton.jit
def merged_factors(merge: tl.constexpr, a, b, c, d):
    """The factors of tl.MERGE(a * b, c * d), which only moves elements."""
    x1, y1 = factors(a, b)
    x2, y2 = factors(c, d)
    return getattr(tl, merge)(x1, x2), getattr(tl, merge)(y1, y2)


# fpin: SPLIT_V1
@triton.jit
def split_factors(a, b, half: tl.constexpr):
    """The factors of tl.split(a * b)[half]."""
    x, y = factors(a, b)
    return tl.split(x)[half], tl.split(y)[half]


# fpin: QUOTIENT_V1
@triton.jit
def _scaled_for(x, divisor):
    return tl.inline_asm_elementwise(
        """{
        .reg .pred scale; .reg .f32 x, y, size;
        mov.f32 x, $1; mov.f32 y, $2;
        abs.f32 size, y; setp.gt.f32 scale, size, 0f7E800000;
        @scale mul.rn.f32 x, x, 0f3E800000; @scale mul.rn.f32 y, y, 0f3E800000;
        abs.f32 size, y; setp.lt.f32 scale, size, 0f00800000;
        @scale mul.rn.f32 x, x, 0f4B800000;
        mov.f32 $0, x;
        }""",
        "=r,r,r",
        [x, divisor],
        tl.float32,
        is_pure=True,
        pack=1,
    )


@triton.jit
def quotient_factors(a, b):
    """The factors of a / b. NVIDIA's float32 division multiplies by an approximate reciprocal,
    having scaled both operands so that b and its reciprocal are normal."""
    plain = a / b
    one = tl.cast(1, plain.dtype)
    if plain.dtype != tl.float32 or not tl.target_info.is_cuda():
        x, y = factors(plain, 1)
    elif not isinstance(b, tl.tensor):
        x, y = factors(a * one, tl.div_rn(one, b * one))
    else:
        x, y = _scaled_for(a * one, b * one), _scaled_for(b * one, b * one)
        y = tl.inline_asm_elementwise("rcp.approx.ftz.f32 $0, $1;", "=r,r", [y], y.dtype, True, 1)
    return x, y


# fpin: ADD_QUOTIENT_V1
@triton.jit
def add_quotient(c, a, b):
    """c + a / b, with the multiplication that ends the division fused into the sum."""
    return fma(*quotient_factors(a, b), c)


@triton.jit
def sub_quotient(c, a, b):
    """c - a / b, likewise."""
    return fnma(*quotient_factors(a, b), c)


# fpin: SIGMOID_FACTORS_V1
@triton.jit
def sigmoid_factors(x):
    """The factors of tl.sigmoid(x)."""
    return quotient_factors(1, 1 + tl.exp(-x))


# fpin: COMBINE_V1
@triton.jit
def _fuse_second(x1, y1, x2, y2):
    # A partial sum s travels as the product s * 1.
    total = tl.fma(x2, y2, x1 * y1)
    return total, tl.cast(1, total.dtype)


# fpin: REORDER_V1
@triton.jit
def _reordered(x, y, shape: tl.constexpr):
    BITS: tl.constexpr = x.dtype.primitive_bitwidth
    if BITS == 64 or not tl.target_info.is_cuda():
        x, y = tl.reshape(x, shape), tl.reshape(y, shape)
    else:
        # Each thread keeps its elements, as in tl.sum. As one number, two factors stay together.
        if BITS == 32:
            pairs = tl.inline_asm_elementwise(
                "mov.b64 $0, {$1, $2};", "=l,r,r", [x, y], tl.uint64, True, 1
            )
        else:
            pairs = tl.inline_asm_elementwise(
                "mov.b32 $0, {$1, $2};", "=r,h,h", [x, y], tl.uint32, True, 1
            )
        pairs = tl.reshape(pairs, shape, can_reorder=True)
        HALF: tl.constexpr = tl.uint32 if BITS == 32 else tl.uint16
        x = pairs.to(HALF).to(x.dtype, bitcast=True)
        y = (pairs >> BITS).to(HALF).to(x.dtype, bitcast=True)
    return x, y


# fpin: SUM_V1
@triton.jit
def _fuse_first(x1, y1, is_product1, x2, y2, is_product2):
    total = tl.where(is_product1, tl.fma(x1, y1, x2 * y2), tl.fma(x2, y2, x1))
    return total, tl.cast(1, total.dtype), tl.cast(0, tl.int1)


@triton.jit
def sum_of_products(
    a,
    b,
    axis: tl.constexpr = None,
    keep_dims: tl.constexpr = False,
    dtype: tl.constexpr = None,
    round_first: tl.constexpr = False,
):
    """tl.sum(a * b) in its own order, with the products fused into the additions that take
    them. Of two that meet, the second is rounded, unless round_first is set."""
    total = tl.sum(a * b, axis, keep_dims, dtype)
    if total.dtype.is_floating() and total.dtype == (a * b).dtype and total.numel < (a * b).numel:
        x, y = factors(a, b)
        if axis is None and len(x.shape) > 1:
            x, y = _reordered(x, y, (x.numel,))
        # Given no axis, tl.reduce may put each of its inputs in another order.
        AXIS: tl.constexpr = 0 if axis is None else axis
        if round_first:
            fused, _ = tl.reduce((x, y), AXIS, _fuse_second, keep_dims=keep_dims)
        else:
            flags, _ = tl.broadcast(tl.cast(1, tl.int1), x)
            fused, _, _ = tl.reduce((x, y, flags), AXIS, _fuse_first, keep_dims=keep_dims)
        total, _ = tl.broadcast(fused, total)
    return total


# fpin: LOCAL_SUM_V1
@triton.jit
def local_sum_of_products(
    a,
    b,
    axis: tl.constexpr = None,
    keep_dims: tl.constexpr = False,
    dtype: tl.constexpr = None,
    round_first: tl.constexpr = False,
):
    """sum_of_products. For the sum of a whole block, each thread first adds its own products, and
    the threads then exchange no more than in tl.sum."""
    total = sum_of_products(a, b, axis, keep_dims, dtype, round_first)
    if tl.target_info.is_cuda() and total.dtype.is_floating() and total.dtype == (a * b).dtype:
        THREADS: tl.constexpr = tl.extra.cuda.num_threads()
        if total.numel == 1 and (a * b).numel > THREADS:
            x, y = _reordered(*factors(a, b), ((a * b).numel // THREADS, THREADS))
            own = sum_of_products(x, y, 0, round_first=round_first)
            total, _ = tl.broadcast(tl.sum(own), total)
    return total


# fpin: PAIRS_V1
@triton.jit
def paired_factors(a, b):
    """The factors of a * b, where 16-bit products at odd places in a row are rounded first. The
    compiler does that when it multiplies them two at a time."""
    x, y = factors(a, b)
    if x.dtype.primitive_bitwidth == 16:
        is_odd = tl.arange(0, x.shape[-1]) % 2 == 1
        x, y = tl.where(is_odd, x * y, x), tl.where(is_odd, 1, y)
    return x, y


# fpin: CUMSUM_V1
@triton.jit
def cumsum_of_products(
    a, b, axis: tl.constexpr = 0, reverse: tl.constexpr = False, dtype: tl.constexpr = None
):
    """tl.cumsum(a * b) in its own order, with each product fused into the sum before it."""
    totals = tl.cumsum(a * b, axis, reverse, dtype)
    if totals.dtype.is_floating() and totals.dtype == (a * b).dtype:
        x, y = tl.associative_scan(factors(a, b), axis, _fuse_second, reverse)
        totals = x * y
    return totals


# fpin: SOFTMAX_V1
@triton.jit
def softmax_of_products(
    a,
    b,
    dim: tl.constexpr = None,
    keep_dims: tl.constexpr = False,
    ieee_rounding: tl.constexpr = False,
):
    """tl.softmax(a * b), with the products fused into the subtraction of their maximum."""
    axis: tl.constexpr = 0 if dim is None else dim
    powers = tl.exp(fms(a, b, tl.max(a * b, axis, keep_dims=True)))
    return tl.fdiv(powers, tl.sum(powers, axis, keep_dims=True), ieee_rounding)


# fpin: RN_V1
@triton.jit
def _rounded_sum(a, b, plain, SIGN: tl.constexpr):
    if isinstance(plain, tl.tensor) and plain.dtype.is_floating() and tl.target_info.is_cuda():
        _, one = tl.broadcast(plain, tl.cast(1, plain.dtype))
        terms = (a * one, b * one * SIGN)
        if plain.dtype == tl.float64:
            plain = tl.inline_asm_elementwise(
                "add.rn.f64 $0, $1, $2;", "=l,l,l", terms, plain.dtype, True, 1
            )
        elif plain.dtype == tl.float32:
            plain = tl.inline_asm_elementwise(
                "add.rn.f32 $0, $1, $2;", "=r,r,r", terms, plain.dtype, True, 1
            )
        elif plain.dtype == tl.float16:
            plain = tl.inline_asm_elementwise(
                "add.rn.f16 $0, $1, $2;", "=h,h,h", terms, plain.dtype, True, 1
            )
        elif tl.target_info.cuda_capability_geq(9):
            plain = tl.inline_asm_elementwise(
                "add.rn.bf16 $0, $1, $2;", "=h,h,h", terms, plain.dtype, True, 1
            )
        else:
            plain = tl.inline_asm_elementwise(
                "{ .reg .b16 one; mov.b16 one, 0x3F80; fma.rn.bf16 $0, $1, one, $2; }",
                "=h,h,h",
                terms,
                plain.dtype,
                True,
                1,
            )
    return plain


@triton.jit
def add_rn(a, b):
    """a + b, never fused with a product."""
    return _rounded_sum(a, b, a + b, 1)


@triton.jit
def sub_rn(a, b):
    """a - b, never fused with a product."""
    return _rounded_sum(a, b, a - b, -1)


@triton.jit
def rounded(x):
    """x, which no later sum can fuse with."""
    if isinstance(x, tl.tensor) and x.dtype.is_floating():
        x = sub_rn(x, tl.zeros_like(x))
    return x


# fpin: CHAIN_V1
# Before 3.8, a thread adds its own elements of a sum one after another.
_ADDS_IN_A_TREE = tl.constexpr([*map(int, triton.__version__.split(".")[:2])] >= [3, 8])


@triton.jit
def _choose(test, first, second):
    chosen = ()
    for at in tl.static_range(len(first)):
        chosen += (tl.where(test, first[at], second[at]),)
    return chosen


@triton.jit
def _chain(sums, terms, along):
    # Adds each term to the sum of its row, and gives every element its row's total. `along` has
    # the bits of an element's place in the thread that run along a row. The compiler knows them.
    HALF: tl.constexpr = len(terms) // 2
    if HALF == 0:
        a, b, is_skipped = terms[0]
        totals = (tl.where(is_skipped, sums[0], tl.fma(a, b, sums[0])),)
    else:
        low = _chain(sums[:HALF], terms[:HALF], along)
        high = _chain(_choose(along & HALF != 0, low, sums[HALF:]), terms[HALF:], along)
        totals = _choose(along & HALF != 0, high, low) + high
    return totals


@triton.jit
def _bits_along(rows):
    along = 0
    for at in tl.static_range(1, len(rows)):
        if at & (at - 1) == 0:
            along += tl.where(rows[at] == rows[0], at, 0)
    return along


@triton.jit
def _chain_terms(*scalars):
    N: tl.constexpr = len(scalars) // 2
    along, one = _bits_along(scalars[N:]), tl.cast(1, scalars[0].dtype)
    terms = [(each, one, tl.cast(0, tl.int1)) for each in scalars[:N]]
    totals, result = _chain([one * 0 * -1 for _ in terms], terms, along), ()
    for at in tl.static_range(N):
        result += (tl.where(along & at == 0, totals[at], one * 0 * -1),)
    return result


@triton.jit
def _rows_of(x, axis: tl.constexpr):
    rows = tl.zeros(x.shape, tl.int32)
    for other in tl.static_range(len(x.shape)):
        if axis is not None and other != axis % len(x.shape):
            index = tl.arange(0, x.shape[other])
            for new in tl.static_range(len(x.shape)):
                if new != other:
                    index = tl.expand_dims(index, new)
            rows = rows * x.shape[other] + index
    return rows


@triton.jit
def chained_sum(
    input, axis: tl.constexpr = None, keep_dims: tl.constexpr = False, dtype: tl.constexpr = None
):
    """tl.sum, in the order that it had before Triton 3.8. In any layout, each thread adds its own
    elements of a row into the first, and leaves -0 in the others."""
    total = tl.sum(input, axis, keep_dims, dtype)
    if _ADDS_IN_A_TREE and tl.target_info.is_cuda() and total.dtype.is_floating():
        SHARE: tl.constexpr = input.numel // tl.extra.cuda.num_threads()
        if SHARE > 2:
            x = input.to(total.dtype)
            (x,) = tl.map_elementwise(_chain_terms, x, _rows_of(x, axis), pack=SHARE)
            total = tl.sum(x, axis, keep_dims)
    return total


# fpin: CHAINED_PRODUCTS_V1
@triton.jit
def _chain_products(*scalars):
    N: tl.constexpr = len(scalars) // 4
    a, b, along = scalars[:N], scalars[N : 2 * N], _bits_along(scalars[2 * N : 3 * N])
    one = tl.cast(1, a[0].dtype)
    # Unless the first product of a row is to be rounded, its sum starts with the second.
    second = tl.where(scalars[3 * N] | (along == 0), -1, along & -along)
    starts, terms = (), ()
    for at in tl.static_range(N):
        start = one * 0 * -1
        for bit in tl.static_range(16):
            if 1 << bit < N and at & 1 << bit == 0:
                start = tl.where(second == 1 << bit, a[at + (1 << bit)] * b[at + (1 << bit)], start)
        starts += (start,)
        terms += ((a[at], b[at], along & at == second),)
    totals, x = _chain(starts, terms, along), ()
    for at in tl.static_range(N):
        x += (tl.where(along & at == 0, totals[at], one * 0 * -1),)
    return _choose(along == 0, a + b, x + [one for _ in x])


@triton.jit
def chained_sum_of_products(
    a,
    b,
    axis: tl.constexpr = None,
    keep_dims: tl.constexpr = False,
    dtype: tl.constexpr = None,
    round_first: tl.constexpr = False,
):
    """sum_of_products, in the order that it had before Triton 3.8."""
    total = sum_of_products(a, b, axis, keep_dims, dtype, round_first)
    if total.dtype != (a * b).dtype:
        total = chained_sum(a * b, axis, keep_dims, dtype)
    elif _ADDS_IN_A_TREE and tl.target_info.is_cuda() and total.dtype.is_floating():
        x, y = factors(a, b)
        THREADS: tl.constexpr = tl.extra.cuda.num_threads()
        LENGTH: tl.constexpr = x.numel // total.numel
        if x.numel > THREADS:
            rest = _rows_of(x, axis), tl.cast(round_first, tl.int1)
            x, y = tl.map_elementwise(_chain_products, x, y, *rest, pack=x.numel // THREADS)
        if LENGTH > THREADS:
            # Each thread had several products, so none is left to fuse.
            total = tl.sum(x, axis, keep_dims)
        elif LENGTH > 32 and (axis == -1 or axis == len(x.shape) - 1 or len(x.shape) == 1):
            # Two lanes 16 apart would each fuse their own product. The old release passes on the
            # first one's sum, and the new one either's.
            _, fuses = tl.broadcast(x, (tl.arange(0, LENGTH) & 16 != 0) == round_first)
            parts = tl.where(fuses, x, x * y), tl.where(fuses, y, 1), fuses
            total, _ = tl.broadcast(
                tl.reduce(parts, -1, _fuse_first, keep_dims=keep_dims)[0], total
            )
        else:
            total = sum_of_products(x, y, axis, keep_dims, None, round_first)
    return total


# fpin: CHAINED_SOFTMAX_V1
@triton.jit
def chained_softmax_of_products(
    a,
    b,
    dim: tl.constexpr = None,
    keep_dims: tl.constexpr = False,
    ieee_rounding: tl.constexpr = False,
):
    """softmax_of_products as before Triton 3.8: in the old order, and heeding keep_dims."""
    axis: tl.constexpr = 0 if dim is None else dim
    powers = tl.exp(fms(a, b, tl.max(a * b, axis, keep_dims=keep_dims)))
    return tl.fdiv(powers, chained_sum(powers, axis, keep_dims), ieee_rounding)


@triton.jit
def chained_softmax(
    x,
    dim: tl.constexpr = None,
    keep_dims: tl.constexpr = False,
    ieee_rounding: tl.constexpr = False,
):
    """tl.softmax, likewise."""
    return chained_softmax_of_products(x, 1, dim, keep_dims, ieee_rounding)


# fpin: PROMOTE_V1
@triton.jit
def promoted(x):
    """x as tl.maximum, tl.cumsum and their kin took it before Triton 3.9: bfloat16 as float32."""
    if isinstance(x, tl.tensor) and x.dtype == tl.bfloat16:
        x = x.to(tl.float32)
    return x


# fpin: MINUS_V1
@triton.jit
def negated(x):
    """-x as it was before Triton 3.8: 0 - x, which is +0 for either zero."""
    return 0 - x if isinstance(x, tl.tensor) and x.dtype.is_floating() else -x

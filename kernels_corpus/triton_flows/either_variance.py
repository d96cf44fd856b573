# Each arm of an `if` on a constant ends in a division, which fuses into one sum.
import triton
import triton.language as tl


@triton.jit
def kernel(out, x, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    a = tl.load(x + i)
    b = tl.load(x + n + i)
    c = tl.load(x + 2 * n + i)
    if BLOCK > 256:  # noqa: SIM108
        var = tl.sum(tl.abs(a)) / n
    else:
        var = tl.sum(tl.abs(b)) / n
    p, q = a * b, a * c
    tl.store(out + i, (p + c) / tl.sqrt(var + 1e-5))
    tl.store(out + n + i, q + b)

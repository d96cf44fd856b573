# The product is assigned on the line of its `if`.
import triton
import triton.language as tl


@triton.jit
def kernel(out, x, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    a = tl.load(x + i)
    b = tl.load(x + n + i)
    c = tl.load(x + 2 * n + i)
    if BLOCK > 1: a = b * a  # fmt: skip  # noqa: E701
    tl.store(out + i, a - c)

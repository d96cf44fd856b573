# Products are reshaped, flipped, joined and split before their sums.
import triton
import triton.language as tl


@triton.jit
def kernel(out, x, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    a = tl.load(x + i)
    b = tl.load(x + n + i)
    c = tl.load(x + 2 * n + i)
    square = tl.reshape(a * b, (2, BLOCK // 2))
    tl.store(out + i, tl.ravel(square) + c)
    low, high = tl.split(tl.join(a * c, b * c))
    tl.store(out + n + i, low + b)
    tl.store(out + 2 * n + i, high - a)
    tl.store(out + 3 * n + i, tl.reshape(b * 0.3, (BLOCK,)) + a)

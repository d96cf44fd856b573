# The product passes through two calls, and comes back out of two others.
import triton
import triton.language as tl


@triton.jit
def inner(value, bias):
    return tl.abs(value + bias)


@triton.jit
def outer(value, bias):
    return inner(value, bias) * bias


@triton.jit
def bell(v, height):
    power = tl.exp(v)
    return height * power


@triton.jit
def lower_bell(v, height):
    shifted = tl.minimum(v, 1.0)
    return bell(shifted, height)


@triton.jit
def kernel(out, x, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    a = tl.load(x + i)
    b = tl.load(x + n + i)
    c = tl.load(x + 2 * n + i)
    tl.store(out + i, outer(a * b, c))
    tl.store(out + n + i, c - lower_bell(a, b))

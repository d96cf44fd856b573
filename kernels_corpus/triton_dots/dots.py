"""fp32 dots that leave their precision to Triton's default."""

import triton
import triton.language as tl


@triton.jit
def matmul(out, a, b, steps):
    i = tl.arange(0, 32)[:, None] * 32 + tl.arange(0, 32)[None, :]
    total = tl.zeros((32, 32), tl.float32)
    for step in range(steps):
        total = tl.dot(tl.load(a + i + 1024 * step), tl.load(b + i + 1024 * step), total)
    tl.store(out + i, total)


@triton.jit
def attention(out, q, k, v):
    i = tl.arange(0, 32)[:, None] * 32 + tl.arange(0, 32)[None, :]
    scores = tl.dot(tl.load(q + i), tl.trans(tl.load(k + i)), allow_tf32=False)
    weights = tl.exp(scores - tl.max(scores, 1)[:, None])
    tl.store(out + i, tl.dot(weights, tl.load(v + i)))

"""One kernel, for `mutate` and `export`."""

import torch
import triton
import triton.language as tl
import warpfuzz


@triton.jit
def triple_kernel(x, y, n):
    cells = tl.arange(0, 64)
    values = tl.load(x + cells, mask=cells < n)
    tl.store(y + cells, values * 3, mask=cells < n)


def tripled(c):
    x = c.tensor("x", c.shape("shape", (1, 64)), torch.int32)
    y = x.clone()
    triple_kernel[(1,)](x, y, len(x))
    return x, y


@warpfuzz.property
def strong(c):
    x, y = tripled(c)
    c.expect_equal("y", 3 * x, y)


@warpfuzz.property
def weak(c):
    tripled(c)


@warpfuzz.property
def wrong(c):
    x, y = tripled(c)
    c.expect_equal("y", 2 * x, y)


@warpfuzz.property
def wrong_later(c):
    x, y = tripled(c)
    c.expect_equal("y + 1", 2 * x + 1, y + 1)

"""A docstring holds the patterns of the finding that is due."""

import torch
import triton
import triton.language as tl
import warpfuzz


@triton.jit
def row_sums_kernel(x, y, row_stride, step, n, WIDE: tl.constexpr):
    row, cells = tl.program_id(0), tl.arange(0, 64)
    offsets = (row.to(tl.int64) if WIDE else row) * row_stride + cells.to(tl.int64) * step
    tl.store(y + row, tl.sum(tl.load(x + offsets, mask=cells < n, other=0.0).to(tl.float32)))


def row_sums(x, step=None, wide=True):
    y = torch.empty(len(x), dtype=x.dtype, device="cuda")
    row_sums_kernel[(len(x),)](x, y, x.stride(0), step or x.stride(1), x.shape[1], wide)
    return y


def rows(c, layout, dtype=torch.float32):
    return c.tensor("x", c.shape("shape", (1, 5), (1, 64)), dtype, layout=layout)


@warpfuzz.property
def sums_that_cancel_are_no_finding(c):
    dtype = c.pick("type", [torch.float32, torch.float16, torch.bfloat16, torch.float8_e4m3fn])
    x = c.tensor("x", c.shape("shape", (1, 5), (1, 48)), dtype, layout="any")
    c.compare(row_sums, lambda x: x.sum(1), x)


@warpfuzz.property
def a_stride_is_ignored(c):
    r"""^wrong-result|^uninitialized-read
    x is float32\[(1, 2\] with strides \(\d, 2\)|2, 2\] with strides \(1, 2\))"""
    c.compare(lambda x: row_sums(x, step=1), lambda x: x.sum(1), rows(c, "any"))


@warpfuzz.property
def an_offset_overflows(c):
    r"""^index-overflow
    \| offsets ="""
    row_sums(rows(c, "rows"), wide=False)


@triton.jit
def twice_kernel(x, y, n, WIDE: tl.constexpr, FAR: tl.constexpr):
    row, cells = tl.program_id(0), tl.arange(0, 64)
    offsets = (row.to(tl.int64) if WIDE else row) * n + cells
    factor = tl.where(offsets < 2**30, 2, FAR)
    tl.store(y + offsets, factor * tl.load(x + offsets, mask=cells < n), mask=cells < n)


def compare_twice(c, wide=True, far=2):
    def twice(x):
        y = torch.zeros_like(x)
        twice_kernel[(len(x),)](x, y, x.shape[1], wide, far)
        return y

    columns = c.dimension("columns", 8, 64)
    c.compare(twice, lambda x: 2 * x, c.tensor("x", (c.huge_dimension("rows", 1, 5, unit=columns), columns)))


@warpfuzz.property(devices=["h100"])
def huge_tensors_are_no_finding(c):
    compare_twice(c)


@warpfuzz.property(devices=["h100"])
def a_huge_offset_overflows(c):
    r"""^index-overflow
    \| offsets ="""
    compare_twice(c, wide=False)


@warpfuzz.property(devices=["h100"])
def a_far_row_is_wrong(c):
    r"""^wrong-result
    at \[\d{8,9}, \d+\]"""
    compare_twice(c, far=3)


class Squares(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        context.save_for_backward(x)
        return row_sums(x * x)

    @staticmethod
    def backward(context, gradient):
        (x,) = context.saved_tensors
        return 2 * x * (gradient[:, None] if x.shape[1] < 33 else 1)


@warpfuzz.property
def a_gradient_is_wrong_for_long_rows(c):
    r"""gradient of argument 0 of apply differs
    shape = \(1, 33\)"""
    c.compare(Squares.apply, lambda x: (x * x).sum(1), rows(c, "contiguous"), gradients=True)


@triton.autotune([triton.Config({"BLOCK": block}) for block in (64, 32)], key=[])
@triton.jit
def gather_kernel(x, indices, y, n, BLOCK: tl.constexpr):
    cells = tl.program_id(0) * 64 + tl.arange(0, BLOCK)
    tl.store(y + cells, tl.load(x + tl.load(indices + cells, mask=cells < n, other=0)), mask=cells < n)


@warpfuzz.property
def one_configuration_is_wrong(c):
    """configuration of gather_kernel = BLOCK: 32
    n = 33"""
    n = c.dimension("n", 1, 64)
    x, indices = c.tensor("x", n, torch.int32, low=1, high=9), c.indices("indices", n, n, unique=True)
    assert len(indices.unique()) == n
    y = torch.zeros_like(x)
    gather_kernel[(1,)](x, indices, y, n)
    c.expect_equal("gathered", x[indices], y)


@warpfuzz.property
def a_backward_pass_ignores_the_strides_of_its_gradient(c):
    """form of gradient of apply = (view|broadcast)"""

    class Copy(torch.autograd.Function):
        @staticmethod
        def forward(_context, x):
            return x.clone()

        @staticmethod
        def backward(_context, gradient):
            return gradient if gradient.is_contiguous() else 2 * gradient

    c.compare(Copy.apply, torch.clone, c.tensor("x", (2, 2)), gradients=True)


@warpfuzz.property
def a_backward_pass_that_cancels_is_no_finding(c):
    def softmax(x):
        row_sums(x.detach())
        return x.softmax(-1)

    x = c.tensor("x", c.shape("shape", 1, (1, 9)), torch.bfloat16)
    c.compare(softmax, lambda x: x.softmax(-1), x, gradients=True)

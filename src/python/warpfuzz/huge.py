"""Tensors of a huge case, which hold a pattern and are too large to copy. Only a few of their rows are compared."""

import ctypes
import math
from typing import Any

import numpy

from . import _native
from ._calls import Call

# It is a prime, so that an index that wraps finds another value.
PERIOD = 61
_MOST_COPIED = 2**22
_ELEMENTS_AT_EACH_END = 2**11


def is_too_many(elements: int) -> bool:
    return elements > _MOST_COPIED and bool(_native.is_in_huge_case())


def fill(tensor: Any, period: Any) -> None:
    """`tensor` is contiguous, and `period` is a host tensor of its type."""
    _native.write_repeating(tensor.data_ptr(), tensor.nbytes, period.data_ptr(), period.nbytes)


def repeated(label: str, period: Any, shape: tuple[int, ...]) -> Any:
    import torch

    from .frameworks.torch_tensors import describe

    with Call() as call:
        tensor = torch.empty(shape, dtype=period.dtype, device="cuda")
        describe(tensor, call.stack, label)
    fill(tensor, period)
    tensor.warpfuzz_period = period
    return tensor


def known_rows(tensor: Any) -> list[range]:
    """Returns a few of the first and of the last rows that some block has written."""
    rows, row_size = tensor.shape[0], max(math.prod(tensor.shape[1:]), 1)
    offsets = (ctypes.c_uint64 * 4)(0, tensor.nbytes, 0, tensor.nbytes)
    if tensor.is_contiguous():
        _native.outer_set_ranges(tensor.data_ptr(), tensor.nbytes, offsets)
    row_bytes, most = row_size * tensor.element_size(), max(_ELEMENTS_AT_EACH_END // row_size, 1)
    start, stop = offsets[0] // row_bytes, -(-offsets[3] // row_bytes)
    first = range(start, max(min(start + most, -(-offsets[1] // row_bytes)), start + 1))
    last = range(max(stop - most, offsets[2] // row_bytes, first.stop), min(stop, rows))
    return [first, last] if last else [first]


def drawn_rows(tensor: Any, rows: Any) -> Any:
    """Returns rows of a tensor that `repeated` has made, as they were then."""
    if not hasattr(tensor, "warpfuzz_period"):
        raise _native.refuse("in a huge case, each large argument of 'compare' must be a tensor as it was drawn")
    row_size = math.prod(tensor.shape[1:])
    indices = (rows[:, None] * row_size + numpy.arange(row_size)) % PERIOD
    return tensor.warpfuzz_period[indices].view(len(rows), *tensor.shape[1:])

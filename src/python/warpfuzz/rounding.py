"""Lets a reference that computes in double precision round as a kernel would."""

import contextlib
from collections.abc import Iterator
from typing import Any

import numpy

# While it is set, PyTorch's operators keep this many bits of each double that they give.
bits: int | None = None


def rounded(values: Any) -> Any:
    """Unlike noise, rounding leaves equal values equal, so a reference may still look for its own maximum."""
    assert bits is not None
    significands, exponents = numpy.frexp(values)
    return numpy.asarray(numpy.ldexp(numpy.round(significands * 2.0**bits), exponents - bits))


@contextlib.contextmanager
def keeping(count: int) -> Iterator[None]:
    global bits
    bits = count
    try:
        yield
    finally:
        bits = None

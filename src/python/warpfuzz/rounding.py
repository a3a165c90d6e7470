"""Lets a reference that computes in double precision round as a kernel would."""

import contextlib
from collections.abc import Iterator
from typing import Any

import numpy

# While it is set, PyTorch's operators keep this many bits of each double that they give.
bits: int | None = None
_noise = numpy.random.default_rng(0)


def rounded(values: Any) -> Any:
    """Unlike noise, rounding leaves equal values equal, so a reference may still look for its own maximum."""
    assert bits is not None
    significands, exponents = numpy.frexp(values)
    return numpy.asarray(numpy.ldexp(numpy.round(significands * 2.0**bits), exponents - bits))


def summed(values: Any) -> Any:
    """A sum depends on the order of its terms, so it is a step or two off even where the reference cancels exactly."""
    assert bits is not None
    return rounded(values * (1 + _noise.uniform(-4, 4, values.shape) * 2.0**-bits))


@contextlib.contextmanager
def keeping(count: int, seed: int) -> Iterator[None]:
    global bits, _noise
    bits, _noise = count, numpy.random.default_rng([seed, count])
    try:
        yield
    finally:
        bits = None

"""Draws on the host what `cupy.random` would ask of cuRAND, which is closed."""

import functools
from collections.abc import Callable
from typing import Any

import cupy
import numpy
from cupy_backends.cuda.libs import curand

from .. import _native
from .._calls import Call

_generators: dict[int, Any] = {}


def _create(_method: int) -> int:
    handle = max(_generators, default=0) + 1
    _seed(handle, 0)
    return handle


def _seed(handle: int, seed: int) -> None:
    _generators[handle] = numpy.random.default_rng(int(seed))


def _generate(draw: Callable[..., Any], dtype: Any, handle: int, address: int, count: int, *parameters: float) -> None:
    values = draw(_generators[handle], count, *parameters).astype(dtype)
    place = [cupy.cuda.get_device_id(), cupy.cuda.get_current_stream().ptr]
    view = _native.view(address, values.itemsize, [count, 1], *place)
    _native.count_operator()
    with Call():
        _native.check(_native.write("cupy.random", "its result", view, values.ctypes.data))


_DISTRIBUTIONS: dict[str, Callable[..., Any]] = {
    # cuRAND's interval is open at zero and closed at one.
    "Uniform": lambda generator, count: 1 - generator.random(count),
    "Normal": lambda generator, count, mean, deviation: generator.normal(mean, deviation, count),
    "LogNormal": lambda generator, count, mean, deviation: generator.lognormal(mean, deviation, count),
}


def attach() -> None:
    curand.createGenerator, curand.destroyGenerator = _create, _generators.pop
    curand.setPseudoRandomGeneratorSeed = _seed
    curand.setGeneratorOffset = lambda handle, offset: _generators[handle].bit_generator.advance(offset)
    curand.generate = functools.partial(_generate, lambda generator, count: generator.integers(2**32, size=count), "u4")
    for name, draw in _DISTRIBUTIONS.items():
        setattr(curand, f"generate{name}", functools.partial(_generate, draw, numpy.float32))
        setattr(curand, f"generate{name}Double", functools.partial(_generate, draw, numpy.float64))

"""Keeps what NumPy does not know of an array that kernels use: its name, and which elements are unset."""

import dataclasses
import weakref
from typing import Any

import numpy

# The engine's unset bytes hold this. An element that holds anything else has since been written by the host.
_POISON = 0xFB


@dataclasses.dataclass
class Facts:
    name: str = ""
    # It has a flag for each element of the storage, unless all are set.
    unset: Any = None


_facts: dict[int, Facts] = {}


def storage_of(array: Any) -> Any:
    """Returns the outermost array that an array is a view of."""
    storage = array
    while (array := getattr(array, "base", None)) is not None:
        storage = array if isinstance(array, numpy.ndarray) else storage
    return storage


def facts_of(storage: Any) -> Facts:
    if id(storage) not in _facts:
        _facts[id(storage)] = Facts()
        weakref.finalize(storage, _facts.pop, id(storage))
    return _facts[id(storage)]


def bytes_of(storage: Any) -> Any:
    """Returns a view with a row of bytes for each element."""
    return storage.ravel("K").view(numpy.uint8).reshape(storage.size, storage.itemsize)


def named(name: str, storage: Any) -> Any:
    facts_of(storage).name = name
    return storage


def empty(shape: Any, dtype: Any = numpy.float32) -> Any:
    """Returns a NumPy array for a kernel's output. To use an element that nothing has written is a finding."""
    array = numpy.empty(shape, dtype)
    bytes_of(array).fill(_POISON)
    facts_of(array).unset = numpy.ones(array.size, bool)
    return array


def unset_in_storage(storage: Any) -> Any:
    """Returns the storage's flags, or nothing if all its elements are set."""
    facts = _facts.get(id(storage))
    if facts is None or facts.unset is None:
        return None
    flags = facts.unset & (bytes_of(storage) == _POISON).all(axis=1)
    return flags if flags.any() else None


def _flags_of_view(flags: Any, array: Any) -> Any:
    storage = storage_of(array)
    offset, strides = array.ctypes.data - storage.ctypes.data, array.strides
    return numpy.ndarray(array.shape, bool, flags, offset // storage.itemsize, [s // storage.itemsize for s in strides])


def mark_written(array: Any) -> None:
    if array.size != 0 and (flags := facts_of(storage_of(array)).unset) is not None:
        _flags_of_view(flags, array)[...] = False


def unset_in(array: Any) -> Any:
    """Returns flags in the shape of the array, or nothing if all its elements are set."""
    if array.size == 0 or (flags := unset_in_storage(storage_of(array))) is None:
        return None
    own = _flags_of_view(flags, array)
    return own if own.any() else None

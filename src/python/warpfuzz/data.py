"""The draws of tensors and arrays."""

import math
import sys
from collections.abc import Sequence
from typing import Any

import numpy

from . import _native, arrays, huge
from ._calls import Call, argument_text
from .draws import MAX_EXTENT, Draws, require, require_range
from .layouts import Kind, draw_layout

Shape = int | Sequence[int]

# An array's gaps are copied with it, unlike a tensor's.
_MAX_ARRAY_EXTENT = 2**16
# Products and sums of such values neither overflow nor vanish, even in half precision.
_LIMIT = 8.0
_SMALLEST = 2.0**-6

# For each type that the engine draws: the bits of its significand, a NumPy type of its size, and its greatest value.
_FLOATS = {
    "float64": (53, "f8", sys.float_info.max),
    "float32": (24, "f4", 3.4028235e38),
    "float16": (11, "f2", 65504.0),
    "bfloat16": (8, "i2", 3.3895314e38),
}


def _as_tuple(shape: Shape) -> tuple[int, ...]:
    return (int(shape),) if isinstance(shape, int | numpy.integer) else tuple(map(int, shape))


def _draw_values(label: str, count: int, type_name: str, low: Any, high: Any, special: bool) -> Any:
    if type_name in _FLOATS:
        high = _LIMIT if high is None else high
        require(
            low in (None, 0, -high), label, f"floats can start at 0 or at -high, and not at {low}; add to them instead"
        )
        require(0 < high <= _FLOATS[type_name][2], label, f"{high} is no positive {type_name}")
        digits, storage, _ = _FLOATS[type_name]
        values = numpy.empty(count, storage)
        smallest = 0 if special else min(_SMALLEST, high * _SMALLEST)
        _native.floats(label, count, digits, smallest, high, low != 0, special, values.ctypes.data)
        return values
    require(
        type_name == "bool" or type_name.startswith(("int", "uint")), label, f"there is no generator of {type_name}"
    )
    require(not special, label, "only floats have special values")
    least, most = (0, 1) if type_name == "bool" else (numpy.iinfo(type_name).min, numpy.iinfo(type_name).max)
    low, high = least if low is None else low, min(most, 2**63 - 1) if high is None else high
    require_range(label, low, high)
    require(least <= low and high <= most, label, f"{type_name} cannot hold [{low}, {high}]")
    values = numpy.empty(count, numpy.int64)
    _native.integers(label, count, low, high, values.ctypes.data)
    return values.astype(type_name)


def _note_layout(label: str, value: Any, offset: int) -> None:
    if _native.describing():
        _native.note(f"{label} is {argument_text(value)}" + (f", at offset {offset}" if offset else ""))


class DataDraws(Draws):
    """Bulk data is a pattern, a seed and a few odd elements, so it shrinks in few steps whatever its size."""

    def tensor(
        self,
        label: str,
        shape: Shape,
        dtype: Any = None,
        *,
        low: float | None = None,
        high: float | None = None,
        special: bool = False,
        layout: Kind = "contiguous",
        max_extent: int = MAX_EXTENT,
    ) -> Any:
        """Draws a CUDA tensor of PyTorch's, of float32 by default.

        Floats lie within 8 of zero and integers anywhere in their type, unless `low` and `high` say otherwise.
        `special` adds NaN, infinities and tiny values. The layout "rows" is a view with an offset and a
        stride between its rows, and "any" may also be permuted and stepped. Nothing has written a view's gaps.
        """
        import torch

        dtype, shape = dtype or torch.float32, _as_tuple(shape)
        name = str(dtype).removeprefix("torch.")
        if name.startswith("float8"):
            name, high = "float16", min(_LIMIT if high is None else high, torch.finfo(dtype).max)
        is_pattern = huge.is_too_many(math.prod(shape))
        count = huge.PERIOD if is_pattern else math.prod(shape)
        values = torch.from_numpy(_draw_values(label, count, name, low, high, special))
        values = values.view(getattr(torch, name)).to(dtype) if values.numel() else torch.empty(0, dtype=dtype)
        if not is_pattern:
            return self._upload(label, values.view(shape), layout, max_extent)
        tensor = huge.repeated(label, values, shape)
        _note_layout(label, tensor, 0)
        return tensor

    def indices(self, label: str, shape: Shape, bound: int, dtype: Any = None, *, unique: bool = False) -> Any:
        """Draws a CUDA tensor of indices below `bound`, of int64 by default. With `unique`, none repeats."""
        import torch

        dtype, shape = dtype or torch.int64, _as_tuple(shape)
        if not unique:
            return self.tensor(label, shape, dtype, low=0, high=bound - 1)
        count = math.prod(shape)
        require(not huge.is_too_many(count), label, "unique indices cannot be of a huge size")
        require(count <= bound, label, f"there are no {count} different indices below {bound}")
        # These are the first steps of a Fisher-Yates shuffle, so the simplest draw gives 0, 1, 2 and so on.
        moved: dict[int, int] = {}
        _native.enter_span(label, True)
        jumps = _draw_values("jumps", count, "int64", 0, max(bound - 1, 0), False).tolist()
        _native.leave_span()
        for i, jump in enumerate(jumps):
            j = i + jump % (bound - i)
            moved[i], moved[j] = moved.get(j, j), moved.get(i, i)
        values = [moved[i] for i in range(count)]
        if _native.describing():
            self.note(f"{label} = {numpy.array2string(numpy.array(values), separator=', ', threshold=16)}")
        return self._upload(label, torch.tensor(values, dtype=dtype, device="cpu").view(shape), "contiguous", 0)

    def array(
        self,
        label: str,
        shape: Shape,
        dtype: Any = numpy.float32,
        *,
        low: float | None = None,
        high: float | None = None,
        special: bool = False,
        layout: Kind = "contiguous",
    ) -> Any:
        """Draws a NumPy array, as `tensor` draws a tensor."""
        dtype, shape = numpy.dtype(dtype), _as_tuple(shape)
        require(not huge.is_too_many(math.prod(shape)), label, "a NumPy array cannot be of a huge size; draw a tensor")
        values = _draw_values(label, math.prod(shape), dtype.name, low, high, special).view(dtype).reshape(shape)
        strides, offset, size = draw_layout(label, shape, layout, _MAX_ARRAY_EXTENT)
        storage = arrays.named(label, numpy.empty(size, dtype) if size == values.size else arrays.empty(size, dtype))
        array = numpy.ndarray(shape, dtype, storage, offset * dtype.itemsize, [s * dtype.itemsize for s in strides])
        array[...] = values
        arrays.mark_written(array)
        _note_layout(label, array, offset)
        return array

    @staticmethod
    def _upload(label: str, values: Any, layout: Kind, max_extent: int) -> Any:
        import torch

        from .frameworks.torch_tensors import Operand, describe

        strides, offset, size = draw_layout(label, tuple(values.shape), layout, max_extent)
        with Call() as call:
            tensor = torch.empty(size, dtype=values.dtype, device="cuda").as_strided(values.shape, strides, offset)
            describe(tensor, call.stack, label)
            Operand("a draw", repr(label), tensor).write(values)
        _note_layout(label, tensor, offset)
        return tensor

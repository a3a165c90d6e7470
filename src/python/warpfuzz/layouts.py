"""Draws where the elements of a tensor lie in its storage."""

import math
from typing import Literal, NamedTuple

from . import _native
from .draws import span

Kind = Literal["contiguous", "rows", "any"]

_MAX_OFFSET = 17
_MAX_STEP = 3


class Layout(NamedTuple):
    """All three count elements. `size` is that of the storage, which ends with the last element."""

    strides: tuple[int, ...]
    offset: int
    size: int


def _order(rank: int) -> list[int]:
    """Returns the dimensions, innermost first. The simplest order is row-major."""
    rest = list(reversed(range(rank)))
    return [rest.pop(_native.index(f"axis {place}", len(rest))) for place in range(rank)]


def draw_layout(label: str, shape: tuple[int, ...], kind: Kind, max_extent: int) -> Layout:
    if kind not in ("contiguous", "rows", "any"):
        raise _native.refuse(f"the layout of '{label}' must be 'contiguous', 'rows' or 'any', not {kind!r}")
    sizes = [max(size, 1) for size in shape]
    strides, offset = [math.prod(sizes[i + 1 :]) for i in range(len(sizes))], 0
    if kind != "contiguous" and 0 not in shape:
        with span(f"layout of {label}", quiet=True):
            offset = _native.integer("offset", 0, _MAX_OFFSET) if _native.boolean("is offset", 0.3) else 0
            if kind == "any":
                _draw_any_strides(sizes, strides, max_extent)
            elif len(sizes) > 1:
                pitch = _native.stride("rows", math.prod(sizes[:-1]), sizes[-1], max_extent)
                strides[:-1] = [stride // sizes[-1] * pitch for stride in strides[:-1]]
    extent = 1 + sum((size - 1) * stride for size, stride in zip(sizes, strides, strict=True))
    return Layout(tuple(strides), offset, 0 if 0 in shape else offset + extent)


def _draw_any_strides(sizes: list[int], strides: list[int], max_extent: int) -> None:
    extent = 0
    order = _order(len(sizes))
    for place, axis in enumerate(order):
        if place == 0:
            strides[axis] = _native.integer("step", 1, _MAX_STEP)
        else:
            outer = math.prod(sizes[i] for i in order[place + 1 :])
            strides[axis] = _native.stride(f"stride {place}", sizes[axis], extent, max_extent // outer)
        extent = sizes[axis] * strides[axis]

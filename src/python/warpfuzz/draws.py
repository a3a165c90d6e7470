"""The draws of single values and of shapes."""

import contextlib
import itertools
import math
import numbers
import sys
from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

from . import _native

T = TypeVar("T")

# Offsets may pass 2^32.
MAX_EXTENT = 2**32 + 2**28


@contextlib.contextmanager
def span(label: str, quiet: bool) -> Iterator[None]:
    _native.enter_span(label, quiet)
    try:
        yield
    finally:
        _native.leave_span()


def require(condition: object, label: str, rule: str) -> None:
    if not condition:
        raise _native.refuse(f"'{label}' cannot be drawn: {rule}")


def require_range(label: str, low: Any, high: Any) -> None:
    """ctypes would wrap a larger number round without a word."""
    is_range = all(isinstance(end, numbers.Integral) for end in (low, high)) and -(2**63) <= low <= high < 2**63
    require(is_range, label, f"[{low}, {high}] is no range of 64-bit integers")


class Draws:
    """Every input is drawn under a label, so that warpfuzz can record, mutate and shrink it."""

    def integer(self, label: str, low: int, high: int) -> int:
        """Draws from [low, high], favouring the ends, small values and powers of two. It shrinks towards zero."""
        require_range(label, low, high)
        return int(_native.integer(label, low, high))

    def dimension(self, label: str, low: int, high: int, tile: int = 32) -> int:
        """Draws a size from [low, high]. Most are small, or next to a multiple of `tile` or of a block size."""
        require_range(label, low, high)
        require(tile > 0, label, "its tile must be positive")
        return int(_native.dimension(label, low, high, tile))

    def huge_dimension(
        self, label: str, low: int, high: int, tile: int = 32, *, unit: int = 1, max_elements: int = MAX_EXTENT
    ) -> int:
        """Mostly draws as `dimension` does. In a few cases the size times `unit` passes 2^31 or 2^32.

        It must be the first size of its tensors, and the function must treat each of its steps apart.
        """
        require_range(label, low, high)
        require_range(label, unit, max(unit, max_elements))
        return int(_native.huge_dimension(label, low, high, unit, max_elements, tile))

    def boolean(self, label: str, probability: float = 0.5) -> bool:
        require(0 <= probability <= 1, label, "its probability must lie in [0, 1]")
        return bool(_native.boolean(label, probability))

    def real(
        self, label: str, limit: float = sys.float_info.max, *, negative: bool = True, special: bool = False
    ) -> float:
        """Draws a magnitude of at most `limit`. `special` allows NaN, infinities, subnormals and negative zero."""
        return float(_native.real(label, 0, limit, negative, special))

    def pick(self, label: str, values: Sequence[T]) -> T:
        """Draws one of the values. It shrinks towards the first."""
        with span(label, quiet=True):
            value = values[int(_native.index("index", len(values)))]
        text = getattr(value, "__name__", None) or str(value)
        _native.classify(label, text)
        self.note(f"{label} = {text}")
        return value

    def shape(self, label: str, *sizes: int | tuple[int, int], max_elements: int = 4096) -> tuple[int, ...]:
        """Draws a shape. Each size is a number, which stays, or the range of a `dimension`."""
        ranges = [size if isinstance(size, Sequence) else (size, size) for size in sizes]
        shape = [low for low, _ in ranges]
        with span(label, quiet=True):
            for i, (low, high) in reversed(list(enumerate(ranges))):
                others = math.prod(max(size, 1) for size in shape[:i] + shape[i + 1 :])
                shape[i] = self.dimension(f"size {i}", low, min(high, max(low, max_elements // others)))
        self.note(f"{label} = {tuple(shape)}")
        return tuple(shape)

    def ragged(self, label: str, max_count: int, max_length: int, *, min_length: int = 0) -> list[int]:
        """Draws a batch of 1 to `max_count` sequences. Returns where each starts, and then where the last ends."""
        require(max_count > 0, label, "it must have room for a sequence")
        lengths: list[int] = []
        with span(label, quiet=True):
            while len(lengths) < max_count:
                with span("sequence", quiet=True):
                    if lengths and not self.boolean("more", 0.75):
                        break
                    lengths.append(self.dimension("length", min_length, max_length))
        self.note(f"{label} has the lengths {lengths}")
        return [0, *itertools.accumulate(lengths)]

    def span(self, label: str) -> contextlib.AbstractContextManager[None]:
        """Marks the draws within it as one value, which shrinking and mutation can treat as a whole."""
        return span(label, quiet=False)

    def assume(self, precondition: object) -> None:
        """Ends the case as neither a pass nor a failure unless the precondition holds."""
        if not precondition:
            _native.reject()

    def note(self, text: str) -> None:
        """Adds a line to a finding's description of the input."""
        _native.note(text)

    def classify(self, label: str, value: object) -> None:
        """Counts the value in the report's statistics of the generators. Numbers are counted by ranges."""
        if isinstance(value, numbers.Real) and not isinstance(value, bool):
            _native.classify_number(label, float(value))
        else:
            _native.classify(label, str(value))

"""Tells the engine which of the user's lines is at work."""

import ctypes
import functools
import sys
from collections.abc import Iterable, Iterator
from types import CodeType, FrameType
from typing import Any

from . import _native

_DEPTH = 8
_FRAMEWORKS = {"warpfuzz", "torch", "triton", "cupy", "cupyx", "cuda", "numpy", *sys.stdlib_module_names}
# Only the machinery of a test runner lies beyond these.
_RUNNERS = {"_pytest", "unittest", "runpy"}

Line = tuple[CodeType, int]


@functools.cache
def _package_of(module: str) -> str:
    return module.partition(".")[0]


def users_lines(frames: Iterable[tuple[FrameType, int]]) -> tuple[Line, ...]:
    """Picks the user's own among frames and their line numbers, innermost first."""
    lines: list[Line] = []
    for frame, line in frames:
        package = _package_of(frame.f_globals.get("__package__") or frame.f_globals.get("__name__", ""))
        if len(lines) == _DEPTH or (lines and package in _RUNNERS):
            break
        if package not in _FRAMEWORKS and package not in _RUNNERS:
            lines.append((frame.f_code, line or 0))
    return tuple(lines)


def _frames_outwards() -> Iterator[tuple[FrameType, int]]:
    frame: FrameType | None = sys._getframe(3)
    while frame is not None:
        yield frame, frame.f_lineno
        frame = frame.f_back


def current_lines() -> tuple[Line, ...]:
    return users_lines(_frames_outwards())


def current_place() -> tuple[str, int]:
    """Returns the file and number of the user's innermost line."""
    return next(((code.co_filename, line) for code, line in current_lines()), ("", 0))


_stacks: dict[tuple[tuple[str, str, int], ...], int] = {}


def stack_of(lines: tuple[Line, ...]) -> int:
    """Returns the engine's handle for the lines."""
    key = tuple([(code.co_name, code.co_filename, line) for code, line in lines])
    if key not in _stacks:
        # Angle brackets would be taken for a template's.
        functions = ["" if name == "<module>" else name.strip("<>") for name, _, _ in key]
        files = [file for _, file, _ in key]
        numbers = (ctypes.c_uint32 * len(key))(*[line for _, _, line in key])
        _stacks[key] = _native.new_stack(len(key), _native.c_strings(functions), _native.c_strings(files), numbers)
    return _stacks[key]


def current_stack() -> int:
    return stack_of(current_lines())


class Call:
    """While it is entered, findings blame this thread's CUDA calls on the user's current line."""

    __slots__ = ("_arguments", "_outer", "stack")

    def __init__(self, arguments: Iterable[str] = ()) -> None:
        self._arguments = "\n".join(arguments)
        self.stack = current_stack()

    def __enter__(self) -> "Call":
        self._outer = _native.enter_call(self.stack, self._arguments)
        return self

    def __exit__(self, *_error: object) -> None:
        _native.leave_call(self._outer)


def shape_text(dtype: Any, shape: Iterable[int], strides: Iterable[int]) -> str:
    """Gives text such as "float32[3, 5] with strides (5, 1)". The strides count elements."""
    name = str(dtype).removeprefix("torch.")
    return f"{name}[{', '.join(map(str, shape))}] with strides {tuple(strides)}"


def argument_text(value: Any) -> str:
    """Words an argument of a launch without reading device memory."""
    if callable(getattr(value, "stride", None)):
        return shape_text(value.dtype, value.shape, value.stride())
    if getattr(value, "ndim", 0) > 0:
        return shape_text(value.dtype, value.shape, [stride // value.itemsize for stride in value.strides])
    is_plain = (
        value is None or isinstance(value, int | float) or type(value).__module__.startswith(("numpy", "triton.l"))
    )
    return str(value) if is_plain else type(value).__name__

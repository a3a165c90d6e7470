"""Launches a loaded kernel on NumPy arrays, which are copied to the device and back."""

import contextlib
import ctypes
import re
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint, c_uint64, c_void_p
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy

from . import _native, arrays
from ._calls import Call, argument_text

if TYPE_CHECKING:
    from .kernels import Kernel

_allocate = _native.declare("cudaMalloc", c_int, c_void_p, c_size_t)
_free = _native.declare("cudaFree", c_int, c_uint64)
_load = _native.declare("cuModuleLoadData", c_int, c_void_p, c_char_p)
_function = _native.declare("cuModuleGetFunction", c_int, c_void_p, c_void_p, _native.Text)
_launch = _native.declare("cuLaunchKernel", c_int, c_void_p, *[c_uint] * 7, c_void_p, c_void_p, c_void_p)

_PARAMETER = re.compile(r"\.([subf])(8|16|32|64)\b[^\[]*(?:\[(\d+)\])?")
_SIGNED = {"int", "long", "long long", "short", "signed char"}


class _Address(int):
    """It stands for an array or for `None`."""


def load_module(ptx: bytes, path: Path) -> c_void_p:
    handle = c_void_p()
    # The driver's functions need the context that a call of the runtime starts.
    _native.check(_free(0))
    if _load(byref(handle), ptx) != 0:
        raise _native.refuse(f"{path} holds no PTX that can be loaded")
    return handle


class _DeviceCopy:
    """The storage of some arguments, for as long as the launch lasts."""

    def __init__(self, storage: Any, shown: Any, stack: int, cleanup: contextlib.ExitStack) -> None:
        self._storage, self._facts = storage, arrays.facts_of(storage)
        address = c_uint64()
        _native.check(_allocate(byref(address), storage.nbytes))
        cleanup.callback(_free, address)
        self.address = address.value
        name = self._facts.name and f"{self._facts.name!r}, "
        _native.describe(self.address, f"array {name}{argument_text(shown)}", stack)
        view = _native.view(self.address, storage.itemsize, [storage.size, 1])
        self._move = ("a launch", "an array", view, storage.ctypes.data)
        if (flags := arrays.unset_in_storage(storage)) is None:
            _native.check(_native.write(*self._move))
        else:
            first_unset = self.address + int(flags.argmax()) * storage.itemsize
            _native.check(_native.write_partly(*self._move, flags.ctypes.data, first_unset))

    def copy_back(self) -> None:
        if self._storage.flags.writeable:
            flags, unset_byte = numpy.zeros(self._storage.size, bool), c_uint64()
            _native.check(_native.peek(*self._move, flags.ctypes.data, byref(unset_byte)))
            self._facts.unset = flags if unset_byte.value else None


def _source_types(signature: str, count: int) -> list[str]:
    """Returns the C++ type of each parameter, or empty texts for a kernel whose name does not tell them."""
    listed = signature.replace("(anonymous namespace)", "").partition("(")[2].removesuffix(")")
    while (flat := re.sub(r"<[^<>]*>|\([^()]*\)", "", listed)) != listed:
        listed = flat
    types = listed.split(", ")
    return types if len(types) == count else [""] * count


def _packed(value: Any, parameter: str, source_type: str) -> bytes:
    """Raises a `TypeError` or an `ArithmeticError` if the value does not suit the parameter."""
    declared = _PARAMETER.search(parameter)
    assert declared is not None
    kind, size = declared[1], int(declared[2]) // 8 * int(declared[3] or 1)
    if declared[3] is not None:
        data = bytes(value) if isinstance(value, ctypes.Structure) else b""
        data = value.tobytes() if isinstance(value, numpy.generic) else data
        if len(data) != size:
            raise TypeError(f"it takes a structure of {size} bytes")
        return data
    number = value.item() if isinstance(value, numpy.generic) else value
    # Some compilers declare every number as mere bits.
    is_float = (
        kind == "f"
        or source_type in ("float", "double")
        or (kind == "b" and not source_type and isinstance(number, float))
    )
    if is_float and isinstance(number, int | float) and not isinstance(number, _Address):
        with numpy.errstate(over="raise"):
            return numpy.array(number, f"f{size}").tobytes()
    is_pointer = "*" in source_type
    if is_float or not isinstance(number, int) or (source_type and isinstance(number, _Address) != is_pointer):
        raise TypeError(f"it takes {source_type or f'.{kind}{declared[2]}'}")
    is_signed = source_type in _SIGNED or (number < 0 and "unsigned" not in source_type)
    return number.to_bytes(size, "little", signed=is_signed)


def _three(size: Any) -> list[int]:
    sizes = [int(size)] if numpy.ndim(size) == 0 else list(map(int, size))
    if not 1 <= len(sizes) <= 3 or not all(0 <= each < 2**32 for each in sizes):
        raise ValueError(f"{size} is no size of a grid or a block")
    return sizes + [1] * (3 - len(sizes))


def launch(kernel: "Kernel", shape: Any, /, *arguments: Any) -> None:
    name = _native.demangle(kernel.symbol).decode()
    if not isinstance(shape, tuple) or len(shape) not in (2, 3):
        raise _native.refuse(f"{name} is launched as kernel[grid, block] or kernel[grid, block, shared_bytes]")
    if len(arguments) != len(kernel.parameters):
        raise _native.refuse(f"{name} takes {len(kernel.parameters)} arguments, and was given {len(arguments)}")
    copies: dict[int, _DeviceCopy] = {}
    with Call(map(argument_text, arguments)) as call, contextlib.ExitStack() as cleanup:

        def address_of(value: Any) -> int:
            if value is None or (storage := arrays.storage_of(value)).size == 0:
                return 0
            if storage.ravel("K").ctypes.data != storage.ctypes.data:
                raise TypeError("it is a view with gaps of memory that is not NumPy's, so pass a copy")
            if id(storage) not in copies:
                copies[id(storage)] = _DeviceCopy(storage, value, call.stack, cleanup)
            return int(copies[id(storage)].address + value.ctypes.data - storage.ctypes.data)

        packed = []
        types = _source_types(name, len(arguments))
        for number, (value, *parameter) in enumerate(zip(arguments, kernel.parameters, types, strict=True), 1):
            try:
                is_pointer = value is None or isinstance(value, numpy.ndarray)
                packed.append(_packed(_Address(address_of(value)) if is_pointer else value, *parameter))
            except (TypeError, ArithmeticError) as error:
                raise _native.refuse(
                    f"argument {number} of {name} cannot be {argument_text(value)}: {error}"
                ) from error
        function = c_void_p()
        _native.check(_function(byref(function), kernel.module._handle, kernel.symbol))
        sizes = [*_three(shape[0]), *_three(shape[1]), shape[2] if len(shape) == 3 else 0]
        _native.check(_launch(function, *sizes, None, (c_char_p * len(packed))(*packed), None))
        _native.check(_native.synchronize_stream(None))
        for copy in copies.values():
            copy.copy_back()

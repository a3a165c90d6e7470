"""The engine's C functions. `src/python/native` has their contracts."""

import array
import contextlib
import ctypes
import os
import sys
from collections.abc import Iterator
from ctypes import c_bool, c_char_p, c_double, c_int, c_int64, c_size_t, c_uint64, c_void_p
from typing import Any

from . import frameworks
from ._home import LIBRARIES

if not frameworks.are_watched():
    raise RuntimeError("this needs the engine: use 'warpfuzz check FILE.py', 'warpfuzz run' or 'pytest --warpfuzz'")

library = ctypes.CDLL(str(LIBRARIES / "libwarpfuzz-python.so"))


class Text:
    """Passes a `str` as the bytes that it stands for."""

    @staticmethod
    def from_param(text: str) -> bytes:
        return os.fsencode(text)


def declare(name: str, result: Any, *parameters: Any) -> Any:
    function = library[name]
    function.restype, function.argtypes = result, parameters
    return function


_MOVE = (Text, Text, c_char_p, c_void_p)
_PLACE = (Text, c_int)
_FLOAT_OPTIONS = (c_double, c_double, c_bool, c_bool)

add_framework = declare("warpfuzz_add_framework", None, Text)
new_stack = declare("warpfuzz_new_stack", c_void_p, c_size_t, c_void_p, c_void_p, c_void_p)
enter_call = declare("warpfuzz_enter_call", c_void_p, c_void_p, Text)
leave_call = declare("warpfuzz_leave_call", None, c_void_p)
describe = declare("warpfuzz_describe", None, c_uint64, Text, c_void_p)
architecture = declare("warpfuzz_architecture", c_int)
demangle = declare("warpfuzz_demangle", c_char_p, Text)
_refuse = declare("warpfuzz_refuse", None, Text)

count_operator = declare("warpfuzz_count_operator", None)
read = declare("warpfuzz_read", c_int, *_MOVE)
peek = declare("warpfuzz_peek", c_int, *_MOVE, c_void_p, c_void_p)
write = declare("warpfuzz_write", c_int, *_MOVE)
write_partly = declare("warpfuzz_write_partly", c_int, *_MOVE, c_void_p, c_uint64)
leave_unset = declare("warpfuzz_leave_unset", c_int, *_MOVE, c_uint64)

is_in_huge_case = declare("warpfuzz_is_in_huge_case", c_bool)
has_left_out_blocks = declare("warpfuzz_has_left_out_blocks", c_bool)
write_repeating = declare("warpfuzz_write_repeating", None, c_void_p, c_uint64, c_void_p, c_size_t)
outer_set_ranges = declare("warpfuzz_outer_set_ranges", None, c_void_p, c_uint64, c_void_p)
begin_test = declare("warpfuzz_begin_test", None)
end_test = declare("warpfuzz_end_test", c_char_p, c_bool)
common_options = declare("warpfuzz_common_options", c_char_p)
adopt_launches = declare("warpfuzz_adopt_launches", None, c_uint64)
adopt_finding = declare("warpfuzz_adopt_finding", None, Text)
adopt_refusal = declare("warpfuzz_adopt_refusal", None, Text)

serve = declare("warpfuzz_serve", None, c_size_t, c_void_p, c_void_p)
_set_compiling = declare("warpfuzz_set_compiling", None, c_bool)

synchronize_stream = declare("cudaStreamSynchronize", c_int, c_void_p)
_error_text = declare("cudaGetErrorString", c_char_p, c_int)
_clear_error = declare("cudaGetLastError", c_int)


class CaseEnded(BaseException):
    """Unwinds a property. It is no `Exception`, so that the property's own handlers let it through."""


_case_has_ended = c_bool.in_dll(library, "warpfuzz_case_has_ended")


def _unless_ended(result: Any, _function: Any, _arguments: Any) -> Any:
    if _case_has_ended.value:
        raise CaseEnded
    return result


def _declare_for_case(name: str, result: Any, *parameters: Any) -> Any:
    function = declare(f"warpfuzz_{name}", result, *parameters)
    function.errcheck = _unless_ended
    return function


integer = _declare_for_case("integer", c_int64, Text, c_int64, c_int64)
dimension = _declare_for_case("dimension", c_int64, Text, c_int64, c_int64, c_int64)
huge_dimension = _declare_for_case("huge_dimension", c_int64, Text, c_int64, c_int64, c_int64, c_int64, c_int64)
stride = _declare_for_case("stride", c_int64, Text, c_int64, c_int64, c_int64)
boolean = _declare_for_case("boolean", c_bool, Text, c_double)
real = _declare_for_case("real", c_double, Text, *_FLOAT_OPTIONS)
seed = _declare_for_case("seed", c_uint64, Text)
index = _declare_for_case("index", c_size_t, Text, c_size_t)
floats = _declare_for_case("floats", None, Text, c_size_t, c_int, *_FLOAT_OPTIONS, c_void_p)
integers = _declare_for_case("integers", None, Text, c_size_t, c_int64, c_int64, c_void_p)
enter_span = _declare_for_case("enter_span", None, Text, c_bool)
leave_span = _declare_for_case("leave_span", None)
describing = _declare_for_case("describing", c_bool)
note = _declare_for_case("note", None, Text)
classify = _declare_for_case("classify", None, Text, Text)
classify_number = _declare_for_case("classify_number", None, Text, c_double)
reject = _declare_for_case("reject", None)
skip = _declare_for_case("skip", None)
fail = _declare_for_case("fail", None, Text, Text, Text, Text, *_PLACE)
mismatch = _declare_for_case(
    "mismatch", None, Text, c_void_p, c_size_t, c_size_t, Text, Text, c_void_p, c_size_t, *_PLACE
)
unset_output = _declare_for_case("unset_output", None, Text, Text, *_PLACE)
crash = _declare_for_case("crash", None, Text, Text, c_void_p)


def c_strings(texts: list[str]) -> Any:
    return (c_char_p * len(texts))(*map(os.fsencode, texts))


def view(address: int, element_bytes: int, dimensions: list[int], device: int = 0, stream: int = 0) -> bytes:
    """Packs a `TensorView`. `dimensions` has a size and a stride for each, outermost first."""
    return array.array("Q", [address, element_bytes, device, stream, len(dimensions) // 2, *dimensions]).tobytes()


def check(status: int) -> None:
    """Raises the error of a CUDA call, as the frameworks would."""
    if status != 0:
        _clear_error()
        raise RuntimeError(f"CUDA error: {_error_text(status).decode()}")


def refuse(message: str) -> RuntimeError:
    """Says that work cannot be checked. It returns an error to raise if the process is to go on, as pytest's is."""
    _refuse(message)
    return RuntimeError(message)


_compilations = 0


@contextlib.contextmanager
def compiling() -> Iterator[None]:
    """Keeps the time and memory of what it encloses from counting against a case."""
    global _compilations
    if (_compilations := _compilations + 1) == 1:
        _set_compiling(True)
    try:
        yield
    finally:
        if (_compilations := _compilations - 1) == 0:
            _set_compiling(False)


for _file in (sys.executable, f"{sys.base_prefix}/lib/libpython", f"{os.path.dirname(os.__file__)}/lib-dynload"):
    add_framework(os.path.realpath(_file))

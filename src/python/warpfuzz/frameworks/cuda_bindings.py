"""Points the runtime functions of cuda.bindings at warpfuzz's own.

That package holds a stripped copy of NVIDIA's runtime, which cannot be rebound by its symbols. But CuPy, cuda.core
and its own Python functions all call through the table that it exports to Cython.
"""

import ctypes
import os
import sys
from types import ModuleType
from typing import Any

from .._home import LIBRARIES

_capsule_set = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.c_void_p)
_set_pointer = _capsule_set(("PyCapsule_SetPointer", ctypes.pythonapi))


def prepare(_runtime: ModuleType) -> None:
    pass


def attach(runtime: Any) -> None:
    """A function that is left alone is refused when it starts NVIDIA's runtime."""
    # Under CUDA 12, or with a default stream for each thread, many names stand for other symbols.
    is_plain = os.environ.get("CUDA_PYTHON_CUDA_PER_THREAD_DEFAULT_STREAM", "0") == "0"
    if not is_plain or not sys.modules["cuda.bindings"].__version__.startswith("13."):
        return
    stand_in = ctypes.CDLL(str(LIBRARIES / "libcudart.so.13"))
    for name, capsule in runtime.__pyx_capi__.items():
        if name.startswith("cuda") and hasattr(stand_in, name):
            _set_pointer(capsule, ctypes.cast(stand_in[name], ctypes.c_void_p))

"""Has CuPy compile to PTX with line information, and give each array an allocation of its own."""

import os
from types import ModuleType
from typing import Any

from .. import _native
from .._calls import Call, argument_text
from .._home import cache_folder
from ..compiler import kept_source
from . import hide


def prepare(cupy: ModuleType) -> None:
    hide(cupy)
    _native.add_framework(os.path.realpath(cupy.__path__[0]) + "_backends" + os.sep)
    os.environ["CUPY_CACHE_DIR"] = str(cache_folder("cupy"))
    os.environ["CUPY_COMPILE_WITH_PTX"] = "1"
    # The accelerators' kernels come as machine code.
    os.environ["CUPY_ACCELERATORS"] = ""


def attach(cupy: Any) -> None:
    from . import cupy_random

    def allocate(size: int) -> Any:
        with Call() as call:
            memory = cupy.cuda.Memory(size)
        _native.describe(memory.ptr, "CuPy array", call.stack)
        return cupy.cuda.MemoryPointer(memory, 0)

    compiler = cupy.cuda.compiler

    class Program(compiler._NVRTCProgram):  # type: ignore[name-defined,misc]
        def __init__(self, source: str, _name: str = "", *arguments: Any, **options: Any) -> None:
            super().__init__(source, kept_source(source), *arguments, **options)

        def compile(self, options: tuple[str, ...] = (), log_stream: Any = None) -> Any:
            has_lines = {"-lineinfo", "--generate-line-info", "-G", "--device-debug"} & set(options)
            return super().compile(options if has_lines else (*options, "-lineinfo"), log_stream)

    real_kernel = cupy.RawKernel

    class StandIn(type):
        def __instancecheck__(cls, value: object) -> bool:
            return isinstance(value, real_kernel)

    class RawKernel(real_kernel, metaclass=StandIn):  # type: ignore[misc,valid-type]
        def __call__(self, grid: Any, block: Any, args: Any, **options: Any) -> None:
            with Call(map(argument_text, args)):
                super().__call__(grid, block, args, **options)

    cupy.cuda.set_allocator(allocate)
    compiler._NVRTCProgram, cupy.RawKernel = Program, RawKernel
    compiler._compile_with_cache_cuda = _native.compiling()(compiler._compile_with_cache_cuda)
    cupy_random.attach()

"""Has PyTorch build C++ extensions with PTX and line information, apart from those of real runs."""

import os
from types import ModuleType
from typing import Any

from .. import _native
from .._home import cache_folder
from ..compiler import ptx_architecture


def prepare(_module: ModuleType) -> None:
    os.environ["TORCH_EXTENSIONS_DIR"] = str(cache_folder(f"torch_extensions/{ptx_architecture()}"))


def attach(module: Any) -> None:
    def architecture_flags(flags: list[str] | None = None) -> list[str]:
        names_its_own = any("arch" in flag and "TORCH_EXTENSION_NAME" not in flag for flag in flags or [])
        virtual = ptx_architecture()
        return ["-lineinfo"] if names_its_own else ["-lineinfo", f"-gencode=arch={virtual},code={virtual}"]

    module._get_cuda_arch_flags = architecture_flags
    module._jit_compile = _native.compiling()(module._jit_compile)

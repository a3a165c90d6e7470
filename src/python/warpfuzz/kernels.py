"""Loads a bare .cu or .ptx file."""

import codecs
import functools
import os
import re
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

Size = int | Sequence[int]

_ENTRY = re.compile(r"\.entry\s+([\w$]+)\s*(?:\(([^)]*)\))?")
_COMMENT = re.compile(r"//.*")


class Kernel:
    """`kernel[grid, block](arguments)` launches it and waits. A third index is its dynamic shared memory."""

    def __init__(self, module: "Module", symbol: str, parameters: str) -> None:
        self.module, self.symbol = module, symbol
        self.parameters = [text for text in parameters.split(",") if text.strip()]

    def __getitem__(self, shape: tuple[Size, Size] | tuple[Size, Size, int]) -> Callable[..., None]:
        from .launches import launch

        return functools.partial(launch, self, shape)


class Module:
    """`module.name` or `module["space::name<float>"]` is a kernel. The file is compiled when one is first asked for."""

    def __init__(self, path: Path, flags: Sequence[str]) -> None:
        self._path, self._flags = path, flags

    @functools.cached_property
    def _ptx(self) -> bytes:
        from .compiler import compile_to_ptx

        is_ptx = self._path.suffix == ".ptx"
        return (
            self._path.read_bytes().removeprefix(codecs.BOM_UTF8) if is_ptx else compile_to_ptx(self._path, self._flags)
        )

    @functools.cached_property
    def _handle(self) -> Any:
        from .launches import load_module

        return load_module(self._ptx, self._path)

    @functools.cached_property
    def _kernels(self) -> dict[str, Kernel]:
        from . import _native

        entries = _ENTRY.findall(_COMMENT.sub("", os.fsdecode(self._ptx)))
        return {
            _native.demangle(symbol).decode().removeprefix("void ").replace("(anonymous namespace)::", ""): Kernel(
                self, symbol, parameters
            )
            for symbol, parameters in entries
        }

    def __getitem__(self, name: str) -> Kernel:
        from . import _native

        found = [kernel for full, kernel in self._kernels.items() if name in (full, full.partition("(")[0])]
        if len(found) != 1:
            problem = "several kernels" if found else "no kernel"
            raise _native.refuse(f"{self._path.name} has {problem} named {name}; it has: {'; '.join(self._kernels)}")
        return found[0]

    def __getattr__(self, name: str) -> Kernel:
        # pytest and other tools ask a module's variables for attributes of their own.
        if name.startswith(("_", "pytest")):
            raise AttributeError(name)
        return self[name]


def load(path: str | os.PathLike[str], flags: Sequence[str] = ()) -> Module:
    """Loads a .cu or .ptx file. A relative path starts at the calling file's folder. `flags` go to nvcc."""
    file = Path(sys._getframe(1).f_globals.get("__file__", "script")).absolute().parent / path
    if file.suffix not in (".cu", ".ptx"):
        raise ValueError(f"{file} is neither a .cu nor a .ptx file")
    if file.suffix == ".ptx" and flags:
        raise ValueError(f"{file} is compiled already, so it takes no flags")
    if not file.is_file():
        raise FileNotFoundError(f"there is no file {file}")
    return Module(file, flags)

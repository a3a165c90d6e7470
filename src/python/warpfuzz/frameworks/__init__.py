"""Adapts each framework as it is imported.

A framework's file has a `prepare`, which runs before its import, and an `attach`, which runs after it.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

_ADAPTERS = {
    "torch": "pytorch",
    "torch.utils.cpp_extension": "torch_extensions",
    "triton": "triton",
    "cupy": "cupy",
    "cuda.bindings.cyruntime": "cuda_bindings",
    "cuda.core": "cuda_core",
}


class _AdaptingLoader:
    def __init__(self, loader: Any, adapter: str) -> None:
        self._loader, self._adapter = loader, adapter

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__ is not None
        module.__spec__.loader = module.__loader__ = self._loader
        adapter = __import__(f"{__name__}.{self._adapter}", fromlist=["attach"])
        adapter.prepare(module)
        self._loader.exec_module(module)
        adapter.attach(module)


class _Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in _ADAPTERS:
            return None
        specs = (other.find_spec(name, path, target) for other in sys.meta_path if other is not self)
        spec = next(filter(None, specs), None)
        # A folder that merely has the name is found as a package with no origin.
        if spec is not None and spec.origin is not None:
            spec.loader = _AdaptingLoader(spec.loader, _ADAPTERS[name])  # type: ignore[assignment]
        return spec


_finder = _Finder()


def watch_imports() -> None:
    sys.meta_path.insert(0, _finder)
    plugins = [name for name in os.environ.get("PYTEST_PLUGINS", "").split(",") if name]
    os.environ["PYTEST_PLUGINS"] = ",".join(dict.fromkeys([*plugins, "warpfuzz.pytest_plugin"]))


def are_watched() -> bool:
    """Says whether warpfuzz has taken the place of NVIDIA's libraries in this process."""
    return _finder in sys.meta_path


def hide(package: ModuleType) -> None:
    """Keeps the kernels and machine code of a framework's package from being taken for the user's."""
    from .. import _native

    _native.add_framework(os.path.realpath(package.__path__[0]) + os.sep)

"""Fuzzing and property testing for CUDA kernels that are launched from Python, with no GPU.

Every interpreter under `warpfuzz run` imports this file, so its names are loaded only when they are used.
PYTEST_DONT_REWRITE tells pytest that it need not have come first.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .arrays import empty
    from .case import Case
    from .kernels import load
    from .properties import property  # noqa: A004

__all__ = ["Case", "empty", "load", "property"]

_MODULE_OF = {"Case": "case", "empty": "arrays", "load": "kernels", "property": "properties"}


def __getattr__(name: str) -> object:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'warpfuzz' has no attribute {name!r}")
    return getattr(__import__(f"{__name__}.{_MODULE_OF[name]}", fromlist=[name]), name)

"""Declares properties, and finds them in a file."""

import dataclasses
import importlib
import inspect
import re
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, overload

if TYPE_CHECKING:
    from .case import Case

Function = TypeVar("Function", bound=Callable[..., None])

running_case: "Case | None" = None


@dataclasses.dataclass(frozen=True)
class Options:
    devices: Sequence[str]
    may_hang: bool


@overload
def property(function: Function, /) -> Function: ...  # noqa: A001
@overload
def property(*, devices: Sequence[str] = (), may_hang: bool = False) -> Callable[[Function], Function]: ...  # noqa: A001
def property(function: Any = None, /, *, devices: Sequence[str] = (), may_hang: bool = False) -> Any:  # noqa: A001
    """Makes a module's function of one `Case` into the target `file.function`.

    `devices` lists the device models that its cases range over, simplest first. With `may_hang`, it goes to a
    GPU only under `--allow-hangs`.
    """

    def mark(marked: Any) -> Any:
        if "." in marked.__qualname__.rpartition("<locals>.")[2]:
            raise TypeError(f"the property {marked.__qualname__} must be a function of its module, and not of a class")
        if len(inspect.signature(marked).parameters) != 1:
            raise TypeError(f"the property {marked.__qualname__} must take one parameter, its case")
        marked.warpfuzz_options = Options([devices] if isinstance(devices, str) else devices, may_hang)
        return marked

    return mark if function is None else mark(function)


def options_of(value: object) -> Options | None:
    """Returns nothing unless the value is a property."""
    return getattr(value, "warpfuzz_options", None) if inspect.isfunction(value) else None


def target_name(file: Path, function: str) -> str:
    return ".".join(re.sub(r"\W", "_", part, flags=re.ASCII) for part in (file.stem, function))


def properties_in(file: Path) -> dict[str, Any]:
    """Imports a file as pytest does, as a part of the packages around it, and returns its targets."""
    root, parts = file.parent, [file.stem]
    while (root / "__init__.py").is_file():
        root, parts = root.parent, [root.name, *parts]
    sys.path.insert(0, str(root))
    module = importlib.import_module(".".join(parts))
    if not file.samefile(module.__file__ or root):
        raise ImportError(f"the name of {file} is that of another module, {module.__name__}; rename the file")
    return {target_name(file, name): value for name, value in vars(module).items() if options_of(value)}

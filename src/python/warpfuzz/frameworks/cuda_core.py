"""Has the programs of cuda.core keep their source and their lines."""

import dataclasses
import os
from types import ModuleType
from typing import Any

from .. import _native
from .._calls import Call, argument_text
from ..compiler import kept_source


def prepare(core: ModuleType) -> None:
    # Its sibling, cuda.bindings, is a framework too.
    _native.add_framework(os.path.dirname(os.path.realpath(core.__path__[0])) + os.sep)


def attach(core: Any) -> None:
    # Before version 1, this package only holds `experimental`.
    if not hasattr(core, "Program"):
        return
    real_launch = core.launch

    class Program(core.Program):  # type: ignore[misc]
        def __init__(self, code: Any, code_type: str, options: Any = None) -> None:
            if code_type.lower() == "c++":
                options = core.ProgramOptions(**options) if isinstance(options, dict) else options
                options = options or core.ProgramOptions()
                # A file's own name also says where its headers are.
                name = options.name if os.path.isfile(options.name or "") else kept_source(code)
                options = dataclasses.replace(options, name=name, lineinfo=not options.debug)
            super().__init__(code, code_type, options)

        @_native.compiling()
        def compile(self, *arguments: Any, **options: Any) -> Any:
            # A cache would give machine code whose PTX is lost.
            options.pop("cache", None)
            return super().compile(*arguments, **options)

    def launch(stream: Any, configuration: Any, kernel: Any, *arguments: Any) -> None:
        with Call(map(argument_text, arguments)):
            real_launch(stream, configuration, kernel, *arguments)

    core.Program, core.launch = Program, launch

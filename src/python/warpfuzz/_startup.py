"""The auditor runs this file in each interpreter, before the user's script.

It imports the package that belongs to the auditor's own build, whatever else is installed. Any version of
Python 3 must be able to parse it.
"""

import importlib.util
import os
import sys


def _start() -> None:
    spec = importlib.util.spec_from_file_location("warpfuzz", os.path.join(os.path.dirname(__file__), "__init__.py"))
    assert spec is not None and spec.loader is not None
    sys.modules["warpfuzz"] = package = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(package)
    importlib.import_module("warpfuzz.frameworks").watch_imports()


# An older interpreter has none of the frameworks' supported versions, and is checked as any other program is.
if sys.version_info >= (3, 10):  # noqa: UP036
    _start()

"""Where warpfuzz's own files are."""

import os
import sys
from pathlib import Path

_PACKAGE = Path(__file__).parent

# A wheel holds an installation within the package. The auditor's copy of the package lies within that.
HOME = _PACKAGE / "home" if (_PACKAGE / "home").is_dir() else _PACKAGE.parents[3]
LIBRARIES = HOME / "lib" / "warpfuzz"
# A build folder has its program at the top.
PROGRAM = HOME / "bin" / "warpfuzz" if (HOME / "bin").is_dir() else HOME / "warpfuzz"


def command_environment() -> dict[str, str]:
    """Returns an environment in which `PROGRAM` runs properties in this interpreter."""
    return {**os.environ, "WARPFUZZ_PYTHON": sys.executable}


def cache_folder(name: str) -> Path:
    """Returns a folder for compiled code that no real run uses."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "warpfuzz" / name

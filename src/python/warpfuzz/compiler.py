"""What the ways of compiling CUDA C++ share."""

import hashlib
import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

from . import _native
from ._home import cache_folder

# CUDA 13 compiles for nothing older.
_OLDEST_ARCHITECTURE = 75


def ptx_architecture() -> str:
    return f"compute_{max(_native.architecture(), _OLDEST_ARCHITECTURE)}"


def kept_source(text: str) -> str:
    """Saves source that exists only as a string, so that findings can quote it, and returns its path."""
    data = text.encode()
    path = cache_folder("sources") / f"{hashlib.sha256(data).hexdigest()[:12]}.cu"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(f".{os.getpid()}")
        partial.write_bytes(data)
        partial.replace(path)
    return str(path)


@_native.compiling()
def compile_to_ptx(source: Path, flags: Sequence[str]) -> bytes:
    nvcc = os.environ.get("CUDACXX") or "nvcc"
    command = [nvcc, "-ptx", "-lineinfo", f"-arch={ptx_architecture()}", *flags, str(source), "-o", "-"]
    try:
        done = subprocess.run(command, capture_output=True, check=False)
    except OSError as error:
        raise _native.refuse(f"{source} needs nvcc, on the PATH or in CUDACXX: {error}") from error
    if done.returncode != 0:
        raise _native.refuse(f"nvcc cannot compile {source}:\n{os.fsdecode(done.stderr)}")
    return done.stdout

"""The program of an interpreter that the engine starts for a file of properties.

With no arguments it lists them. With a worker's arguments it runs the cases of one.
"""

import ctypes
import faulthandler
import functools
import gc
import linecache
import os
import random
import re
import sys
import traceback
from collections.abc import Callable
from pathlib import Path

import numpy

from . import _native, properties
from ._calls import stack_of, users_lines
from .case import Case

_FILE = Path(os.environ["WARPFUZZ_PROPERTY_FILE"]).absolute()
_LISTING_DESCRIPTOR = 3


def _import_file() -> dict[str, Callable[[Case], object]]:
    try:
        return properties.properties_in(_FILE)
    except BaseException as error:
        entries = traceback.extract_tb(error.__traceback__)
        shown = [entry for entry in entries if "<frozen" not in entry.filename][3:]
        text = "".join(traceback.format_list(shown) + traceback.format_exception_only(error))
        raise _native.refuse(f"importing {_FILE.name} failed:\n{text.rstrip()}") from error


def _list() -> None:
    with open(_LISTING_DESCRIPTOR, "w") as listing:
        for name, function in _import_file().items():
            options = properties.options_of(function)
            assert options is not None
            print(name, int(options.may_hang), *options.devices, file=listing)


@functools.cache
@_native.compiling()
def _set_up(target: str) -> Callable[[Case], object]:
    """It is part of the first case, so that what the file does as it is imported happens on the case's device."""
    faulthandler.enable(all_threads=False)
    function = _import_file()[target]
    if "torch" in sys.modules and sys.modules["torch"].cuda.is_available():
        sys.modules["torch"].cuda.init()
    # A full collection would otherwise walk all that the frameworks have imported.
    gc.freeze()
    return function


def _seed_generators() -> None:
    """Code that draws its own random numbers must draw the same when its case is run again."""
    _native.enter_span("generators", True)
    seed = _native.seed("seed") % 2**32
    _native.leave_span()
    random.seed(seed)
    numpy.random.seed(seed)
    if (torch := sys.modules.get("torch")) is not None:
        for generator in (torch.default_generator, *torch.cuda.default_generators):
            generator.manual_seed(seed)
    if (cupy := sys.modules.get("cupy")) is not None:
        cupy.random.seed(seed)


def _report(error: BaseException) -> None:
    lines = users_lines(reversed(list(traceback.walk_tb(error.__traceback__))))
    kind = type(error).__name__
    if isinstance(error, MemoryError) or kind == "OutOfMemoryError":
        _native.skip()
    elif kind in ("Skipped", "SkipTest"):
        _native.reject()
    elif isinstance(error, AssertionError) and lines:
        file, line = lines[0][0].co_filename, lines[0][1]
        label = linecache.getline(file, line).strip() or "assert"
        _native.fail(label, str(error).strip() or "an assertion does not hold", "", "", file, line)
    else:
        # The label stops before the first number, since numbers change as the case shrinks.
        words = re.split(r"\S*\d", str(error))[0].split()[:5]
        _native.crash(" ".join([f"{kind}:", *words]), f"uncaught {kind}: {error}".strip(), stack_of(lines))


def _run_case(target: str) -> None:
    try:
        try:
            function = _set_up(target)
            _seed_generators()
            properties.running_case = Case()
            if (result := function(properties.running_case)) is not None:
                raise _native.refuse(f"{target} returned a {type(result).__name__}; a property must compare or assert")
        except _native.CaseEnded:
            raise
        except BaseException as error:
            _report(error)
    except _native.CaseEnded:
        pass
    except BaseException:
        # ctypes would swallow the exception, and the case would pass.
        _native.refuse(f"warpfuzz could not judge a case:\n{traceback.format_exc()}")


def main() -> None:
    words = sys.argv[1:]
    if not words:
        _list()
        # Unloading the frameworks would take as long as a short check.
        os._exit(0)
    run_case = ctypes.CFUNCTYPE(None)(functools.partial(_run_case, words[2]))
    _native.serve(len(words), _native.c_strings(words), run_case)
    sys.exit(2)


if __name__ == "__main__":
    main()

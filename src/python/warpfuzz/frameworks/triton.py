"""Has Triton load PTX in place of machine code, and try each configuration of an autotuner once."""

import functools
import hashlib
import math
import os
import re
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from .. import _native, properties
from .._calls import Call, argument_text
from .._home import LIBRARIES, cache_folder
from . import hide

# The checkers have tolerances for the kernels of a module that declares this.
_MARK = "\n.global .b8 warpfuzz_triton;\n"
_INLINE_ASSEMBLY = re.compile(r"// begin inline asm.*?// end inline asm", re.DOTALL)
_LOCATION = re.compile(r"^\s*\.loc\s.*\n", re.MULTILINE)


def prepare(triton: ModuleType) -> None:
    hide(triton)
    _native.add_framework(os.path.realpath(cache_folder("triton")))
    os.environ["TRITON_CACHE_DIR"] = str(cache_folder("triton"))
    os.environ["TRITON_LIBCUDA_PATH"] = str(LIBRARIES)
    # These would leave kernels without lines, unchecked, or in a cache that real runs use.
    for name in ("DISABLE_LINE_INFO", "INTERPRET", "CACHE_MANAGER", "REMOTE_CACHE_BACKEND"):
        os.environ.pop(f"TRITON_{name}", None)


def attach(triton: Any) -> None:
    from triton.backends.nvidia.compiler import CUDABackend
    from triton.runtime import build

    # A script may choose a cache folder of its own later, so the keys differ from a real run's too.
    real_hash = CUDABackend.hash
    own_hash = hashlib.sha256(Path(__file__).read_bytes()).hexdigest()
    CUDABackend.hash = lambda backend: f"{real_hash(backend)}-warpfuzz-{own_hash}"
    # The PTX names the kernel's file, so a copy of that file elsewhere must not share it.
    source_hash = triton.compiler.ASTSource.hash
    triton.compiler.ASTSource.hash = lambda source: f"{source_hash(source)}-{source.fn.fn.__code__.co_filename!a}"
    CUDABackend.add_stages = _ending_with_ptx(CUDABackend.add_stages)
    build._build = _native.compiling()(build._build)
    triton.JITFunction._do_compile = _native.compiling()(triton.JITFunction._do_compile)
    triton.JITFunction.run = _blaming_its_caller(triton.JITFunction.run)
    compiled = triton.compiler.CompiledKernel
    compiled.__getitem__ = _blaming_its_compiled_caller(compiled.__getitem__)
    _adapt_autotuner(
        triton.runtime.Autotuner, (triton.OutOfResources, triton.compiler.errors.CompileTimeAssertionFailure)
    )
    triton.testing.do_bench = triton.testing.do_bench_cudagraph = functools.partial(_call_once, math.nan)


def _ending_with_ptx(add_stages: Callable[..., None]) -> Callable[..., None]:
    def add(backend: Any, stages: dict[str, Any], options: Any, language: Any) -> None:
        add_stages(backend, stages, options, language)
        # In Gluon, shared memory and barriers are the user's own.
        mark = _MARK if language.name == "TRITON" else ""
        stages["cubin"] = lambda ptx, _metadata: (_with_true_lines(ptx) + mark).encode() + b"\0"

    return add


def _with_true_lines(ptx: str) -> str:
    """Triton's loads and stores are inline assembly, and LLVM counts its lines as if they were the script's."""
    return _INLINE_ASSEMBLY.sub(lambda assembly: _LOCATION.sub("", assembly[0]), ptx)


def _blaming_its_caller(run: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(run)
    def launch(kernel: Any, /, *arguments: Any, **options: Any) -> Any:
        texts: list[str] = []
        # A property's findings describe its input instead.
        if properties.running_case is None:
            values = {**dict(zip(kernel.arg_names, arguments, strict=False)), **options}
            texts = [f"{name} = {argument_text(values[name])}" for name in kernel.arg_names if name in values]
        with Call(texts):
            return run(kernel, *arguments, **options)

    return launch


def _blaming_its_compiled_caller(launcher_for: Callable[..., Any]) -> Callable[..., Any]:
    def launch(launcher: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
        with Call(map(argument_text, arguments)):
            return launcher(*arguments, **options)

    return lambda kernel, grid: functools.partial(launch, launcher_for(kernel, grid))


def _call_once(time: float, function: Callable[[], Any], *_times: Any, quantiles: Any = None, **_options: Any) -> Any:
    """Stands for a benchmark, and gives `time` for each figure."""
    from triton.runtime import driver

    function()
    driver.active.get_device_interface().synchronize()
    return time if quantiles is None or len(quantiles) == 1 else [time] * len(quantiles)


def _adapt_autotuner(autotuner: Any, unfit: tuple[type[Exception], ...]) -> None:
    real_prune, real_run, real_bench = autotuner.prune_configs, autotuner.run, autotuner._bench

    def prune(tuner: Any, options: dict[str, Any]) -> Any:
        """In a property the configuration is a draw, so that each one's results are compared, and it shrinks."""
        configurations = real_prune(tuner, options)
        case = properties.running_case
        if case is None:
            return configurations
        return [case.pick(f"configuration of {tuner.base_fn.__name__}", configurations)]

    def bench(tuner: Any, /, *arguments: Any, **options: Any) -> Any:
        """What a trial writes must not make up for what the chosen configuration leaves out."""
        from .torch_tensors import leaving_unset

        if properties.running_case is not None:
            return [1.0] * 3
        with leaving_unset(value for value in (*arguments, *options.values()) if hasattr(value, "is_cuda")):
            return real_bench(tuner, *arguments, **options)

    def run(tuner: Any, /, *arguments: Any, **options: Any) -> Any:
        tuner.cache_results = False
        if properties.running_case is None or len(tuner.configs) == 1:
            return real_run(tuner, *arguments, **options)
        tuner.cache.clear()
        try:
            return real_run(tuner, *arguments, **options)
        except unfit:
            # A real autotuner passes over a configuration that the card cannot hold, or that rules itself out.
            _native.reject()

    autotuner.prune_configs, autotuner.run, autotuner._bench = prune, run, bench
    # All configurations tie, so the first one that fits the card is kept.
    autotuner.do_bench = property(lambda _tuner: functools.partial(_call_once, 1.0), lambda _tuner, _benchmark: None)

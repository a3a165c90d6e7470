"""Has Triton load PTX in place of machine code, and try each configuration of an autotuner once."""

import functools
import os
from collections.abc import Callable
from types import ModuleType
from typing import Any

from .. import _native, properties
from .._calls import Call, argument_text
from .._home import LIBRARIES, cache_folder
from . import hide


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
    CUDABackend.hash = lambda backend: f"{real_hash(backend)}-warpfuzz"
    CUDABackend.make_cubin = lambda _backend, ptx, *_details: ptx.encode() + b"\0"
    build._build = _native.compiling()(build._build)
    triton.JITFunction._do_compile = _native.compiling()(triton.JITFunction._do_compile)
    triton.JITFunction.run = _blaming_its_caller(triton.JITFunction.run)
    _adapt_autotuner(triton.runtime.Autotuner, triton.runtime.errors.OutOfResources)
    triton.testing.do_bench = triton.testing.do_bench_cudagraph = _call_once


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


def _call_once(function: Callable[[], Any], *_times: Any, quantiles: Any = None, **_options: Any) -> Any:
    """Stands for a benchmark. Every call is given as one millisecond, so an autotuner keeps its first choice."""
    function()
    return 1.0 if quantiles is None or len(quantiles) == 1 else [1.0] * len(quantiles)


def _adapt_autotuner(autotuner: Any, out_of_resources: type[Exception]) -> None:
    real_prune, real_run = autotuner.prune_configs, autotuner.run

    def prune(tuner: Any, options: dict[str, Any]) -> Any:
        """In a property the configuration is a draw, so that each one's results are compared, and it shrinks."""
        configurations = real_prune(tuner, options)
        case = properties.running_case
        if case is None:
            return configurations
        return [case.pick(f"configuration of {tuner.base_fn.__name__}", configurations)]

    def run(tuner: Any, /, *arguments: Any, **options: Any) -> Any:
        tuner.cache_results = False
        if properties.running_case is None or len(tuner.configs) == 1:
            return real_run(tuner, *arguments, **options)
        tuner.cache.clear()
        tuner._bench = lambda *_arguments, **_options: [1.0] * 3
        try:
            return real_run(tuner, *arguments, **options)
        except out_of_resources:
            # A real autotuner passes over a configuration that the card cannot hold.
            _native.reject()

    autotuner.prune_configs, autotuner.run = prune, run
    autotuner.do_bench = property(lambda _tuner: _call_once, lambda _tuner, _benchmark: None)

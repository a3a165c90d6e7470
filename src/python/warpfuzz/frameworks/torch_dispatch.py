"""Takes the place of PyTorch's own CUDA kernels, which have no PTX, in its dispatcher.

Unlike a dispatch mode, that holds in every thread and for the calls of C++ extensions too.
"""

import functools
import warnings
from collections.abc import Callable
from typing import Any

import torch

from .. import _native
from .._calls import Call
from . import torch_operators
from .torch_tensors import describe

_ALLOCATIONS = {"empty.memory_format", "empty_strided", "resize_"}
# These touch no element, whatever their overload.
_METADATA = {
    "_efficientzerotensor", "_fused_sdp_choice", "_reshape_alias", "as_strided", "is_pinned", "is_set_to",
    "record_stream", "set_", "unfold", "view", "view_as_complex", "view_as_real",
}  # fmt: skip
# These have one kernel for all devices, which starts CUDA's without passing through the dispatcher again.
_SHARED_KERNELS = {"copy_", "convolution", "convolution_backward"}

# A library's kernels last as long as it does.
_library = torch.library.Library("aten", "IMPL")


def _is_memcpy(target: Any, source: Any, *_non_blocking: bool) -> bool:
    """PyTorch copies between host and device with cudaMemcpy, and through the dispatcher for any other step."""
    if not isinstance(source, torch.Tensor):
        return False
    is_alike = source.dtype == target.dtype and source.shape == target.shape
    is_plain = all(t.is_contiguous() and not t.is_conj() and not t.is_neg() for t in (target, source))
    return target.is_cuda != source.is_cuda or (is_alike and is_plain)


# PyTorch's own kernel serves where these hold, and costs nothing for memory that is never touched.
_IS_NATIVE: dict[str, Callable[..., bool]] = {"copy_": _is_memcpy, "zero_": torch.Tensor.is_contiguous}


def _allocate(original: Any, keys: Any, /, *arguments: Any, **options: Any) -> Any:
    with Call() as call:
        tensor = original.call_boxed(keys, *arguments, **options)
    with torch._C.DisableTorchFunction():
        describe(tensor, call.stack)
    return tensor


def _compute(name: str, /, *arguments: Any, **options: Any) -> Any:
    _native.count_operator()
    with Call(), torch._C.DisableTorchFunction():
        return torch_operators.operator_named(name).compute(arguments, options)


def _compute_unless_native(name: str, original: Any, keys: Any, /, *arguments: Any) -> Any:
    if not _IS_NATIVE[name](*arguments):
        return _compute(name, *arguments)
    with Call():
        return original.call_boxed(keys, *arguments)


def _replace_kernel(name: str) -> None:
    if name in _ALLOCATIONS or name in _IS_NATIVE:
        original = torch.library.get_kernel(f"aten::{name}", "CUDA")
        kernel = _allocate if name in _ALLOCATIONS else functools.partial(_compute_unless_native, name)
        _library.impl(name, functools.partial(kernel, original), "CUDA", with_keyset=True, allow_override=True)
    elif name.partition(".")[0] not in _METADATA:
        _library.impl(name, functools.partial(_compute, name), "CUDA", allow_override=True)


def register_kernels() -> None:
    registered = torch._C._dispatch_get_registrations_for_dispatch_key("CUDA")
    names = {name.removeprefix("aten::") for name in registered if name.startswith("aten::")}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for name in sorted(names | _SHARED_KERNELS):
            _replace_kernel(name)

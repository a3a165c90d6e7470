"""Finds the function that does on the host what an operator does on a card."""

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch._decomp import decomposition_table
from torch.utils._pytree import tree_leaves, tree_map

from .. import _native

Kernel = Callable[..., Any]
_aten = torch.ops.aten

# A card sums the products of narrow floats in single precision, which is also the host's fast way.
_PRODUCTS = {"addbmm", "addmm", "addmv", "baddbmm", "bmm", "convolution", "convolution_backward", "dot", "mm"}


def _is_narrow(value: Any) -> bool:
    return isinstance(value, torch.Tensor) and value.is_floating_point() and value.element_size() < 4


def _in_single_precision(kernel: Kernel, /, *arguments: Any, **options: Any) -> Any:
    """Computes in float32, and rounds results and updated arguments to the narrow type."""
    narrow = {id(value): value for value in tree_leaves((arguments, options)) if _is_narrow(value)}
    if not narrow:
        return kernel(*arguments, **options)
    wide = {key: value.float() for key, value in narrow.items()}
    wide_arguments, wide_options = tree_map(lambda value: wide.get(id(value), value), (arguments, options))
    before = {key: value.clone() for key, value in wide.items()}
    result = kernel(*wide_arguments, **wide_options)
    originals = {id(wide[key]): value for key, value in narrow.items()}
    for key, value in narrow.items():
        if not torch.equal(before[key].view(torch.int32), wide[key].view(torch.int32)):
            (value if value.shape == wide[key].shape else value.resize_(wide[key].shape)).copy_(wide[key])
    dtype = next(iter(narrow.values())).dtype

    def narrowed(value: Any) -> Any:
        is_single = isinstance(value, torch.Tensor) and value.dtype == torch.float32
        return originals.get(id(value), value.to(dtype)) if is_single else value

    return tree_map(narrowed, result)


def _product(kernel: Kernel, /, *arguments: Any, **options: Any) -> Any:
    """Operands of mixed types keep the error that they would have on a card."""
    types = {value.dtype for value in arguments if isinstance(value, torch.Tensor)}
    return _in_single_precision(kernel, *arguments, **options) if len(types) == 1 else kernel(*arguments, **options)


def _with_any_float(kernel: Kernel, /, *arguments: Any, **options: Any) -> Any:
    try:
        return kernel(*arguments, **options)
    except (NotImplementedError, RuntimeError) as error:
        lacks_type = "not implemented for" in str(error) or "Unsupported dtype" in str(error)
        if not lacks_type or not any(map(_is_narrow, tree_leaves((arguments, options)))):
            raise
    return _in_single_precision(kernel, *arguments, **options)


def _softmax(kernel: Kernel, scores: Any, dimension: int, to_float: bool) -> Any:
    return kernel(scores.float() if to_float else scores, dimension, False)


def _softmax_backward(kernel: Kernel, gradient: Any, output: Any, dimension: int, input_type: Any) -> Any:
    dtype = torch.promote_types(gradient.dtype, output.dtype)
    return kernel(gradient.to(dtype), output.to(dtype), dimension, dtype).to(input_type)


def _product_of_type(kernel: Kernel, *arguments: Any, out: Any = None, **options: Any) -> Any:
    *operands, dtype = arguments
    result = kernel(*[operand.float() for operand in operands], **options).to(dtype)
    return result if out is None else out.resize_(result.shape).copy_(result)


def _histogram(values: Any, *bins: Any) -> Any:
    return _aten.histc(values.double(), *bins).to(values.dtype)


def _layer_norm(*arguments: Any) -> Any:
    """The statistics stay in single precision."""
    output, *statistics = _aten.native_layer_norm(*[v.float() if _is_narrow(v) else v for v in arguments])
    return output.to(arguments[0].dtype), *statistics


# The host's kernels for these take fewer types than a card's.
_ADAPTED: dict[str, Kernel] = {
    "aten::histc": _histogram,
    "aten::native_layer_norm": _layer_norm,
    "aten::native_layer_norm_backward": functools.partial(_in_single_precision, _aten.native_layer_norm_backward),
    "aten::_softmax": functools.partial(_softmax, _aten._softmax),
    "aten::_log_softmax": functools.partial(_softmax, _aten._log_softmax),
    "aten::_softmax_backward_data": functools.partial(_softmax_backward, _aten._softmax_backward_data),
    "aten::_log_softmax_backward_data": functools.partial(_softmax_backward, _aten._log_softmax_backward_data),
    **{
        f"aten::{name}.{overload}": functools.partial(_product_of_type, getattr(_aten, name))
        for name in ("mm", "bmm", "addmm", "baddbmm")
        for overload in ("dtype", "dtype_out")
    },
}


def host_kernel(overload: Any) -> Kernel:
    name = overload.name()
    if name in _ADAPTED:
        return _ADAPTED[name]
    # These ask whether a closed library should do the work.
    if overload._opname.startswith(("_use_cudnn_", "_use_miopen_")):
        return lambda *_arguments: False
    if overload._opname in _PRODUCTS:
        return functools.partial(_product, overload)
    if torch._C._dispatch_has_computed_kernel_for_dispatch_key(name, "CPU"):
        return functools.partial(_with_any_float, overload)
    if overload in decomposition_table:
        kernel: Kernel = decomposition_table[overload]
        return kernel
    raise _native.refuse(f"the program calls PyTorch's {name}, which runs only on a card and has no PTX")

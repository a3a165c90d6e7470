"""Brings a result to the host, whichever framework holds it, and says how exact its type is."""

import sys
from typing import Any, NamedTuple

import numpy

from . import _native, arrays
from ._calls import Call, current_place

# How many steps of its type a result may be off by, by the type's bytes. Kernels compute narrow floats in
# single precision, so those suffer few roundings, while the wide ones suffer one at each step.
_STEPS = {1: 1, 2: 2, 4: 16, 8: 16}


class Result(NamedTuple):
    """`values` is a NumPy array, of float64 for any float. `limits` is the `finfo` of a float's own type."""

    values: Any
    limits: Any
    source: Any
    # It flags the elements that blocks which were left out would have written.
    unknown: Any = False

    @property
    def precision(self) -> float:
        """The relative error that suits the type."""
        return 0.0 if self.limits is None else float(self.limits.eps) * _STEPS[self.limits.bits // 8]

    def device_element(self, position: tuple[int, ...]) -> tuple[int | None, int]:
        """Returns the address and size of an element, if it lies on the device."""
        if not is_tensor(self.source) or not self.source.is_cuda or self.source.is_complex():
            return None, 0
        size = self.source.element_size()
        offset = sum(int(i) * stride for i, stride in zip(position, self.source.stride(), strict=True))
        return self.source.data_ptr() + offset * size, size


def is_tensor(value: Any) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor)


def is_on_device(value: Any) -> bool:
    """Says whether it is an array of CuPy's."""
    return "cupy" in sys.modules and isinstance(value, sys.modules["cupy"].ndarray)


def result_of(label: str, value: Any, may_be_unknown: bool = False) -> Result:
    """Copies a tensor, an array, a list or a number. An element that nothing wrote is a finding.

    Once blocks have been left out, such an element is unknown instead, which skips the case unless it `may_be_unknown`.
    """
    if isinstance(value, Result):
        return value
    if is_tensor(value):
        return _result_of_tensor(label, value, may_be_unknown and _native.has_left_out_blocks())
    values = numpy.asarray(value.get() if is_on_device(value) else value)
    if values.dtype.kind not in "biuf":
        raise _native.refuse(f"'{label}' compares real numbers and cannot take {values.dtype}")
    if (unset := arrays.unset_in(values)) is not None and not _native.has_left_out_blocks():
        position = numpy.argwhere(unset)[0].tolist()
        message = f"the property reads element {position} of '{label}', which nothing has written"
        _native.unset_output(label, message, *current_place())
        unset = None
    if unset is not None and not may_be_unknown:
        _native.skip()
    unknown = False if unset is None else unset.copy()
    if values.dtype.kind == "f":
        return Result(values.astype(numpy.float64), numpy.finfo(values.dtype), value, unknown)
    return Result(values.copy(), None, value, unknown)


def _result_of_tensor(label: str, tensor: Any, flags_unknown: bool) -> Result:
    import torch

    from .frameworks.torch_tensors import Operand

    if tensor.is_complex():
        real = torch.view_as_real(tensor.resolve_conj())
        return _result_of_tensor(label, real, flags_unknown)._replace(source=tensor)
    with Call():
        if not tensor.is_cuda:
            host, unset = tensor.detach().clone(), None
        else:
            operand = Operand("the property", repr(label), tensor)
            host, unset = operand.peek() if flags_unknown else (operand.read(), None)
    unknown = False if unset is None else unset.flags.numpy()
    if tensor.is_floating_point():
        return Result(host.double().numpy(), torch.finfo(tensor.dtype), tensor, unknown)
    return Result(host.numpy(), None, tensor, unknown)

"""Moves the elements of a CUDA tensor, and no others of its storage, to and from the host."""

import contextlib
import ctypes
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import torch

from .. import _native, huge
from .._calls import Call, argument_text

Tensor = Any
_CPU = torch.device("cpu")
# Of a larger tensor, PyTorch's own operators fetch just the corners that are shown.
_MOST_PRINTED = 2**24


class Unset(NamedTuple):
    """`flags` marks the elements that nothing wrote, and `address` is that of one of their bytes."""

    flags: Tensor
    address: int


def describe(tensor: Tensor, stack: int, name: str = "") -> None:
    """Has findings speak of the tensor's storage as of this tensor, made at `stack`."""
    if address := tensor.data_ptr():
        _native.describe(address, f"tensor {name and repr(name) + ', '}{argument_text(tensor)}", stack)


class Operand:
    """A CUDA tensor as one operator sees it. Its host copy keeps the order of its strides, but has no gaps."""

    __slots__ = ("_host_strides", "_names", "_view", "tensor")

    def __init__(self, operator: str, name: str, tensor: Tensor) -> None:
        self.tensor = tensor
        self._names = (operator, name)
        shape, strides = tensor.shape, tensor.stride()
        if tensor.is_contiguous():
            self._host_strides, dimensions = _packed_strides(shape, range(len(shape))), [tensor.numel(), 1]
        else:
            # A broadcast dimension stays one, so that its element moves once.
            order = sorted((i for i, stride in enumerate(strides) if stride != 0), key=lambda i: -strides[i])
            self._host_strides = _packed_strides(shape, order)
            dimensions = [number for i in order for number in (shape[i], strides[i])]
        device = tensor.get_device()
        stream = torch._C._cuda_getCurrentRawStream(device)
        self._view = _native.view(tensor.data_ptr(), tensor.element_size(), dimensions, device, stream)

    def room(self, dtype: Any = None) -> Tensor:
        """Returns a host tensor in the layout of the host copy, with no contents."""
        tensor = self.tensor
        if huge.is_too_many(tensor.numel()):
            _native.skip()
        host = torch.empty_strided(tensor.shape, self._host_strides, dtype=dtype or tensor.dtype, device=_CPU)
        if dtype is None and tensor.is_conj():
            host = host.conj()
        return host._neg_view() if dtype is None and tensor.is_neg() else host

    def read(self) -> Tensor:
        """Returns the host copy. Unset elements are a finding."""
        host = self.room()
        if host.numel() != 0:
            _native.check(_native.read(*self._names, self._view, host.data_ptr()))
        return host

    def peek(self) -> tuple[Tensor, Unset | None]:
        """Returns the host copy, and which of its elements are unset if any is."""
        host, flags, address = self.room(), self.room(torch.bool).fill_(False), ctypes.c_uint64()
        if host.numel() != 0:
            arguments = (self._view, host.data_ptr(), flags.data_ptr(), ctypes.byref(address))
            _native.check(_native.peek(*self._names, *arguments))
        return host, Unset(flags, address.value) if address.value else None

    def write(self, host: Tensor, unset: Unset | None = None) -> None:
        """`host` has the tensor's shape and type, in any layout."""
        if host.numel() == 0:
            return
        tensor = self.tensor
        if (host.stride(), host.is_conj(), host.is_neg()) != (self._host_strides, tensor.is_conj(), tensor.is_neg()):
            host = self.room().copy_(host)
        if unset is None:
            _native.check(_native.write(*self._names, self._view, host.data_ptr()))
        else:
            flags = self.room(torch.bool).copy_(unset.flags)
            arguments = (self._view, host.data_ptr(), flags.data_ptr(), unset.address)
            _native.check(_native.write_partly(*self._names, *arguments))

    def leave_unset(self, unset: Unset) -> None:
        flags = self.room(torch.bool).copy_(unset.flags)
        _native.check(_native.leave_unset(*self._names, self._view, flags.data_ptr(), unset.address))


@contextlib.contextmanager
def leaving_unset(tensors: Iterable[Tensor]) -> Iterator[None]:
    """Afterwards, the elements of the tensors that were unset are so again."""
    with Call():
        # A copy keeps the unset bytes, and with them where they came from.
        copies = [
            (tensor, tensor.detach().clone()) for tensor in tensors if tensor.is_cuda and 0 not in tensor.stride()
        ]
        flags = [Operand("an autotuner", "an argument", copy).peek()[1] for _, copy in copies]
    yield
    for (tensor, _), unset in zip(copies, flags, strict=True):
        if unset is not None:
            Operand("an autotuner", "an argument", tensor).leave_unset(unset)


def print_without_using() -> None:
    """pytest prints the tensors of a test that has failed, which must not add findings to it."""
    real_text = torch._tensor_str._tensor_str

    def text(tensor: Tensor, indent: int) -> Any:
        is_plain = type(tensor) in (torch.Tensor, torch.nn.Parameter) and tensor.layout == torch.strided
        if is_plain and tensor.is_cuda and tensor.numel() <= _MOST_PRINTED:
            with Call():
                tensor = Operand("printing", "a tensor", tensor).peek()[0]
        return real_text(tensor, indent)

    torch._tensor_str._tensor_str = text


def _packed_strides(shape: Any, order: Any) -> tuple[int, ...]:
    """`order` lists the dimensions that are stored, outermost first."""
    strides, size = [0] * len(shape), 1
    for i in reversed(order):
        strides[i] = size
        size *= shape[i] or 1
    return tuple(strides)

"""Computes one of PyTorch's operators on host copies of its CUDA tensors."""

import functools
import math
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch._decomp import decomposition_table

from .. import _native, huge, rounding
from .torch_host_kernels import host_kernel
from .torch_tensors import Operand, Tensor, Unset

# These write all of `self` without reading it.
_OVERWRITES = {
    "_foreach_copy_", "_foreach_zero_", "bernoulli_", "cauchy_", "copy_", "exponential_", "fill_", "geometric_",
    "log_normal_", "normal_", "random_", "uniform_", "zero_",
}  # fmt: skip
# The schemas of these do not say that such arguments are only written.
_HIDDEN_OUTPUTS = {
    "_cummax_helper": {"values", "indices"},
    "_cummin_helper": {"values", "indices"},
    "rrelu_with_noise": {"noise"},
    "rrelu_with_noise_": {"noise"},
}
# These move or leave out the elements of their data, so unset ones pass through them and are no finding yet.
_CARRIERS = {
    "_foreach_copy_", "_index_put_impl_", "addbmm", "addmm", "addmv", "addr", "baddbmm", "cat", "copy_", "flip",
    "gather", "index", "index_add", "index_copy", "index_fill", "index_select", "masked_fill", "masked_scatter",
    "masked_select", "put", "roll", "scatter", "scatter_add", "scatter_reduce", "take", "tril", "triu", "where",
}  # fmt: skip
# These may cross from one device to another, and convert, so that NaN may come out as zero.
_COPIES = {"_foreach_copy_", "copy_"}
_DATA = {"self", "other", "source", "src", "tensors", "values"}
# These take host tensors beside those on the device.
_HOST_ARGUMENTS = {"indices", "input_lengths", "target_lengths", "targets"}
# The schemas of these do not say that they update their statistics.
_UPDATES_STATISTICS = {"batch_norm_update_stats", "native_batch_norm"}
# Operators that end so hide sums that cancel, which a trial of a reference only shows if it rounds each step.
_FUSED_SUMS = ("norm_backward", "softmax_backward_data")
_SUMS = {"addmm", "bmm", "dot", "mean", "mm", "mv", "sum"}

_INTEGER_OF_SIZE = {1: torch.uint8, 2: torch.int16, 4: torch.int32, 8: torch.int64}


def _bits(tensor: Tensor) -> Tensor:
    return tensor.resolve_conj().resolve_neg().view(_INTEGER_OF_SIZE.get(tensor.element_size(), tensor.dtype))


def _with_unset_as(value: float, host: Tensor, unset: Unset) -> Tensor:
    """An integer takes 1 for NaN."""
    value = value if host.is_floating_point() or host.is_complex() else value != 0
    filler = _bits(torch.full((), value, dtype=torch.float32, device="cpu").to(host.dtype))
    return torch.where(unset.flags, filler, _bits(host)).view(host.dtype)


def _overlaps_partly(one: Tensor, other: Tensor) -> bool:
    """This is as much as PyTorch itself detects."""
    (begin, end), (other_begin, other_end) = ((t.data_ptr(), t.data_ptr() + t.nbytes) for t in (one, other))
    is_same = (begin, end, one.stride()) == (other_begin, other_end, other.stride())
    overlap = begin < other_end and other_begin < end and not is_same
    return overlap and all(map(torch.ops.aten.is_non_overlapping_and_dense, (one, other)))


def _mapped(function: Callable[[Tensor], Any], value: Any) -> Any:
    if isinstance(value, list | tuple):
        items = [_mapped(function, item) for item in value]
        return items if isinstance(value, list) else tuple(items)
    return function(value) if isinstance(value, torch.Tensor) else value


def _tensors_in(value: Any) -> Iterator[Tensor]:
    if isinstance(value, list | tuple):
        for item in value:
            yield from _tensors_in(item)
    elif isinstance(value, torch.Tensor):
        yield value


class Operator:
    """One overload, such as `add.Tensor`."""

    def __init__(self, name: str) -> None:
        self.family, _, overload_name = name.partition(".")
        overload = getattr(getattr(torch.ops.aten, self.family), overload_name or "default")
        arguments = overload._schema.arguments
        self.title = f"aten::{self.family}"
        self.kernel = host_kernel(overload)
        self.steps = decomposition_table.get(overload) if self.family.endswith(_FUSED_SUMS) else None
        self.names = [argument.name for argument in arguments]
        self.written = {a.name for a in arguments if a.alias_info is not None and a.alias_info.is_write}
        self.unread = {argument.name for argument in arguments if argument.is_out}
        self.unread |= {"self"} if self.family in _OVERWRITES else _HIDDEN_OUTPUTS.get(self.family, set())
        self.carried = _DATA if {self.family, self.family.removesuffix("_")} & _CARRIERS else set()
        takes_numbers = torch._C._should_allow_numbers_as_tensors(self.family)
        self.needs_tensors = {a.name for a in arguments if a.type == torch.TensorType.get() and not takes_numbers}
        self.is_pointwise = torch.Tag.pointwise in overload.tags
        self.is_random = torch.Tag.nondeterministic_seeded in overload.tags
        self.waits = bool({torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape} & set(overload.tags))

    def compute(self, arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
        if (
            self.family in ("fill_", "zero_")
            and arguments[0].is_contiguous()
            and huge.is_too_many(arguments[0].numel())
        ):
            value = float(arguments[1]) if len(arguments) > 1 and torch.is_tensor(arguments[1]) else (*arguments, 0)[1]
            huge.fill(arguments[0], torch.full((1,), value, dtype=arguments[0].dtype, device="cpu"))
            return arguments[0]
        if rounding.bits is not None and self.steps is not None:
            return self.steps(*arguments, **options)
        return _Computation(self, {**dict(zip(self.names, arguments, strict=False)), **options}, len(arguments)).run()


operator_named = functools.cache(Operator)


class _Computation:
    """One call of an operator."""

    def __init__(self, operator: Operator, arguments: dict[str, Any], positional: int) -> None:
        self._operator, self._arguments, self._positional = operator, arguments, positional
        self._written = operator.written
        if operator.family in _UPDATES_STATISTICS and arguments.get("training", True):
            self._written = self._written | {"running_mean", "running_var"}
        self._unread = operator.unread | ({"momentum_buffer_list"} if arguments.get("is_first_step") else set())
        self._device: Any = arguments.get("device")
        self._outputs: list[Operand] = []
        self._unset: dict[int, Unset] = {}

    def run(self) -> Any:
        self._check_operands()
        hosts = {name: _mapped(functools.partial(self._fetch, name), value) for name, value in self._arguments.items()}
        # PyTorch hands over as a number the tensor that it has wrapped one in.
        for name in self._operator.needs_tensors:
            if isinstance(hosts[name], int | float | complex):
                dtype = torch.result_type(next(_tensors_in(list(hosts.values()))), hosts[name])
                hosts[name] = torch.tensor(hosts[name], dtype=dtype, device="cpu")
        if "device" in hosts:
            hosts["device"] = torch.device("cpu")
        if self._unset:
            result, written, unset = self._probe(hosts)
        else:
            (result, written), unset = self._call(hosts), {}
        # A result that is one of the written tensors stands for that tensor on the device.
        originals = {id(host): operand.tensor for operand, host in zip(self._outputs, written, strict=True)}
        result = _mapped(lambda host: originals[id(host)] if id(host) in originals else self._new(host, unset), result)
        for operand, host in zip(self._outputs, written, strict=True):
            self._store(operand, host, unset.get(id(host)))
        if self._host_waits():
            _native.check(_native.synchronize_stream(torch._C._cuda_getCurrentRawStream(self._device.index or 0)))
        return result

    def _check_operands(self) -> None:
        """Raises the errors of a card's kernel that the host copies would hide."""
        tensors = [(name, tensor) for name, value in self._arguments.items() for tensor in _tensors_in(value)]
        self._device = self._device or next(tensor.device for _, tensor in tensors if tensor.is_cuda)
        for name, tensor in tensors:
            self._require_strided(tensor)
            may_be_on_host = tensor.is_cpu and (tensor.dim() == 0 or name in _HOST_ARGUMENTS)
            if tensor.device != self._device and not may_be_on_host and self._operator.family not in _COPIES:
                raise RuntimeError(
                    f"Expected all tensors to be on the same device, but '{name}' of {self._operator.title} is on "
                    f"{tensor.device} and others are on {self._device}"
                )
            is_checked = self._operator.is_pointwise and name in self._written
            if is_checked and any(_overlaps_partly(tensor, other) for _, other in tensors):
                raise RuntimeError(
                    "unsupported operation: some elements of the input tensor and the written-to tensor refer to a "
                    "single memory location"
                )

    def _fetch(self, name: str, tensor: Tensor) -> Tensor:
        if not tensor.is_cuda:
            return tensor
        operand = Operand(self._operator.title, f"'{name}'", tensor)
        if name in self._written:
            self._outputs.append(operand)
        if name in self._unread:
            return operand.room()
        if name not in self._operator.carried:
            return operand.read()
        host, unset = operand.peek()
        if unset is not None:
            self._unset[id(host)] = unset
        return host

    def _require_strided(self, tensor: Tensor) -> None:
        if tensor.layout != torch.strided:
            raise _native.refuse(
                f"the program calls {self._operator.title} for a sparse tensor, which is not supported"
            )

    def _call(self, hosts: dict[str, Any]) -> tuple[Any, list[Tensor]]:
        """Returns the host's result, and the host copies of `_outputs`."""
        items = list(hosts.items())
        arguments, options = [value for _, value in items[: self._positional]], dict(items[self._positional :])
        call = self._call_seeded if self._operator.is_random else self._operator.kernel
        result = call(*arguments, **options)
        pairs = (
            pair
            for name, value in items
            if name in self._written
            for pair in zip(_tensors_in(self._arguments[name]), _tensors_in(value), strict=True)
        )
        return result, [host for tensor, host in pairs if tensor.is_cuda]

    def _call_seeded(self, *arguments: Any, **options: Any) -> Any:
        """The numbers follow from the state of the CUDA generator, which moves on. The host's own stays as it is."""
        generator = self._arguments.get("generator") or torch.cuda.default_generators[self._device.index or 0]
        offset = generator.get_offset()
        generator.set_offset(offset + 4)
        options = {name: None if name == "generator" else value for name, value in options.items()}
        arguments = tuple(None if isinstance(value, torch.Generator) else value for value in arguments)
        state = torch.default_generator.get_state()
        torch.default_generator.manual_seed(hash((generator.initial_seed(), offset)) % 2**32)
        try:
            return self._operator.kernel(*arguments, **options)
        finally:
            torch.default_generator.set_state(state)

    def _probe(self, hosts: dict[str, Any]) -> tuple[Any, list[Tensor], dict[int, Unset]]:
        """Computes with zeros for the unset elements, and again with others. What differs came from them."""

        def call_with(value: float) -> tuple[Any, list[Tensor]]:
            def filled(host: Tensor) -> Tensor:
                return _with_unset_as(value, host, self._unset[id(host)]) if id(host) in self._unset else host.clone()

            return self._call({name: _mapped(filled, host) for name, host in hosts.items()})

        # No sum absorbs a NaN.
        first, second = call_with(0), call_with(1 if self._operator.family in _COPIES else math.nan)
        address = next(iter(self._unset.values())).address
        pairs = zip(_tensors_in(first), _tensors_in(second), strict=True)
        return *first, {id(a): Unset(_bits(a) != _bits(b), address) for a, b in pairs}

    def _new(self, host: Tensor, unset: dict[int, Unset]) -> Tensor:
        self._require_strided(host)
        tensor = torch.empty_like(host, device=self._device)
        flags = unset.get(id(host))
        if rounding.bits is not None and host.dtype == torch.float64:
            inexact = rounding.summed if self._operator.family in _SUMS else rounding.rounded
            host = torch.from_numpy(inexact(host.numpy(force=True)))
        Operand(self._operator.title, "its result", tensor).write(host, flags)
        return tensor

    def _store(self, operand: Operand, host: Tensor, unset: Unset | None) -> None:
        if operand.tensor.shape != host.shape:
            operand.tensor.resize_(host.shape)
            operand = Operand(self._operator.title, "its result", operand.tensor)
        operand.write(host, unset)

    def _host_waits(self) -> bool:
        """On a card, the host waits for a result that decides a Python value or a shape."""
        if self._operator.family != "index":
            return self._operator.waits
        return any(index.dtype == torch.bool for index in _tensors_in(self._arguments["indices"]))

"""Holds a function to a reference that is computed in double precision.

No fixed tolerance suits a fuzzer, which soon finds the sum that cancels. So the bound comes from the problem:
a sound kernel gives the exact result for inputs that are a few roundings off, but for the roundings of its own
steps. Trials of the reference show how far both move the result.
"""

import math
import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy

from . import _native, huge, rounding
from .comparisons import has_shape, judge, largest, wrong_elements
from .data import DataDraws
from .layouts import Kind
from .results import Result, is_on_device, is_tensor, result_of

_TRIALS = 12
# Kernels lose this much of an ordinary input's magnitude in single precision, as in 1 + tanh(x) far below zero.
_SINGLE_PRECISION_FLOOR = 2.0**-22
# A larger input, such as a mask of -1e9, says nothing of what the others lose.
_ORDINARY_MAGNITUDE = 8.0
_MAX_GRADIENT_EXTENT = 2**20


def _mapped(function: Callable[[Any], Any], value: Any) -> Any:
    """Applies the function to all that lies within lists, tuples and dictionaries."""
    if isinstance(value, dict):
        return {key: _mapped(function, item) for key, item in value.items()}
    if isinstance(value, list | tuple) and not isinstance(value, Result) and _leaves(value, _is_data_or_result):
        items = [_mapped(function, item) for item in value]
        return getattr(value, "_make", type(value) if type(value) is list else tuple)(items)
    return function(value)


def _leaves(value: Any, is_wanted: Callable[[Any], bool]) -> list[Any]:
    if isinstance(value, dict | list | tuple) and not isinstance(value, Result):
        items = value.values() if isinstance(value, dict) else value
        return [leaf for item in items for leaf in _leaves(item, is_wanted)]
    return [value] if is_wanted(value) else []


def _listed(outputs: Any) -> list[Any]:
    return _leaves(outputs, lambda output: output is not None)


def _is_data_or_result(value: Any) -> bool:
    return is_tensor(value) or is_on_device(value) or isinstance(value, numpy.ndarray | Result)


def _is_huge(value: Any) -> bool:
    return is_tensor(value) and huge.is_too_many(value.numel())


def _labels_of(label: str, outputs: Sequence[Any]) -> list[str]:
    return [label] if len(outputs) == 1 else [f"output {i} of {label}" for i in range(len(outputs))]


def _rows_of(label: str, tensor: Any, runs: Sequence[range]) -> Result:
    parts = [result_of(label, tensor.detach()[run.start : run.stop], True) for run in runs]
    unknown = numpy.concatenate([numpy.broadcast_to(part.unknown, part.values.shape) for part in parts])
    return Result(numpy.concatenate([part.values for part in parts]), parts[0].limits, tensor, unknown)


def _is_differentiable(value: Any) -> bool:
    return is_tensor(value) and (value.is_floating_point() or value.is_complex())


def _like(copy: Result, values: Any) -> Any:
    """Returns the values as the framework's own, with floats in double precision."""
    source = copy.source
    if not is_tensor(source):
        return sys.modules["cupy"].asarray(values) if is_on_device(source) else values
    import torch

    tensor = source.new_tensor(values, dtype=source.dtype if copy.limits is None else torch.float64)
    return torch.view_as_complex(tensor) if source.is_complex() else tensor


def _gradients(outputs: Sequence[Any], upstream: Sequence[Any], inputs: Sequence[Any]) -> list[Any]:
    """An input that the outputs do not depend on has a gradient of zero."""
    import torch

    pairs = [pair for pair in zip(outputs, upstream, strict=True) if pair[1] is not None and pair[0].requires_grad]
    if not pairs:
        return [torch.zeros_like(tensor) for tensor in inputs]
    roots, seeds = zip(*pairs, strict=True)
    return list(torch.autograd.grad(roots, inputs, seeds, materialize_grads=True))


class _Reference:
    """It keeps copies of the arguments, since the function under test may work in place."""

    def __init__(self, function: Callable[..., Any], arguments: Sequence[Any]) -> None:
        self._function = function
        self.arguments = _mapped(lambda v: result_of("an argument", v) if _is_data_or_result(v) else v, arguments)
        self._floats = _leaves(self.arguments, lambda v: isinstance(v, Result) and v.limits is not None)
        self.upstream: list[Result | None] = []

    def evaluate(self, error: float = 0, trial: int = 0) -> list[Any]:
        """Returns the outputs and then any gradients, for inputs that are off by up to a relative `error`."""
        generator = numpy.random.default_rng(trial) if error else None

        def widened(value: Any) -> Any:
            if not isinstance(value, Result):
                return value
            values = value.values.copy()
            if generator is not None and value.limits is not None:
                values = rounding.rounded(values * (1 + generator.uniform(-error, error, values.shape)))
            return _like(value, values)

        arguments = _mapped(widened, self.arguments)
        inputs = [value.requires_grad_() for value in _leaves(arguments, _is_differentiable) if self.upstream]
        outputs = _listed(self._function(*arguments))
        if len(outputs) == len(self.upstream):
            outputs += _gradients(outputs, [widened(value) for value in self.upstream], inputs)
        return [result_of("the reference", output).values for output in outputs]

    def bound(self, index: int, exact: Any, actual: Result, precision: float | None) -> Any:
        """An integer may only differ where such inputs change it, as at a tie."""
        if precision is None:
            precision = actual.precision or max([value.precision for value in self._floats], default=0)
        bound: Any = 0
        least: Any = 0
        if actual.limits is not None:
            bound = precision * (numpy.nan_to_num(numpy.abs(exact), posinf=0) + float(actual.limits.smallest_normal))
            magnitude = min(max([largest(value.values) for value in self._floats], default=0), _ORDINARY_MAGNITUDE)
            # What a backward pass loses is scaled by the gradient that it is given.
            magnitude *= max([1, *(largest(value.values) for value in self.upstream if value is not None)])
            least = bound + min(precision, _SINGLE_PRECISION_FLOOR) * magnitude
        moved = numpy.zeros(exact.shape)
        for trial in range(_TRIALS if precision else 0):
            if not wrong_elements(exact, actual, bound).any():
                break
            with numpy.errstate(all="ignore"), rounding.keeping(2 - round(math.log2(precision)), trial):
                if (values := self.evaluate(precision, trial)[index]).shape == exact.shape:
                    moved = numpy.maximum(moved, numpy.nan_to_num(numpy.abs(values - exact.astype(float)), posinf=0))
            # The trials may by chance hardly move an element, so each gets a share of the greatest move too.
            bound = moved if actual.limits is None else least + 2 * moved + largest(moved) / 4
        return bound


class ReferenceComparisons(DataDraws):
    def compare(
        self,
        function: Callable[..., Any],
        reference: Callable[..., Any],
        *arguments: Any,
        gradients: bool = False,
        precision: float | None = None,
        label: str | None = None,
    ) -> bool:
        """Expects both to give the same for the arguments, which the reference gets in double precision.

        Each returns a tensor or an array, or a tuple of them. `gradients` also compares the gradient of each
        float tensor, for a drawn gradient of the outputs. `precision` is the relative error of the function's
        arithmetic, and is by default a few steps of each result's type.
        """
        label = label or getattr(function, "__name__", "the result").replace("<lambda>", "the result")
        if _leaves(arguments, _is_huge):
            return self._compare_rows(function, reference, arguments, gradients, precision, label)
        exact = _Reference(reference, arguments)
        if gradients:
            arguments = _mapped(lambda v: v.detach().requires_grad_() if _is_differentiable(v) else v, arguments)
        outputs = _listed(function(*arguments))
        if not outputs:
            raise _native.refuse(f"'{label}' returns nothing to compare")
        labels = _labels_of(label, outputs)
        results = [result_of(*pair, True) for pair in zip(labels, outputs, strict=True)]
        if gradients:
            inputs = {
                f"{i}" if leaf is value else f"{i}, tensor {j},": leaf
                for i, value in enumerate(arguments)
                for j, leaf in enumerate(_leaves(value, _is_differentiable))
            }
            upstream = [
                self._gradient(f"gradient of {name}", output) if _is_differentiable(output) else None
                for name, output in zip(labels, outputs, strict=True)
            ]
            if not inputs or all(value is None for value in upstream):
                raise _native.refuse(f"the gradients of '{label}' need a float tensor going in, and one coming out")
            exact.upstream = [None if value is None else result_of("a gradient", value) for value in upstream]
            labels += [f"gradient of argument {i} of {label}" for i in inputs]
            found = _gradients(outputs, upstream, list(inputs.values()))
            results += [result_of(*pair, True) for pair in zip(labels[len(outputs) :], found, strict=True)]
        expected = exact.evaluate()
        if len(expected) != len(results):
            raise _native.refuse(f"'{label}' and its reference return different numbers of results")
        matches = True
        for index, (name, values, result) in enumerate(zip(labels, expected, results, strict=True)):
            if not has_shape(name, values, result):
                return False
            matches &= judge(name, values, result, exact.bound(index, values, result, precision))
        return matches

    def _compare_rows(
        self,
        function: Callable[..., Any],
        reference: Callable[..., Any],
        arguments: Sequence[Any],
        gradients: bool,
        precision: float | None,
        label: str,
    ) -> bool:
        """The reference gets only the rows that are compared. A backward pass is run for the checkers alone."""
        batch = _leaves(arguments, _is_huge)[0].shape[:1]
        kept = _mapped(lambda v: result_of("an argument", v) if is_tensor(v) and not _is_huge(v) else v, arguments)
        if gradients:
            arguments = _mapped(lambda v: v.detach().requires_grad_() if _is_differentiable(v) else v, arguments)
        outputs = _listed(function(*arguments))
        compared = [(i, output) for i, output in enumerate(outputs) if is_tensor(output) and output.shape[:1] == batch]
        labels = _labels_of(label, outputs)
        runs = huge.known_rows(compared[0][1]) if compared else []
        results = {i: _rows_of(labels[i], output, runs) for i, output in compared}
        if gradients:
            upstream = [
                self.tensor(f"gradient of {name}", output.shape, output.dtype) if _is_differentiable(output) else None
                for name, output in zip(labels, outputs, strict=True)
            ]
            _gradients(outputs, upstream, _leaves(arguments, _is_differentiable))
        if not results:
            return True
        rows = numpy.concatenate(runs)

        def cut(value: Any) -> Any:
            if _is_huge(value):
                return result_of("an argument", huge.drawn_rows(value, rows))._replace(source=value)
            is_batch = isinstance(value, Result) and value.values.shape[:1] == batch
            return value._replace(values=value.values[rows]) if is_batch else value

        exact = _Reference(reference, _mapped(cut, kept))
        expected = exact.evaluate()
        if len(expected) != len(outputs):
            raise _native.refuse(f"'{label}' and its reference return different numbers of results")
        verdicts = [
            has_shape(labels[i], expected[i], result)
            and judge(labels[i], expected[i], result, exact.bound(i, expected[i], result, precision), rows)
            for i, result in results.items()
        ]
        return all(verdicts)

    def _gradient(self, label: str, output: Any) -> Any:
        """Autograd hands a backward pass any view, and after a sum one element for all."""
        if output.is_complex():
            return sys.modules["torch"].view_as_complex(self.tensor(label, (*output.shape, 2), output.real.dtype))
        form = self.pick(f"form of {label}", ["contiguous", "view", "broadcast"]) if output.dim() else "contiguous"
        if form == "broadcast":
            return self.tensor(label, (), output.dtype).expand(output.shape)
        layout: Kind = "any" if form == "view" else "contiguous"
        return self.tensor(label, output.shape, output.dtype, layout=layout, max_extent=_MAX_GRADIENT_EXTENT)

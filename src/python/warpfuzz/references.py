"""Holds a function to a reference that is computed in double precision.

No fixed tolerance suits a fuzzer, which soon finds the sum that cancels. So the bound comes from the problem:
a sound kernel gives the exact result for inputs that are a few roundings off, and the reference shows how far
such inputs move the result.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy

from . import _native
from .comparisons import has_shape, judge, largest, wrong_elements
from .data import DataDraws
from .results import Result, is_tensor, result_of

_TRIALS = 4
# Kernels lose about this much of their inputs' magnitude in single precision, as in 1 + tanh(x) far below zero.
_SINGLE_PRECISION_FLOOR = 2.0**-22


def _listed(outputs: Any) -> list[Any]:
    return list(outputs) if isinstance(outputs, tuple | list) else [outputs]


def _is_data(value: Any) -> bool:
    return is_tensor(value) or isinstance(value, numpy.ndarray)


def _is_differentiable(value: Any) -> bool:
    return is_tensor(value) and value.is_floating_point()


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
        self.arguments = [result_of("an argument", value) if _is_data(value) else value for value in arguments]
        self.upstream: list[Result | None] = []

    def evaluate(self, error: float = 0, trial: int = 0) -> list[Any]:
        """Returns the outputs and then any gradients, for inputs that are off by up to a relative `error`."""
        generator = numpy.random.default_rng(trial) if error else None

        def widened(value: Any) -> Any:
            if not isinstance(value, Result):
                return value
            values = value.values.copy()
            if generator is not None and value.limits is not None:
                values *= 1 + generator.uniform(-error, error, values.shape)
            return value.source.new_tensor(values, dtype=_wide_type(value)) if is_tensor(value.source) else values

        arguments = [widened(value) for value in self.arguments]
        inputs = [value.requires_grad_() for value in arguments if self.upstream and _is_differentiable(value)]
        outputs = _listed(self._function(*arguments))
        if len(outputs) == len(self.upstream):
            outputs += _gradients(outputs, [widened(value) for value in self.upstream], inputs)
        return [result_of("the reference", output).values for output in outputs]

    def bound(self, index: int, exact: Any, actual: Result, precision: float) -> Any:
        magnitudes = numpy.nan_to_num(numpy.abs(exact), posinf=0)
        bound = precision * (magnitudes + float(actual.limits.smallest_normal))
        if not wrong_elements(exact, actual, bound).any():
            return bound
        with numpy.errstate(all="ignore"):
            moves = [numpy.abs(self.evaluate(precision, trial)[index] - exact) for trial in range(_TRIALS)]
        moved = numpy.nan_to_num(numpy.max(moves, axis=0), posinf=0)
        floats = [value for value in self.arguments if isinstance(value, Result) and value.limits is not None]
        floor = min(precision, _SINGLE_PRECISION_FLOOR) * max([largest(value.values) for value in floats], default=0)
        # A few trials may by chance hardly move an element, so each gets a share of the greatest move too.
        return bound + 2 * moved + largest(moved) / 4 + floor


def _wide_type(value: Result) -> Any:
    import torch

    return value.source.dtype if value.limits is None else torch.float64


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
        exact = _Reference(reference, arguments)
        if gradients:
            arguments = tuple(v.detach().requires_grad_() if _is_differentiable(v) else v for v in arguments)
        outputs = _listed(function(*arguments))
        labels = [label] if len(outputs) == 1 else [f"output {i} of {label}" for i in range(len(outputs))]
        results = [result_of(*pair) for pair in zip(labels, outputs, strict=True)]
        if gradients:
            inputs = {i: value for i, value in enumerate(arguments) if _is_differentiable(value)}
            upstream = [
                self.tensor(f"gradient of {name}", output.shape, output.dtype) if _is_differentiable(output) else None
                for name, output in zip(labels, outputs, strict=True)
            ]
            if not inputs or all(value is None for value in upstream):
                raise _native.refuse(f"the gradients of '{label}' need a float tensor going in, and one coming out")
            exact.upstream = [None if value is None else result_of("a gradient", value) for value in upstream]
            labels += [f"gradient of argument {i} of {label}" for i in inputs]
            found = _gradients(outputs, upstream, list(inputs.values()))
            results += [result_of(*pair) for pair in zip(labels[len(outputs) :], found, strict=True)]
        expected = exact.evaluate()
        if len(expected) != len(results):
            raise _native.refuse(f"'{label}' and its reference return different numbers of results")
        matches = True
        for index, (name, values, result) in enumerate(zip(labels, expected, results, strict=True)):
            if not has_shape(name, values, result):
                return False
            bound = 0 if result.limits is None else exact.bound(index, values, result, precision or result.precision)
            matches &= judge(name, values, result, bound)
        return matches

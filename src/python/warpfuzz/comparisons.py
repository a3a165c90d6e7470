"""Compares results within a bound. A comparison that fails reports a `wrong-result`, and the case goes on."""

from typing import Any

import numpy

from . import _native
from ._calls import current_place
from .results import Result, result_of


def largest(values: Any) -> float:
    """Returns the greatest finite magnitude."""
    return float(numpy.abs(values).max(initial=0, where=numpy.isfinite(values)))


def wrong_elements(expected: Any, actual: Result, bound: Any) -> Any:
    return _differing(expected, actual, bound) & numpy.logical_not(actual.unknown)


def _differing(expected: Any, actual: Result, bound: Any) -> Any:
    """NaN matches only NaN. An infinity matches itself, or a value that the result's type may round to it."""
    values = actual.values
    if actual.limits is None and expected.dtype.kind != "f" and not numpy.any(bound):
        return expected != values
    with numpy.errstate(all="ignore"):
        wrong = ~(numpy.abs(expected - values.astype(numpy.float64)) <= bound) | numpy.isinf(expected)
        if not wrong.any():
            return wrong
        most = numpy.inf if actual.limits is None else float(actual.limits.max)
        overflows = numpy.isinf(values) & (numpy.sign(values) * expected + bound > most)
    return wrong & ~((expected == values) | (numpy.isnan(expected) & numpy.isnan(values)) | overflows)


def has_shape(label: str, expected: Any, actual: Result) -> bool:
    if expected.shape != actual.values.shape:
        shapes = (str(expected.shape), str(actual.values.shape))
        _native.fail(label, f"{label} has the wrong shape", *shapes, *current_place())
    return bool(expected.shape == actual.values.shape)


def judge(label: str, expected: Any, actual: Result, bound: Any, rows: Any = None) -> bool:
    """The two have one shape. If they are only some rows of a tensor, `rows` has the index of each."""
    wrong = numpy.asarray(wrong_elements(expected, actual, bound), order="C")
    if not wrong.any():
        return True
    first = tuple(numpy.argwhere(wrong)[0].tolist())
    leeway = numpy.broadcast_to(bound, wrong.shape)[first]
    place = first if rows is None else (int(rows[first[0]]), *first[1:])
    texts = (
        f"{expected[first]}" + (f" +/- {leeway:.3g}" if leeway else ""),
        f"{actual.values[first]}" + (f" at {list(place)}" if len(first) > 1 or rows is not None else ""),
    )
    columns = wrong.shape[-1] if wrong.ndim else 1
    element = actual.device_element(place)
    _native.mismatch(label, wrong.ctypes.data, wrong.size, columns, *texts, *element, *current_place())
    return False


class Comparisons:
    """Operands are tensors, arrays of NumPy or CuPy, lists or numbers. Each method says whether they match."""

    def expect_equal(self, label: str, expected: Any, actual: Any) -> bool:
        """NaN equals NaN, and -0 equals 0."""
        return self.expect_close(label, expected, actual, rtol=0, atol=0)

    def expect_close(
        self, label: str, expected: Any, actual: Any, *, rtol: float | None = None, atol: Any = None
    ) -> bool:
        """Expects |expected - actual| <= atol + rtol * |expected|.

        By default `rtol` is a few steps of the type of `actual`, and `atol` is that much of the largest element.
        """
        result, wanted = result_of(label, actual, True), result_of(f"the expected {label}", expected).values
        if not has_shape(label, wanted, result):
            return False
        rtol = result.precision if rtol is None else rtol
        magnitudes = numpy.nan_to_num(numpy.abs(wanted.astype(numpy.float64)), posinf=0)
        atol = rtol * largest(magnitudes) if atol is None else result_of("atol", atol).values
        return judge(label, wanted, result, atol + rtol * magnitudes)

    def fail(self, label: str, message: str) -> None:
        """Reports a `wrong-result`. Failures with equal labels are one finding, so keep values out of the label."""
        _native.fail(label, message, "", "", *current_place())

"""Properties that need only NumPy. A docstring holds the patterns of the finding or error that is due."""

import ctypes
import itertools
import os

import numpy
import warpfuzz

kernels = warpfuzz.load("kernels.cu")


class Range(ctypes.Structure):
    _fields_ = (("begin", ctypes.c_int), ("end", ctypes.c_int))


def scaled(x, factor=3, short_by=0):
    y = warpfuzz.empty(x.shape)
    kernels.scale[(x.size + 31) // 32, 32](x, y, factor, x.size - short_by)
    return y


@warpfuzz.property
def correct(c):
    c.compare(scaled, lambda x: 3 * x, c.array("x", c.shape("shape", (1, 5), (1, 40)), special=True, high=3e38))


@warpfuzz.property
def views_and_structures(c):
    starts = c.ragged("batch", 4, 9, min_length=1)
    x = c.array("x", starts[-1], numpy.float64, layout="any")
    sums = warpfuzz.empty(len(starts) - 1, numpy.float64)
    for i, bounds in enumerate(itertools.pairwise(starts)):
        kernels.segment_sum[1, 1](x, x.strides[0] // 8, Range(*bounds), sums[i:])
    c.expect_close("sums", numpy.add.reduceat(x, starts[:-1]), sums, atol=1e-12)


@warpfuzz.property
def its_own_random_numbers_repeat(c):
    x = numpy.random.rand(c.integer("n", 1, 1 + numpy.random.randint(9))).astype(numpy.float32)
    c.expect_close("scaled", 3 * x, scaled(x))


@warpfuzz.property
def overrun(c):
    r"""^out-of-bounds
    4-byte array 'x', float32\[1\]
    \| if \(i < n \+ Extra\)
    n = 1$"""
    x = c.array("x", c.dimension("n", 1, 100))
    kernels["faulty::twice<1>"][(x.size + 31) // 32, 32](x, x.size)


@warpfuzz.property
def slightly_wrong(c):
    r"""^wrong-result
    x = \[1\]"""
    c.compare(lambda x: scaled(x, 3.001), lambda x: 3 * x, c.array("x", c.dimension("n", 1, 100)))


@warpfuzz.property
def unwritten_output(c):
    r"""^uninitialized-read
    reads element \[0\] of 'scaled'"""
    x = c.array("x", c.dimension("n", 1, 100))
    c.expect_close("scaled", 3 * x, scaled(x, short_by=1))


@warpfuzz.property
def failed_assertion(c):
    r"""^wrong-result
    \| assert c.integer
    n = 70$"""
    assert c.integer("n", 0, 100) < 70


@warpfuzz.property
def exception(c):
    r"""^crash
    uncaught ZeroDivisionError
    \| 1 // \(c.integer"""
    1 // (c.integer("n", 0, 100) // 10 - 5)


@warpfuzz.property
def dies(c):
    """^crash
    n = 20$"""
    if c.integer("n", 0, 100) >= 20:
        os.abort()


@warpfuzz.property
def wrong_argument(c):
    """argument 4 of scale.* cannot be 2147483648"""
    kernels.scale[1, 1](None, None, 1.0, 2**31)


@warpfuzz.property
def missing_kernel(c):
    """kernels.cu has no kernel named scales; it has: .*segment_sum"""
    kernels.scales[1, 1]()


@warpfuzz.property
def returns_its_verdict(c):
    """returned a bool; a property must compare or assert"""
    return False


@warpfuzz.property
def rejects_everything(c):
    """rejected"""
    try:  # noqa: SIM105
        c.assume(False)
    except Exception:
        pass


@warpfuzz.property
def a_huge_argument_does_not_widen_the_bound(c):
    """^wrong-result"""
    x = c.array("x", 4)
    c.compare(lambda x, _mask: scaled(x), lambda x, mask: numpy.exp(x + mask), x, numpy.float32([0, 0, 0, -1e9]))


@warpfuzz.property
def arrays_in_a_list_are_copied_for_the_reference(c):
    """^wrong-result"""

    def cleared(arrays):
        kernels.scale[1, 4](arrays[0], arrays[0], 0, 4)
        return arrays[0]

    c.compare(cleared, lambda arrays: arrays[0], [c.array("x", 4)])


@warpfuzz.property
def drawn_bytes_are_set_whatever_they_hold(c):
    x = c.array("x", (3, 3), numpy.int8, low=-5, high=-4, layout="any")
    c.expect_equal("3x", 3 * x, scaled(x.astype(numpy.float32, order="C")))
    c.expect_equal("x", x.tolist(), x)


@warpfuzz.property
def a_float_for_an_integer(c):
    """argument 4 of scale.* cannot be 3.0: it takes int"""
    kernels.scale[1, 1](None, None, 1.0, numpy.float32(3))


@warpfuzz.property
def a_bad_draw(c):
    """'b' cannot be drawn: its probability"""
    c.boolean("b", 2)

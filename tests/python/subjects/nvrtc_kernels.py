"""Tests that compile through NVRTC. A docstring holds the patterns of the failure that is due."""

import cupy
import numpy
from cuda.bindings import runtime

from cuda import core

SOURCE = """
extern "C" __global__ void twice(float* x, int n) {
  if (threadIdx.x < n) x[threadIdx.x] *= 2;
}
"""


def test_cupy_runs_a_raw_kernel_and_its_own():
    x = cupy.arange(50, dtype=cupy.float32)
    cupy.RawKernel(SOURCE, "twice")((1,), (64,), (x, numpy.int32(50)))
    assert (x + 1).sum() == 2500


def test_cupy_has_exact_bounds():
    r"""^out-of-bounds
    200-byte CuPy array, just past the end
    \| if \(threadIdx.x < n\)
    allocated\n.*\n.*\| x = cupy.zeros
    float32\[50\] with strides \(1,\)"""
    x = cupy.zeros(50, dtype=cupy.float32)
    cupy.RawKernel(SOURCE, "twice")((1,), (64,), (x, numpy.int32(51)))


def test_cupy_draws_random_numbers():
    cupy.random.seed(1)
    first = cupy.random.rand(500).get()
    cupy.random.seed(1)
    assert (first == cupy.random.rand(500).get()).all()
    assert 0.4 < first.mean() < 0.6
    assert 0.8 < cupy.random.randn(500, dtype=cupy.float32).get().std() < 1.2


def launch_with_cuda_core(n):
    device = core.Device()
    device.set_current()
    options = core.ProgramOptions(arch=f"sm_{device.arch}")
    kernel = core.Program(SOURCE, "c++", options).compile("cubin").get_kernel("twice")
    x = cupy.asarray(numpy.ones(50, numpy.float32))
    core.launch(device.default_stream, core.LaunchConfig(grid=1, block=64), kernel, x.data.ptr, numpy.int32(n))
    device.sync()
    return x.get()


def test_cuda_core_runs_a_cubin():
    assert launch_with_cuda_core(50).sum() == 100


def test_cuda_core_has_lines():
    r"""^out-of-bounds
    \| if \(threadIdx.x < n\)
    launched\n.*\n.*\| core.launch"""
    launch_with_cuda_core(51)


def test_the_bindings_reach_the_same_device():
    x = cupy.ones(4, dtype=cupy.uint8)
    assert runtime.cudaMemset(x.data.ptr, 7, 3) == (runtime.cudaError_t.cudaSuccess,)
    assert x.tolist() == [7, 7, 7, 1]

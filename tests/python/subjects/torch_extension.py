"""Tests of a C++ extension. A docstring holds the patterns of the failure that is due."""

import torch
from torch.utils.cpp_extension import load_inline

# Without PyTorch's usual headers it compiles in a fraction of the time.
SOURCE = """
#include <ATen/ops/ones.h>
#include <torch/library.h>
__global__ void count_up(float* x) { x[threadIdx.x] += threadIdx.x; }
at::Tensor counted(int64_t n, int64_t threads) {
  at::Tensor x = at::ones({n}, at::kCUDA);
  count_up<<<1, threads>>>(x.data_ptr<float>());
  return x;
}
TORCH_LIBRARY(subject, library) { library.def("counted", counted); }
"""
load_inline("subject", [], SOURCE, is_python_module=False, no_implicit_headers=True)


def test_an_extension_calls_an_operator_and_its_own_kernel():
    assert torch.ops.subject.counted(4, 4).tolist() == [1, 2, 3, 4]


def test_an_extension_overruns():
    r"""^out-of-bounds
    16-byte tensor float32\[4\]
    in count_up\n.*\| __global__ void count_up
    allocated\n.*\n.*\| torch.ops.subject.counted\(4, 5\)"""
    torch.ops.subject.counted(4, 5)


def test_an_error_that_nothing_asks_for_does_not_end_the_session():
    """^invalid-launch"""
    torch.ops.subject.counted(4, 2000)

"""Gives each of PyTorch's tensors an allocation of its own, and has the host compute PyTorch's operators."""

import os
from types import ModuleType

from .. import _native
from .._home import cache_folder
from . import hide

_OLDEST_VERSION = "2.9"


def prepare(torch: ModuleType) -> None:
    hide(torch)
    # The caching allocator would hide overruns, and cudaFree's wait would hide races between streams.
    os.environ["PYTORCH_ALLOC_CONF"] = os.environ["PYTORCH_CUDA_ALLOC_CONF"] = "backend:cudaMallocAsync"
    os.environ.pop("PYTORCH_NO_CUDA_MEMORY_CACHING", None)
    os.environ["USE_PYTORCH_KERNEL_CACHE"] = "0"
    os.environ["TORCHINDUCTOR_CACHE_DIR"] = str(cache_folder("inductor"))


def attach(torch: ModuleType) -> None:
    if torch.version.cuda is None:
        return
    if torch.__version__ < _OLDEST_VERSION:
        raise _native.refuse(f"warpfuzz needs PyTorch {_OLDEST_VERSION} or later, and this is {torch.__version__}")
    from . import torch_dispatch, torch_tensors

    torch_dispatch.register_kernels()
    torch_tensors.print_without_using()
    # These would choose operators that the host does not have.
    torch.backends.cudnn.enabled = False
    for kernel in ("flash", "mem_efficient", "cudnn", "math"):
        getattr(torch._C, f"_set_sdp_use_{kernel}")(kernel == "math")
        setattr(torch._C, f"_set_sdp_use_{kernel}", lambda _enabled: None)
    # NVML would count the machine's real cards.
    torch.cuda._device_count_nvml = lambda: -1
    # A backward pass then has the user's lines on its stack.
    torch.autograd.set_multithreading_enabled(False)

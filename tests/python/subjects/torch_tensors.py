r"""Tests that launch no kernel of their own. A docstring holds the patterns of the failure that is due."""

import threading

import pytest
import torch
from torch.nn import functional


def half_written(dtype=torch.float32):
    tensor = torch.empty(4, 6, dtype=dtype, device="cuda")
    tensor[:, :3] = 1
    return tensor


VIEWS = [
    lambda x: x,
    lambda x: x.permute(2, 0, 1),
    lambda x: x[1:, ::2, 3],
    lambda x: x[::2, 1:3, ::3],
    lambda x: x[:, :1].expand(3, 7, 5),
    lambda x: x.flatten().unfold(0, 4, 2),
    lambda x: x[:0],
    lambda x: x[1, 2, 3],
]


@pytest.mark.parametrize("view", VIEWS)
def test_operators_see_the_elements_of_any_view(view):
    host = torch.arange(60.0).view(3, 4, 5)
    result = view(host.cuda()).exp2() + 1
    assert result.is_cuda
    assert result.stride() == (view(host).exp2() + 1).stride()
    assert torch.equal(result.cpu(), view(host).exp2() + 1)


@pytest.mark.parametrize("view", VIEWS[:4])
def test_an_update_in_place_changes_only_its_view(view):
    host = torch.arange(60.0).view(3, 4, 5)
    device = host.cuda()
    assert view(device).mul_(-1).data_ptr() == view(device).data_ptr()
    view(host).mul_(-1)
    assert torch.equal(device.cpu(), host)


def test_an_output_argument_is_resized():
    out = torch.empty(0, device="cuda")
    assert torch.add(torch.ones(2, 3, device="cuda"), 1, out=out) is out
    assert out.tolist() == [[2] * 3] * 2


def test_a_number_keeps_the_type_of_the_tensor():
    x = torch.arange(5, dtype=torch.int32, device="cuda")
    assert ((x % 3).dtype, (x % 3).tolist(), (x % 1.5).dtype) == (torch.int32, [0, 1, 2, 0, 1], torch.float32)


def test_conjugate_views_keep_their_meaning():
    host = torch.tensor([[1 + 2j, 3j], [2 - 1j, 4]])
    assert torch.equal((host.cuda().mH @ host.cuda()).cpu(), host.mH @ host)


def test_a_model_trains_as_on_the_host():
    def train(device):
        torch.manual_seed(0)
        layers = [torch.nn.Conv1d(2, 4, 3), torch.nn.BatchNorm1d(4), torch.nn.LayerNorm(6), torch.nn.Linear(6, 3)]
        model = torch.nn.Sequential(*layers).to(device)
        optimizer = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9)
        for x in torch.randn(2, 5, 2, 8).to(device):
            y = model(x)
            functional.scaled_dot_product_attention(y, y, y).square().mean().backward()
            optimizer.step()
        return {name: value.cpu() for name, value in model.state_dict().items()}

    torch.testing.assert_close(train("cuda"), train("cpu"))


def test_narrow_floats_have_the_types_that_a_card_gives():
    x = torch.ones(2, 4096, dtype=torch.float16, device="cuda", requires_grad=True)
    probabilities = torch.softmax(x, -1, dtype=torch.float32)
    probabilities[0, 0].backward()
    assert (probabilities.dtype, x.grad.dtype) == (torch.float32, torch.float16)
    assert (x @ x.T).tolist() == [[4096] * 2] * 2
    assert torch.mm(x, x.T, out_dtype=torch.float32).dtype == torch.float32


def test_random_numbers_follow_the_cuda_generator_alone():
    torch.manual_seed(1)
    host_state, state = torch.get_rng_state(), torch.cuda.get_rng_state()
    first, second = torch.rand(9, device="cuda"), torch.rand(9, device="cuda")
    torch.cuda.set_rng_state(state)
    assert torch.equal(first, torch.rand(9, device="cuda")) and not torch.equal(first, second)
    assert sorted(torch.randperm(9, device="cuda").tolist()) == list(range(9))
    assert torch.equal(host_state, torch.get_rng_state())


def test_a_host_tensor_does_not_mix_in():
    with pytest.raises(RuntimeError, match="same device"):
        torch.ones(2, device="cuda") + torch.ones(2)


def test_other_threads_have_the_operators_too():
    sums = []
    thread = threading.Thread(target=lambda: sums.append(torch.ones(5, device="cuda").sum().item()))
    thread.start()
    thread.join()
    assert sums == [5]


def test_memory_is_counted():
    before = torch.cuda.memory_allocated()
    tensor = torch.empty(1000, device="cuda")
    assert torch.cuda.memory_allocated() - before == tensor.nbytes


def test_unset_elements_may_be_moved_and_left_out():
    x = half_written()
    assert x[:, :3].sum().item() == 12
    assert torch.cat([x, x]).T.contiguous().half()[:3].float().sum().item() == 24
    assert torch.where(torch.arange(6, device="cuda") < 3, x, 0).sum().item() == 12
    assert x[:, [0, 2]].sum().item() == 8
    assert torch.addmm(x[:, :4], x[:, :3], x[:, :3].T, beta=0).sum().item() == 48
    x[[0, 1, 2, 3], 3:] = torch.full((4, 3), 2.0, device="cuda")
    assert x.sum().item() == 36


def test_printing_is_no_use():
    assert repr(half_written(torch.int8)).startswith("tensor([[ 1,  1,  1, ")


def test_an_operator_uses_an_unset_element():
    r"""^uninitialized-read
    aten::sum reads 'self', but nothing wrote byte 12 of the 96-byte tensor float32\[4, 6\] with strides \(6, 1\)
    \| half_written\(\).sum\(\)
    allocated\n.* in half_written\n.*\| tensor = torch.empty"""
    half_written().sum()


def test_unset_elements_pass_through_operators():
    r"""^uninitialized-read
    was copied from the 48-byte tensor bfloat16\[4, 6\]
    allocated\n.* in half_written"""
    torch.cat([half_written(torch.bfloat16)] * 2).flip(1).float()[:, 0].exp()


def test_an_update_leaves_the_other_elements_unset():
    """^uninitialized-read"""
    x = half_written()
    x[[0], [3]] = 2
    assert x[0, :4].sum().item() == 5
    x[1, :4].sum()


def test_an_unset_index_is_used():
    """aten::gather reads 'index'"""
    with pytest.raises(RuntimeError):
        torch.ones(4, 6, device="cuda").gather(1, half_written(torch.int64))


def test_unset_elements_reach_a_test_that_fails():
    """^uninitialized-read
    and the test then failed"""
    assert half_written().cpu().sum() == 24


def test_streams_that_wait_for_each_other():
    x, side = torch.ones(64, device="cuda"), torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        x.mul_(2)
    torch.cuda.current_stream().wait_stream(side)
    assert x.sum().item() == 128


def test_a_stream_does_not_wait():
    r"""^stream-race
    \| x.mul_\(2\)
    \| x.sum\(\)"""
    x, side = torch.ones(64, device="cuda"), torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        x.mul_(2)
    x.sum()
    torch.cuda.synchronize()


def test_a_captured_operator_is_refused():
    """not checked: the program captures aten::mul_? in a CUDA graph"""
    x = torch.ones(4, device="cuda")
    with torch.cuda.graph(torch.cuda.CUDAGraph()):
        x.mul_(2)


def test_the_device_works_after_all_that():
    assert torch.arange(4, device="cuda").sum().item() == 6


def test_a_sum_does_not_absorb_an_unset_element():
    """^uninitialized-read"""
    ones = torch.ones(4, 1024, dtype=torch.bfloat16, device="cuda")
    torch.addmm(half_written(torch.bfloat16)[:, :4], ones, ones.T).sum()


def test_accumulating_leaves_other_elements_alone():
    x = half_written().index_add_(1, torch.tensor([0, 0], device="cuda"), torch.ones(4, 2, device="cuda"))
    assert x[:, :3].sum().item() == 20


def test_operands_that_overlap_are_an_error():
    x = torch.ones(4, device="cuda")
    with pytest.raises(RuntimeError, match="single memory location"):
        x[1:].add_(x[:-1])


def test_operators_that_the_host_has_in_fewer_forms():
    assert torch.tensor([0, 1, 1], device="cuda").histc(2).tolist() == [1, 2]
    x = torch.rand(2, 8, dtype=torch.float16, device="cuda", requires_grad=True)
    y, mean, _ = torch.native_layer_norm(x, [8], None, None, 1e-5)
    with torch.nn.attention.sdpa_kernel(torch.nn.attention.SDPBackend.FLASH_ATTENTION):
        functional.scaled_dot_product_attention(*[y[None, None]] * 3).sum().backward()
    torch.optim.SGD([x], momentum=0.9, fused=True).step()
    assert (mean.dtype, x.grad.dtype) == (torch.float32, torch.float16)

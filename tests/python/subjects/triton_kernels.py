"""Tests that launch Triton's kernels. A docstring holds the patterns of the failure that is due."""

import pytest
import torch
import triton
import triton.language as tl


@triton.jit
def doubled(x, y, n, MASKED: tl.constexpr):
    cells = tl.program_id(0) * 64 + tl.arange(0, 64)
    values = tl.load(x + cells, mask=(cells < n) | (not MASKED), other=0.0)
    tl.store(y + cells, 2 * values, mask=cells < n)


class Doubling(torch.autograd.Function):
    @staticmethod
    def forward(_context, x):
        y = torch.empty_like(x)
        doubled[(triton.cdiv(x.numel(), 64),)](x, y, x.numel(), True)
        return y

    @staticmethod
    def backward(context, gradient):
        return Doubling.forward(context, gradient.contiguous())


def test_a_load_without_its_mask():
    r"""^out-of-bounds
    offset 420 of the 420-byte tensor float32\[3, 35\] with strides \(35, 1\), just past the end
    in doubled\n.*\| values = tl.load
    allocated\n.*\n.*\| x = torch.ones\(3, 35
    launched\n.*\n.*\| doubled\[
    n = 105"""
    x = torch.ones(3, 35, device="cuda")
    y = torch.empty_like(x)
    doubled[(2,)](x, y, 105, False)
    assert y.sum().item() == 210


def test_the_same_bug_fails_a_test_that_looks_at_nothing():
    """^out-of-bounds"""
    doubled[(2,)](torch.ones(105, device="cuda"), torch.empty(105, device="cuda"), 105, False)


@pytest.mark.xfail
def test_a_finding_fails_a_test_that_may_fail():
    """^out-of-bounds"""
    doubled[(2,)](torch.ones(105, device="cuda"), torch.empty(105, device="cuda"), 105, False)
    torch.cuda.synchronize()


def test_autograd_after_those_faults():
    x = torch.arange(105.0, device="cuda", requires_grad=True)
    Doubling.apply(x).square().sum().backward()
    assert torch.equal(x.grad, 8 * x)


def test_an_output_that_is_left_short():
    r"""^uninitialized-read
    byte 256 of
    \| y.sum\(\)"""
    y = torch.empty(105, device="cuda")
    doubled[(1,)](torch.ones(105, device="cuda"), y, 105, True)
    y.sum()


@triton.jit
def normalise_in_place(x, n, BLOCK: tl.constexpr):
    cells = tl.arange(0, BLOCK)
    row = tl.load(x + cells, mask=cells < n, other=0.0)
    tl.store(x + cells, tl.sigmoid(row) * row / tl.sqrt(tl.sum(row * row)), mask=cells < n)


@pytest.mark.parametrize("n", [1, 7, 41, 500])
def test_a_small_tile_is_updated_in_place(n):
    x = torch.linspace(0.1, 3, n, device="cuda")
    expected = torch.nn.functional.silu(x) / x.norm()
    normalise_in_place[(1,)](x, n, triton.next_power_of_2(n))
    torch.testing.assert_close(x, expected)


@triton.jit
def take_ticket(counter, tickets):
    ticket = tl.load(counter)
    tl.store(counter, ticket + 1)
    tl.store(tickets + tl.arange(0, 128), ticket, mask=tl.arange(0, 128) < 100)


def test_every_thread_uses_a_scalar_that_one_overwrites():
    r"""^data-race
    \| tl.store\(counter, ticket \+ 1\)
    \| ticket = tl.load\(counter\)"""
    take_ticket[(1,)](torch.zeros(1, device="cuda"), torch.empty(128, device="cuda"))


@triton.jit
def shift_down(x, BLOCK: tl.constexpr):
    tl.store(x + tl.arange(0, BLOCK), tl.load(x + 1 + tl.arange(0, BLOCK)))


def test_a_warp_loads_before_it_stores():
    x = torch.arange(33.0, device="cuda")
    shift_down[(1,)](x, 32)
    assert x[:32].tolist() == list(range(1, 33))


def test_two_warps_do_not():
    """^data-race
    another warp of the block"""
    shift_down[(1,)](torch.zeros(65, device="cuda"), 64)


def tuned_fill(blocks):
    @triton.autotune([triton.Config({"BLOCK": block}) for block in blocks], key=["n"], cache_results=True)
    @triton.jit
    def fill(y, launches, n, BLOCK: tl.constexpr):
        tl.store(y + tl.program_id(0) * BLOCK + tl.arange(0, BLOCK), 1.0)
        tl.atomic_add(launches, 1, mask=tl.program_id(0) == 0)

    launches = torch.zeros((), dtype=torch.int32, device="cuda")
    fill[lambda meta: (triton.cdiv(96, meta["BLOCK"]),)](torch.empty(96, device="cuda"), launches, 96)
    return launches.item()


def test_each_configuration_runs_once_and_then_the_chosen_one():
    assert tuned_fill([16, 32]) == 3


def test_a_trial_does_not_write_for_the_chosen_configuration():
    """^uninitialized-read"""

    @triton.autotune([triton.Config({"BLOCK": block}) for block in (16, 32)], key=[])
    @triton.jit
    def fill_once(y, BLOCK: tl.constexpr):
        tl.store(y + tl.arange(0, BLOCK), 1.0)

    y = torch.empty(32, device="cuda")
    fill_once[(1,)](y)
    y.sum()


def test_a_bug_in_the_last_configuration():
    """^out-of-bounds
    BLOCK = 64"""
    tuned_fill([16, 32, 64])

import pytest
from driving import assert_verdict, expectations, require, run_script, run_subject

require("torch")

SUBJECT = "torch_tensors.py"


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    return run_subject(tmp_path_factory.mktemp("session"), SUBJECT)


@pytest.mark.parametrize(("name", "patterns"), expectations(SUBJECT))
def test_verdict(session, name, patterns):
    assert_verdict(session[1][name], patterns)


def test_a_refusal_leaves_the_session_unchecked(session):
    assert session[0].status == 2
    assert any("CUDA graph" in error for error in session[0].json["errors"])


def test_operators_alone_are_no_pass(tmp_path):
    ran = run_script(tmp_path, "import torch\nassert (torch.ones(3, device='cuda') * 2).sum().item() == 6")
    assert (ran.status, ran.json["program_status"], ran.json["launches"]) == (2, 0, 0)
    assert ran.json["operator_calls"] == 4
    assert "0 launches and 4 host-side operators" in ran.output
    assert ran.json["unlaunched_kernels"] == []

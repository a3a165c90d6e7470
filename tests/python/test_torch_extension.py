import pytest
from driving import SUBJECTS, assert_verdict, expectations, require, run_pytest

require("torch")

SUBJECT = "torch_extension.py"


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    return run_pytest(
        tmp_path_factory.mktemp("session"), SUBJECTS / SUBJECT, "--warpfuzz", "--warpfuzz-options=--json report.json"
    )


@pytest.mark.parametrize(("name", "patterns"), expectations(SUBJECT))
def test_verdict(session, name, patterns):
    assert_verdict(session[1][name], patterns)

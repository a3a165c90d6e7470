import pytest
from driving import assert_verdict, expectations, require, run_subject

require("torch")

SUBJECT = "torch_extension.py"


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    return run_subject(tmp_path_factory.mktemp("session"), SUBJECT)


@pytest.mark.parametrize(("name", "patterns"), expectations(SUBJECT))
def test_verdict(session, name, patterns):
    assert_verdict(session[1][name], patterns)

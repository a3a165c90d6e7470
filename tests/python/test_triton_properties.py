import pytest
from driving import assert_verdict, check_subject, expectations, require

require("torch", "triton")

SUBJECT = "triton_properties.py"


@pytest.fixture(scope="module")
def checked(tmp_path_factory):
    return check_subject(tmp_path_factory.mktemp("check"), SUBJECT, "--cases", "400")


@pytest.mark.parametrize(("name", "patterns"), expectations(SUBJECT))
def test_verdict(checked, name, patterns):
    assert_verdict(checked[1][name], patterns)

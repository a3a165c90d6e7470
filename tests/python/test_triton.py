import json

import pytest
from driving import SUBJECTS, assert_verdict, expectations, require, run_pytest, run_script, run_subject

require("torch", "triton", "xdist")

SUBJECT = "triton_kernels.py"


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    return run_subject(tmp_path_factory.mktemp("session"), SUBJECT)


@pytest.mark.parametrize(("name", "patterns"), expectations(SUBJECT))
def test_verdict(session, name, patterns):
    assert_verdict(session[1][name], patterns)


def test_the_run_has_each_bug_once(session):
    assert session[0].status == 1
    kinds = sorted(finding["kind"] for finding in session[0].json["findings"])
    assert kinds == [
        "data-race",
        "data-race",
        "out-of-bounds",
        "out-of-bounds",
        "uninitialized-read",
        "uninitialized-read",
    ]
    assert "triton-warp-order" in {entry["tolerance"] for entry in session[0].json["tolerated"]}


def test_workers_of_xdist_give_the_same_verdicts(session, tmp_path):
    ran, failures = run_subject(tmp_path, SUBJECT, "-n", "2")
    assert {name for name, text in failures.items() if text} == {name for name, text in session[1].items() if text}
    assert {f["signature"] for f in ran.json["findings"]} == {f["signature"] for f in session[0].json["findings"]}


def test_known_bugs_fail_no_test(session, tmp_path):
    (tmp_path / "known.json").write_text(json.dumps(session[0].json))
    options = "--warpfuzz-options=--baseline known.json"
    ran, failures = run_pytest(tmp_path, SUBJECTS / SUBJECT, "--warpfuzz", options, "-k", "same_bug or overwrites")
    assert (ran.status, list(failures.values())) == (0, ["", ""])


def test_strict_has_no_tolerance_for_triton_and_no_real_cache_is_touched(tmp_path):
    script = f"""import sys
sys.path.insert(0, {str(SUBJECTS)!r})
import triton_kernels
triton_kernels.test_a_warp_loads_before_it_stores()
"""
    ran = run_script(tmp_path, script, "--strict", TRITON_CACHE_DIR=str(tmp_path / "real"), TRITON_INTERPRET="1")
    assert [finding["kind"] for finding in ran.json["findings"]] == ["data-race"]
    assert not (tmp_path / "real").exists()

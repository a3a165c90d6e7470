import shlex
import shutil
import subprocess
import sys

import pytest
from driving import SUBJECTS, assert_verdict, check_subject, execute, expectations, run_pytest, warpfuzz

SUBJECT = "bare_kernels.py"

QUICK = """import warpfuzz
kernels = warpfuzz.load("kernels.ptx")

@warpfuzz.property
def guarded(c):
    x = c.array("x", c.dimension("n", 1, 100))
    kernels.scale[4, 32](x, x, 2.0, x.size + (x.size == 77))

@warpfuzz.property(devices=["a100"])
def fine(c):
    x = c.array("x", 3)
    kernels.scale[1, 32](x, x, 2.0, 3)
"""


@pytest.fixture(scope="module")
def checked(tmp_path_factory):
    return check_subject(tmp_path_factory.mktemp("check"), SUBJECT, "--cases", "200")


@pytest.fixture(scope="module")
def ptx():
    command = ["nvcc", "-ptx", "-lineinfo", "-arch=compute_80", SUBJECTS / "kernels.cu", "-o", "-"]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


@pytest.fixture
def project(tmp_path, ptx):
    folder = tmp_path / "a b'c"
    folder.mkdir()
    (folder / "kernels.ptx").write_bytes(ptx)
    (folder / "quick.py").write_text(QUICK)
    return folder


@pytest.mark.parametrize(("name", "patterns"), expectations(SUBJECT))
def test_verdict(checked, name, patterns):
    assert_verdict(checked[1][name], patterns)


def test_a_file_lists_its_own_targets_alone(project):
    targets = warpfuzz(project, "list", "quick.py").json["targets"]
    assert targets == [{"target": "quick.fine", "devices": ["a100"]}, {"target": "quick.guarded", "devices": ["h100"]}]


def test_a_finding_is_fuzzed_replayed_minimised_reported_and_kept(project):
    fuzzed = warpfuzz(
        project, "fuzz", "quick.py", "quick.guarded", "--time", "5m", "--stop-at-first", "--seed", "1", "--jobs", "1"
    )
    [finding] = fuzzed.json["findings"]
    assert (finding["kind"], finding["input"][0]) == ("out-of-bounds", "n = 77")
    assert execute(shlex.split(finding["replay"]), project).status == 1
    minimised = warpfuzz(project, "minimize", "quick.py", finding["case"])
    assert [each["signature"] for each in minimised.json["findings"]] == [finding["signature"]]
    assert "quick.py" in execute([shlex.split(finding["replay"])[0], "report"], project).output

    (project / "quick.py").write_text(QUICK.replace("== 77", "== 0"))
    assert execute(shlex.split(finding["replay"]), project).status == 0
    assert warpfuzz(project, "corpus", "add", "quick.py", finding["case"]).status == 0
    (project / "quick.py").write_text(QUICK)
    assert warpfuzz(project, "check", "quick.py", "quick.guarded", "--cases", "1").status == 1


@pytest.mark.parametrize("mode", [[], ["--warpfuzz"]])
def test_pytest_checks_each_property(project, mode):
    options = "--warpfuzz-options=--cases 5000 --seed 1" + (" --json report.json" if mode else "")
    ran, failures = run_pytest(project, "quick.py", *mode, options)
    assert (ran.status, failures["fine"]) == (1, "")
    assert_verdict(failures["guarded"], ["^out-of-bounds in quick.guarded", "n = 77"])
    if mode:
        assert [finding["target"] for finding in ran.json["findings"]] == ["quick.guarded"]
        assert ran.json["launches"] > 5000


def test_a_session_that_launches_nothing_is_no_pass(tmp_path):
    (tmp_path / "test_nothing.py").write_text("def test_nothing(): assert True")
    ran, failures = run_pytest(tmp_path, "--warpfuzz")
    assert (ran.status, failures) == (2, {"test_nothing": ""})


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("absent.py", None, "there is no file absent.py"),
        ("empty.py", "", "empty.py has no function with @warpfuzz.property"),
        ("broken.py", "import no_such_module", "No module named 'no_such_module'"),
        ("exits.py", "raise SystemExit(0)", "importing exits.py failed"),
        ("two.py", "import warpfuzz\n@warpfuzz.property\ndef p(c, d): pass", "must take one parameter"),
        ("os.py", QUICK, "rename the file"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(project, name, text, cause):
    if text is not None:
        (project / name).write_text(text)
    ran = warpfuzz(project, "check", name)
    assert ran.status == 2
    assert cause in ran.output


def test_files_saved_on_windows_read_like_any_other(project):
    for name in ("quick.py", "kernels.ptx"):
        (project / name).write_bytes(b"\xef\xbb\xbf" + (project / name).read_bytes().replace(b"\n", b"\r\n"))
    assert warpfuzz(project, "check", "quick.py", "quick.fine", "--cases", "5").status == 0


def test_an_isolated_interpreter_without_the_package_is_prepared_too(project):
    script = "import numpy, warpfuzz; warpfuzz.load('kernels.ptx').scale[1, 9](*[numpy.ones(8, 'f')] * 2, 1, 9)"
    ran = warpfuzz(project, "run", "--", shutil.which("env"), "-i", sys.executable, "-I", "-B", "-c", script)
    assert [finding["kind"] for finding in ran.json["findings"]] == ["out-of-bounds"]


def test_coverage_counts_the_files_own_kernels_alone(project):
    ran = warpfuzz(project, "check", "quick.py", "--cases", "3")
    assert [name for target in ran.json["targets"] for name in target["unlaunched_kernels"]] == []
    assert "reached 3 of 3 kernel lines" in ran.output


def test_each_subtest_is_judged(project):
    (project / "test_sub.py").write_text("""import numpy, unittest, warpfuzz
class Sizes(unittest.TestCase):
    def test_sizes(self):
        for n in (9, 8, 7):
            with self.subTest(n=n):
                warpfuzz.load("kernels.ptx").scale[1, 9](*[numpy.ones(8, "f")] * 2, 1, n)
""")
    ran, _ = run_pytest(project, "test_sub.py", "--warpfuzz", "--warpfuzz-options=--json report.json")
    assert (ran.status, [finding["kind"] for finding in ran.json["findings"]]) == (1, ["out-of-bounds"])

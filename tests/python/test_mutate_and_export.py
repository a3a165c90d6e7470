from driving import PROGRAM, SUBJECTS, execute, require, warpfuzz

require("torch", "triton")

SUBJECT = SUBJECTS / "tripled.py"


def test_only_a_comparison_kills_a_wrong_factor(tmp_path):
    def statuses(target):
        ran = warpfuzz(tmp_path, "mutate", SUBJECT, target, "--cases", "30", "--seed", "1", "--jobs", "1")
        assert ran.status == 0, ran.output
        return {result["description"]: result["status"] for result in ran.json["results"]}

    assert statuses("tripled.weak")["the constant 3 becomes 4"] == "survived"
    strong = statuses("tripled.strong")
    assert strong["the constant 3 becomes 4"] == "killed"
    assert set(strong.values()) == {"killed"}, "Triton's own code has no mutants"


def test_a_diff_of_a_kernel_with_no_lines_in_any_ptx_is_no_pass(tmp_path):
    (tmp_path / "properties.py").write_text(SUBJECT.read_text())
    (tmp_path / "more.py").write_text(
        "import triton\n@triton.jit\ndef idle(x):\n    pass\nSOURCE = '__global__ void k(int* x) { *x = 1; }'\n"
    )

    def status(line):
        (tmp_path / "change.diff").write_text(f"+++ b/more.py\n@@ -{line} +{line} @@\n-old\n+new\n")
        options = ["--cases", "3", "--diff", "change.diff", "--fail-below", "90"]
        return warpfuzz(tmp_path, "mutate", "properties.py", "properties.strong", *options).status

    assert [status(line) for line in (1, 4, 5)] == [0, 1, 2]


def test_a_finding_is_exported_with_its_expected_value(tmp_path):
    found = warpfuzz(tmp_path, "check", SUBJECT, "tripled.wrong", "--seed", "1")
    exported = execute([PROGRAM, "export", SUBJECT, found.json["findings"][0]["case"], "-o", "out"], tmp_path)
    assert exported.status == 0, exported.output
    source = (tmp_path / "out" / "reproducer.cu").read_text()
    assert "launch(triple_kernel, " in source
    assert "differs<int32_t>(" in source


def test_a_result_that_an_operator_has_changed_is_exported_by_the_kernels_bytes(tmp_path):
    found = warpfuzz(tmp_path, "check", SUBJECT, "tripled.wrong_later", "--seed", "1", "--shrink-time", "0")
    exported = execute([PROGRAM, "export", SUBJECT, found.json["findings"][0]["case"], "-o", "out"], tmp_path)
    assert exported.status == 0, exported.output
    source = (tmp_path / "out" / "reproducer.cu").read_text()
    assert "launch(triple_kernel, " in source
    assert "is_wrong &= repeats(" in source

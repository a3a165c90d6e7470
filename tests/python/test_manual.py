"""Follows the README's example and the tutorial, as they are written."""

import re
import shlex
from pathlib import Path

from driving import execute, require, run_pytest, warpfuzz

require("torch", "triton")

ROOT = Path(__file__).parents[2]


def blocks(page, language):
    return [text for kind, text in re.findall(r"```(\w*)\n(.*?)```", page.read_text(), re.DOTALL) if kind == language]


def assert_shows(output, shown):
    for line in shown.splitlines():
        assert line.strip() == "..." or line in output, f"{line!r} is not in:\n{output}"


def test_the_readme_shows_what_its_property_finds(tmp_path):
    readme = ROOT / "README.md"
    (tmp_path / "rows.py").write_text(
        "import torch, triton, triton.language as tl, warpfuzz\n" + blocks(readme, "python")[0]
    )
    ran = warpfuzz(tmp_path, "check", "rows.py", "--seed", "1")
    assert_shows(ran.output, next(text for text in blocks(readme, "") if " in rows." in text))


def test_the_tutorial_finds_both_bugs_and_ends_clean(tmp_path):
    tutorial, file = ROOT / "docs/python-tutorial.md", tmp_path / "test_softmax.py"
    overrun, wrong_result = blocks(tutorial, "")
    file.write_text("\n".join(blocks(tutorial, "python")))
    _, failures = run_pytest(tmp_path, file.name, "--warpfuzz", "--warpfuzz-options=--seed 1")
    assert failures["test_usual_shape"] == ""
    assert_shows(failures["test_any_shape"], overrun)

    file.write_text(file.read_text().replace("i <= n", "i < n"))
    replay = shlex.split(re.search(r"^  replay +(.*)", failures["test_any_shape"], re.MULTILINE)[1])
    assert_shows(execute(replay, tmp_path).output, wrong_result)

    file.write_text(file.read_text().replace("other=0.0", 'other=float("-inf")'))
    assert warpfuzz(tmp_path, "check", file.name).status == 0

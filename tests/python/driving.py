"""Runs warpfuzz and pytest on the files in subjects/, as their users would."""

import ast
import importlib.util
import json
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import pytest
from warpfuzz._home import PROGRAM, command_environment

SUBJECTS = Path(__file__).parent / "subjects"


class Ran(NamedTuple):
    status: int
    output: str
    json: dict


def require(*packages):
    """Skips the calling module, without the time that importing them would take."""
    for package in packages:
        if importlib.util.find_spec(package.partition(".")[0]) is None or importlib.util.find_spec(package) is None:
            pytest.skip(f"{package} is not installed", allow_module_level=True)


def execute(command, folder, **variables):
    report = Path(folder) / "report.json"
    report.unlink(missing_ok=True)
    environment = {**command_environment(), **variables}
    done = subprocess.run(command, cwd=folder, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    return Ran(done.returncode, os.fsdecode(done.stdout), json.loads(report.read_text()) if report.exists() else {})


def warpfuzz(folder, command, *arguments, **variables):
    return execute([PROGRAM, command, "--json", "report.json", *arguments], folder, **variables)


def run_script(folder, text, *options, **variables):
    (folder / "script.py").write_text(text)
    return warpfuzz(folder, "run", *options, "--", sys.executable, "script.py", **variables)


def run_pytest(folder, *arguments):
    """Returns the session, and the text of each test's failure, which is empty if it passed."""
    command = [sys.executable, "-m", "pytest", "-p", "warpfuzz.pytest_plugin", "-p", "no:cacheprovider"]
    ran = execute([*command, "--junit-xml=tests.xml", *arguments], folder)
    assert (folder / "tests.xml").exists(), ran.output
    failures = {}
    for test in ElementTree.parse(folder / "tests.xml").iter("testcase"):
        texts = [part.text or part.tag for part in test if part.tag in ("failure", "error", "skipped")]
        name = test.get("name").partition("[")[0]
        failures[name] = failures.get(name, "") + "".join(texts)
    return ran, failures


def run_subject(folder, subject, *arguments):
    """Runs a file of subjects/ under `pytest --warpfuzz`, and returns what `run_pytest` does."""
    return run_pytest(folder, SUBJECTS / subject, "--warpfuzz", "--warpfuzz-options=--json report.json", *arguments)


def expectations(subject):
    """Each line of the docstring of a test or property is a pattern for its failure. With none, it passes."""
    functions = [node for node in ast.parse((SUBJECTS / subject).read_text()).body if isinstance(node, ast.FunctionDef)]
    return [
        pytest.param(function.name, (ast.get_docstring(function) or "").splitlines(), id=function.name)
        for function in functions
        if function.name.startswith("test_") or any("property" in ast.unparse(d) for d in function.decorator_list)
    ]


def assert_verdict(failure, patterns):
    assert bool(failure) == bool(patterns), failure
    for pattern in patterns:
        assert re.search(pattern, failure, re.MULTILINE), f"{pattern!r} is not in:\n{failure}"


def check_subject(folder, subject, *options):
    """Returns the command, and the text of each property's findings and errors."""
    ran = warpfuzz(folder, "check", SUBJECTS / subject, "--seed", "1", *options)
    assert "targets" in ran.json, ran.output
    failures = {target["target"].partition(".")[2]: target.get("error") or "" for target in ran.json["targets"]}
    for name, text in re.findall(r"^\S+(?: \(.*\))? in \w+\.(\w+)$(?=((?s:.*?))^  replay )", ran.output, re.MULTILINE):
        failures[name] += text
    for finding in ran.json["findings"]:
        failures[finding["target"].partition(".")[2]] += f"\n{finding['kind']}"
    return ran, failures

"""Runs pytest under `warpfuzz run`, fails each test for its own findings, and runs properties as `check` does."""

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

from . import frameworks, properties
from ._home import PROGRAM, command_environment

_RUN_OPTIONS = ("--json", "--time", "--kernel")
_CHECK_OPTIONS = ("--cases", "--corpus", "--shrink-time", "--timeout", "--size")
_IS_RUNNING = pytest.StashKey[bool]()


def _is_in_run() -> bool:
    return frameworks.are_watched() and "WARPFUZZ_PROPERTY_FILE" not in os.environ


def _split(options: str, names: tuple[str, ...]) -> tuple[list[str], list[str]]:
    """Returns the options of those names, each with its value, and then all the other words."""
    parser = argparse.ArgumentParser(prog="--warpfuzz-options", add_help=False, allow_abbrev=False)
    for name in names:
        parser.add_argument(name, dest=name, action="append", default=[])
    found, others = parser.parse_known_args(shlex.split(options))
    return [word for name, values in vars(found).items() for value in values for word in (name, value)], others


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("warpfuzz")
    group.addoption("--warpfuzz", action="store_true", help="check the CUDA kernels that the tests launch, with no GPU")
    group.addoption(
        "--warpfuzz-options",
        default="",
        metavar="OPTIONS",
        help="options for 'warpfuzz run' and for the 'warpfuzz check' of properties, such as '--device a100'",
    )


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """Starts pytest again within a run, before a conftest.py can load CUDA."""
    chosen = early_config.known_args_namespace
    if frameworks.are_watched():
        return
    if not chosen.warpfuzz:
        if own := _split(chosen.warpfuzz_options, _RUN_OPTIONS)[0]:
            raise pytest.UsageError(f"{own[0]} in --warpfuzz-options needs --warpfuzz")
        return
    if capture := early_config.pluginmanager.getplugin("capturemanager"):
        capture.stop_global_capturing()
    options = _split(chosen.warpfuzz_options, _CHECK_OPTIONS)[1]
    command = [str(PROGRAM), "run", *options, "--", sys.executable, *sys.orig_argv[1:]]
    os.execve(PROGRAM, command, {**command_environment(), "WARPFUZZ_PYTEST_OPTIONS": chosen.warpfuzz_options})


def pytest_configure(config: pytest.Config) -> None:
    options = config.getoption("warpfuzz_options")
    was_started_here = os.environ.get("WARPFUZZ_PYTEST_OPTIONS") == options
    if _is_in_run() and not was_started_here and (others := _split(options, _CHECK_OPTIONS)[1]):
        raise pytest.UsageError(f"give {others[0]} to the 'warpfuzz run' that has started pytest")


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> Generator[None, Any, None]:
    if _is_in_run():
        from . import _native

        _native.begin_test()
    item.stash[_IS_RUNNING] = True
    yield
    item.stash[_IS_RUNNING] = False


pytest_runtest_call = pytest_runtest_teardown = pytest_runtest_setup


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, Any, None]:
    """It comes last, so that a finding also fails a test that was expected to fail."""
    report = (yield).get_result()
    if not _is_in_run():
        return
    from . import _native

    if verdict := os.fsdecode(_native.end_test(report.failed)):
        if report.failed:
            report.sections.insert(0, ("the test's own failure", report.longreprtext))
        report.outcome, report.longrepr = "failed", verdict.rstrip()
        vars(report).pop("wasxfail", None)
    # That was the report of a subtest.
    if item.stash.get(_IS_RUNNING, False):
        _native.begin_test()


def pytest_pycollect_makeitem(collector: Any, name: str, obj: Any) -> Any:
    if properties.options_of(obj) is None:
        return None

    marks = getattr(obj, "pytestmark", [])
    if any(mark.name in ("parametrize", "usefixtures") for mark in marks):
        raise pytest.UsageError(f"the property {name} can have no parameters or fixtures; draw them with 'pick'")

    def check() -> None:
        _check(collector.path, properties.target_name(collector.path, name), collector.config)

    vars(check)["pytestmark"] = marks
    vars(check)["place_as"] = obj
    return pytest.Function.from_parent(collector, name=name, callobj=check)


def _check(file: Path, target: str, config: pytest.Config) -> None:
    options = config.getoption("warpfuzz_options")
    words = shlex.split(options)
    if _is_in_run():
        from . import _native

        common = shlex.split(os.fsdecode(_native.common_options()))
        words = common + _split(options, _CHECK_OPTIONS)[0]
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder) / "check.json"
        done = subprocess.run(
            [PROGRAM, "check", os.path.relpath(file), target, *words, "--json", report],
            env={**command_environment(), "PYTHONPATH": os.pathsep.join(sys.path)},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            check=False,
        )
        results = json.loads(report.read_text()) if report.exists() else {}
    output = os.fsdecode(done.stdout).strip()
    if _is_in_run():
        _native.adopt_launches(sum(entry["launches"] for entry in results.get("targets", [])))
        for finding in results.get("findings", []):
            _native.adopt_finding(json.dumps(finding))
        if done.returncode not in (0, 1):
            _native.adopt_refusal(f"the property {target} was not fully checked")
    if done.returncode != 0:
        pytest.fail(output, pytrace=False)
    print(output)

import functools
import os
import subprocess
import tempfile

import pytest
from harness import BACKEND, INPUTS, command_line

SKIPPED = 77
outcomes = set()


def pytest_configure(config):
    config.addinivalue_line("markers", "any_backend: also run on GPUs, where there are any")
    config.addinivalue_line("markers", "gpu_only: with any_backend, run on GPUs alone")
    config.addinivalue_line("markers", "slow: run only, and alone, with WINDWARD_TEST_SLOW set")


def pytest_collection_modifyitems(items):
    def wanted(item):
        if bool(item.get_closest_marker("slow")) != ("WINDWARD_TEST_SLOW" in os.environ):
            return False
        if BACKEND == "cuda":
            return item.get_closest_marker("any_backend")
        return not item.get_closest_marker("gpu_only")

    items[:] = filter(wanted, items)


@functools.cache
def why_no_gpu():
    line = command_line("run", INPUTS / "gaussian.toml", "--dry-run", "--backend", "cuda")
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run(line, cwd=folder, capture_output=True, text=True, check=False)
    return done.stderr.strip() if "no GPU to run on" in done.stderr else None


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    if BACKEND == "cuda" and why_no_gpu():
        pytest.skip(why_no_gpu())
    monkeypatch.chdir(tmp_path)


def pytest_collectreport(report):
    if not report.passed:
        outcomes.add(report.outcome)


def pytest_runtest_logreport(report):
    if report.when == "call" or not report.passed:
        outcomes.add(report.outcome)


def pytest_sessionfinish(session):
    """Tells ctest when nothing could be tested, so that it does not count as a pass."""
    if outcomes == {"skipped"}:
        session.exitstatus = SKIPPED

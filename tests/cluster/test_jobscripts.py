"""The shipped job scripts, through sbatch on the cluster of `with-slurm`.

Its GPUs are stand-ins, so each job's last options choose the CPU.
"""

import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import h5py
import pytest

ROOT = Path(__file__).resolve().parents[2]
SMALL = [
    ROOT / "inputs" / "swirl.toml",
    "--set",
    "grid.cells=[61,47]",
    "--set",
    "verify=",
    "--backend",
    "cpu",
]

pytestmark = pytest.mark.skipif("WINDWARD_CLUSTER" not in os.environ, reason="run by with-slurm")


@pytest.fixture(autouse=True)
def site(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, value in [("GPUS_PER_NODE", "2"), ("PARTITION", "all"), ("PYTHON", sys.executable)]:
        monkeypatch.setenv(f"WINDWARD_{name}", value)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")


@pytest.fixture(params=["srun", "mpirun"])
def launcher(request, monkeypatch):
    monkeypatch.setenv("WINDWARD_LAUNCHER", request.param)


def submit(*args, log="log"):
    line = [
        ROOT / "jobscripts" / "submit",
        "--parsable",
        f"--output={log}",
        f"--error={log}.err",
        *args,
    ]
    return subprocess.check_output(line, text=True).strip()


def show(job):
    return dict(
        re.findall(
            r"(\w+)=(\S*)", subprocess.check_output(["scontrol", "show", "job", job], text=True)
        )
    )


def wait_until(condition, log="log"):
    deadline = time.monotonic() + 150
    while not condition():
        assert time.monotonic() < deadline, Path(f"{log}.err").read_text()
        time.sleep(0.2)


def finish(job, code=0, log="log"):
    wait_until(lambda: show(job)["JobState"] in ("COMPLETED", "FAILED"), log)
    text = Path(log).read_text()
    assert show(job)["ExitCode"] == f"{code}:0", text + Path(f"{log}.err").read_text()
    return text


def serial_digest():
    line = [
        Path(os.environ["WINDWARD_TEST_BIN"], "windward"),
        "run",
        *SMALL,
        "--no-output",
        "--json",
    ]
    return json.loads(subprocess.check_output(line))["digest"]


@pytest.mark.parametrize(
    ("script", "hosts"),
    [
        ("node", ["n1"]),
        ("nodes", ["n1", "n2"]),
        ("rank-per-gpu", ["n1", "n1", "n2", "n2"]),
        ("cpu", ["n1"]),
    ],
)
def test_each_layout(launcher, script, hosts):
    job = submit(f"{script}.sbatch", *SMALL, "--workers", "1", "--json")
    result = json.loads(finish(job))
    assert [tile["host"] for tile in result["tiles"]] == hosts
    assert result["digest"] == serial_digest()
    assert ("TresPerNode" in show(job)) == (script != "cpu")


def test_srun_is_given_the_cores():
    Path("probe").write_text('#!/bin/sh\necho "$SLURM_CPUS_PER_TASK"\n')
    os.chmod("probe", 0o755)
    assert (
        finish(
            submit(f"--export=ALL,WINDWARD={Path('probe').resolve()}", "rank-per-gpu.sbatch")
        ).split()
        == ["2"] * 4
    )


def test_exit_codes_are_passed_on(launcher):
    finish(submit("nodes.sbatch", "absent.toml"), code=2)
    finish(submit("nodes.sbatch", SMALL[0]), code=3)


def test_a_long_run_is_requeued_until_it_is_done(launcher):
    job = submit("--nodes=2", "long.sbatch", *SMALL, "--max-steps", "80", "--workers", "1")
    wait_until(lambda: show(job)["JobState"] == "COMPLETED")
    assert show(job)["Restarts"] == "1"
    assert re.findall(r"^Status +(\w+)", Path("log").read_text(), re.MULTILINE) == ["stopped", "ok"]
    with h5py.File("swirl.h5") as file:
        assert f"{file['digest'][-1]:016x}" == serial_digest()


def test_the_time_limit_stops_a_run_in_good_order(monkeypatch):
    """The limit is so short that its warning comes the first time that Slurm looks."""
    jobs = {}
    for name in ("srun", "mpirun"):
        monkeypatch.setenv("WINDWARD_LAUNCHER", name)
        endless = (
            "--set",
            "time={dt=1e-4,steps=1e13}",
            "--set",
            "velocity.factor=",
            "--workers",
            "1",
            "-o",
            f"{name}.h5",
        )
        jobs[name] = submit("--time=3", "long.sbatch", *SMALL, *endless, log=name)
    try:
        for name, job in jobs.items():
            wait_until(lambda job=job: show(job)["Restarts"] != "0", name)
            assert "stopped" in Path(name).read_text()
            assert Path(f"{name}.checkpoint.h5").exists()
    finally:
        subprocess.run(["scancel", *jobs.values()], check=True)


@pytest.mark.parametrize(("kind", "rows"), [("strong", 200), ("weak", 400)])
def test_a_scaling_sweep(kind, rows, monkeypatch):
    monkeypatch.setenv("WINDWARD_REPEATS", "1")
    job = submit("--nodes=2", "scaling.sbatch", kind, "200", "--backend", "cpu", "--workers", "1")
    table = finish(job).splitlines()
    one, two = (json.loads(Path(f"{kind}-{job}/{n}.json").read_text()) for n in (1, 2))
    assert (two["cells"], two["steps"], two["dt"]) == ([200, rows], one["steps"], one["dt"])
    assert two["halo"]["bytes"] > 0
    speed_up = two["updates_per_second"] / one["updates_per_second"]
    assert next(row for row in table if row.startswith("    2")).split()[-2:] == [
        f"{speed_up:.2f}",
        f"{speed_up / 2:.0%}",
    ]
    assert Path(f"{kind}-{job}/scaling.png").read_bytes().startswith(b"\x89PNG")


def test_check_names_every_bad_node():
    result = json.loads(finish(submit("--nodes=2", "check.sbatch", "--json"), code=1))
    assert {device["host"] for device in result["devices"] if device["verdict"] == "missing"} == {
        "n1",
        "n2",
    }
    cores = ("--backend", "cpu", "--expect-gpus", "0", "--tolerance", "99%")
    assert "MPI between nodes" in finish(submit("--nodes=2", "check.sbatch", *cores))


def test_the_regression_suite_launches_through_srun(monkeypatch):
    monkeypatch.setenv("PYTEST_ADDOPTS", "-k channel")
    job = submit("regression.sbatch", "--tests-regex", "standard_cases$")
    assert "100% tests passed" in finish(job)
    assert (
        Path(os.environ["WINDWARD_CLUSTER"], "n1", "slurmd.log")
        .read_text()
        .count(f"StepId={job}.0")
        > 0
    )

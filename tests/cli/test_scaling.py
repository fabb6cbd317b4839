"""Rehearsals, and the table of a scaling sweep."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from harness import BACKEND, ROOT, refusal, report, run, windward

QUICK = ("bench", "--backend", BACKEND, "--seconds", 0.01, "--repeats", 1)


def rehearse(*flags):
    return report(*QUICK, *flags)["rehearsal"]


@pytest.mark.any_backend
@pytest.mark.parametrize(
    ("case", "deck"),
    [("oblique", "velocity={x=1,y=0.7}"), ("mc-varying", "velocity={streamfunction='x*y'}")],
)
def test_a_rehearsal_has_the_plan_of_the_real_job(case, deck):
    one = rehearse("--rehearse", 6, "--cells", 600, "--case", case)["cases"][0]
    scheme = f"scheme.name={'mc' if case != 'oblique' else 'upwind'}"
    real = run("grid.cells=[600,600]", deck, scheme, flags=["--workers", 6, "--dry-run"])
    assert (one["split"], one["tile"]) == (real["split"], real["tiles"][0]["cells"])
    assert one["halo_depth"] == real["halo"]["depth"]
    assert 6 * one["bytes_per_exchange"] == real["halo"]["bytes_per_exchange"]
    assert one["job_rate"] == pytest.approx(6 * one["rate"])


@pytest.mark.any_backend
@pytest.mark.parametrize(
    ("link", "rate", "latency"), [("8Mbit/s,1us", 1e6, 1e-6), ("1GB/s,20ms", 1e9, 0.02)]
)
def test_no_exchange_is_quicker_than_its_link(link, rate, latency):
    found = rehearse("--rehearse", 4, "--cells", 128, "--link", link)
    assert (found["bytes_per_second"], found["latency"]) == (rate, latency)
    one = found["cases"][0]
    assert 64**2 * one["halo_depth"] / one["rate"] >= latency + one["bytes_per_exchange"] / rate


@pytest.mark.any_backend
def test_a_rehearsal_says_what_it_is_and_can_stage_its_halos():
    line = ("--rehearse", 4, "--cells", 64)
    assert "not a measurement of a cluster" in windward(*QUICK, *line).stdout
    ways = [rehearse(*line, *flag)["cases"][0]["transport"] for flag in ([], ["--stage-halos"])]
    assert ways == (["device", "staged"] if BACKEND == "cuda" else ["host", "host"])


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--link", "1GB/s,1us"], "is for --rehearse"),
        (["--rehearse", 4, "--link", "25,10"], "such as 25GB/s,10us"),
        (["--rehearse", 4, "--link", "25GB/s"], "such as 25GB/s,10us"),
        (["--rehearse", 4, "--link", "25GB/s,10s"], "the slowest link"),
        (["--rehearse", 4, "--workers", 2], "one worker"),
        (["--rehearse", 4, "--split", "3,1"], "makes 3 tiles"),
        (["--rehearse", 4, "--case", "reduce"], "a case of advection"),
    ],
)
def test_a_rehearsal_that_makes_no_sense_is_refused(flags, words):
    assert words in refusal(*QUICK, *flags)


def sweep(*changes, code=0):
    """The output of scaling.py, for a real report changed in each of these ways."""
    real = run(flags=["--workers", 1])
    for i, change in enumerate(changes):
        Path(f"{i}.json").write_text(json.dumps({**real, **change}))
    line = [sys.executable, ROOT / "jobscripts" / "scaling.py", *Path().glob("*.json")]
    done = subprocess.run(line, capture_output=True, text=True, check=False)
    assert done.returncode == code, done.stderr
    return done.stdout + done.stderr


def test_a_sweep_gives_medians_and_their_spread():
    rates = [(1, 9e9), (1, 10e9), (1, 14e9), (4, 30e9)]
    lines = sweep(*({"workers": n, "updates_per_second": rate} for n, rate in rates)).splitlines()
    assert lines[0].startswith("Strong scaling of 37 x 23 cells")
    assert lines[2].split()[6:9] == ["3", "10", "50.0%"]
    assert lines[3].split()[-2:] == ["3.00", "75%"]
    assert "digest" in lines[4]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"digest": "0" * 16}, "one of them is wrong"),
        ({"scheme": "mc"}, "not of one study"),
        ({"steps": 7}, "not of one study"),
        ({"cells": [37, 69]}, "neither one grid nor one size"),
    ],
)
def test_a_sweep_of_unrelated_runs_is_refused(change, words):
    assert words in sweep({}, {"workers": 2, **change}, code=1)

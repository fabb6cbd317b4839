"""Flows that change quickly, and runs that end between two steps, against known answers."""

import json
import math

import h5py
import numpy as np
import pytest
from harness import (
    BACKEND,
    INPUTS,
    datasets,
    deck_warnings,
    refusal,
    report,
    run,
    settings,
    snapshots,
    windward,
    write_deck,
)
from wind_files import METRES, save

PERIOD = 44712
TIDE = f"""\
grid = {{ cells = [200], upper = [620e3] }}
initial.q = "exp(-((x - 300e3)/15e3)^2)"
velocity.x = "0.5*sin(2*pi*t/{PERIOD})"
scheme.name = "ultimate5"
time.end = "20d"
"""


def strays_from_the_tide():
    """How far the puff ever is from where the tide has carried it, in metres."""
    with h5py.File("out.h5") as file:
        q, x, t = file["q"][:], file["x"][:], file["time"][:]
    carried = 0.5 * PERIOD / (2 * np.pi) * (1 - np.cos(2 * np.pi * t / PERIOD))
    return np.abs(q @ x / q.sum(axis=1) - 300e3 - carried).max()


@pytest.mark.parametrize("interval", ["", "5h", "7d", PERIOD])
@pytest.mark.parametrize("kind", ["formula", "factor", "file"])
def test_a_tide_brings_a_puff_back_whatever_the_output_interval(kind, interval):
    flow = []
    if kind == "factor":
        flow = [f"velocity={{x=0.5,factor='sin(2*pi*t/{PERIOD})'}}"]
    if kind == "file":
        hours = np.arange(481.0)
        u = 0.5 * np.sin(2 * np.pi * 3600 * hours / PERIOD)[:, None] * np.ones(200)
        x = (np.arange(200) * 3100.0 + 1550, METRES)
        save(u=(u, {"time": (hours, {"units": "hours since 2020-01-01"}), "x": x}))
        flow = ["velocity.x={file='in.nc',dataset='u'}"]
    result = run(*flow, f"output.interval={interval}", deck=write_deck(TIDE))
    assert result["time"] == 20 * 86400
    # Straight lines between hourly values lose 2% of the 7 km.
    assert strays_from_the_tide() < (200 if kind == "file" else 60)


@pytest.mark.parametrize(
    ("formula", "distance"),
    [
        ("0.05 + 0.002*cos(2*pi*t/32768)", 0.05 * 1728e3 + 0.002 * 32768 / (2 * math.pi)),
        ("t < 5e5 ? 0.1 : -0.02", 5e4 - 0.02 * 1228e3),
        ("2*exp(-((t - 1e6)/3000)^2)", 6000 * math.sqrt(math.pi)),
    ],
)
def test_a_ripple_a_jump_and_a_gust_are_all_followed(formula, distance):
    run(f"velocity.x={formula}", deck=write_deck(TIDE))
    with h5py.File("out.h5") as file:
        q, x = file["q"][-1], file["x"][:]
    assert q @ x / q.sum() - 300e3 == pytest.approx(distance, abs=1000 if "?" in formula else 60)


def test_the_summary_says_how_often_a_formula_is_sampled():
    line = ("run", write_deck(TIDE), "--dry-run")
    done = windward(*line)
    assert "sampled at intervals of 256" in done.stdout and not deck_warnings(done.stderr)
    assert report(*line)["velocity_interval"] == 256
    for given in "velocity.interval=12h", "time.dt=5000":
        assert "miss" in windward(*line, "--set", given).stderr
    assert "shorten the run" in refusal(*line, "--set", "velocity.x=sin(1e3*t)")
    assert "remove the key" in refusal(*line, "--set", "velocity.hold=8")


def test_a_run_ends_on_its_end_though_the_interval_does_not_divide_it():
    result = run(
        *("grid={geometry='sphere',cells=[72,36]}", "source=[{at=[1,1],rate=1}]", "initial="),
        *("velocity={x='10*cos(y*pi/180)'}", "time={end='1d'}", "output.interval=7h"),
    )
    with h5py.File("out.h5") as file:
        assert list(file["time"][:] / 3600) == [0, 7, 14, 21, 24]
    assert result["mass"]["final"] == pytest.approx(86400, rel=1e-14)
    windward("verify", "out.h5")


@pytest.mark.any_backend
@pytest.mark.parametrize("changes", [[], ["boundary.x=open"], ["tracer.lifetime=3"]])
def test_a_short_last_step_goes_just_as_far_as_it_should(changes):
    puff = ("grid.cells=[64]", "initial.q=abs(x - 0.3) < 0.05", "velocity={x=1}")
    result = run(*puff, "time={dt=0.01,end=0.1037}", *changes)
    first, last = snapshots()
    x = (np.arange(64) + 0.5) / 64
    assert last @ x / last.sum() - first @ x / first.sum() == pytest.approx(0.1037, rel=1e-12)
    kept = math.exp(-0.1037 / 3) if "tracer.lifetime=3" in changes else 1
    assert last.sum() / first.sum() == pytest.approx(kept, rel=1e-13)
    assert (result["steps"], result["time"]) == (11, 0.1037)


@pytest.mark.any_backend
@pytest.mark.parametrize("output", ["output={}", "output={every=1}", "output={interval='4h'}"])
def test_a_run_that_is_taken_further_has_the_bits_of_one_that_never_stopped(output):
    def launch(end, name="parts.h5", *flags, **options):
        small = ("grid.cells=[36,18]", "time.dt=1h", f"time.end={end}h", output)
        line = ("run", INPUTS / "plume.toml", "--backend", BACKEND, *settings(*small), "--json")
        done = windward(*line, "-o", name, "--resume", *flags, **options)
        return json.loads(done.stdout)

    def by_hour(name):
        with h5py.File(name) as file:
            return dict(zip(file["time"][:] / 3600, file["digest"][:], strict=True))

    ends = [2.5, 2.75, 7.75, 8, 11.5, 15]
    for end in ends:
        if end == 15:
            launch(end, "parts.h5", "--max-steps", 1, code=75)
        result = launch(end, ranks=2 if end == 11.5 else 1)
        assert result["digest"] == launch(end, f"{end}.h5")["digest"]
        assert result["output"]["snapshots"] == len(by_hour("parts.h5"))
        assert report("verify", "parts.h5")["verify"]["mode"] == "full"
    expected = {hour: digest for end in ends for hour, digest in by_hour(f"{end}.h5").items()}
    assert list(by_hour("parts.h5").items()) == sorted(expected.items())

    before = datasets("2.5.h5")
    assert launch(2.5, "2.5.h5")["first_step"] == 3
    assert "ends at" in launch(2.25, "2.5.h5", code=2)["message"]
    assert datasets("2.5.h5") == before

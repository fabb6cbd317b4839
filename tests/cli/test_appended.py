"""The last file of a series of winds may gain later times, and change in nothing that was used."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from harness import datasets, refusal, report, windward
from wind_files import EAST, LAT, LON, NORTH, ON_SPHERE, eighths, line, netCDF4

STOPPED = 75
WHOLE = ("time={start=2010-04-14T06:00:00,dt=900,end='1d'}", "output.interval=6h")
FIRST_HALF = (*WHOLE, "time.end=12h")


def create(form="NETCDF4"):
    with netCDF4.Dataset("in.nc", "w", format=form) as file:
        for name, values, attributes in (
            ("time", [], {"units": "hours since 2010-04-14"}),
            ("lat", LAT, NORTH),
            ("lon", LON, EAST),
        ):
            file.createDimension(name, len(values))
            file.createVariable(name, "f8", name).setncatts(attributes)
            file[name][: len(values)] = values
        for name in "uv":
            file.createVariable(name, "f4", ("time", "lat", "lon")).units = "m s-1"
        file.createVariable("start", "f4", ("lat", "lon"))[:] = eighths(len(LAT), len(LON))


def append(*hours):
    """In place, as `ncrcat --rec_apn` or a running model does."""
    with netCDF4.Dataset("in.nc", "a") as file:
        for hour in hours:
            level = len(file["time"])
            file["time"][level] = hour
            for seed, name in enumerate("uv"):
                file[name][level] = eighths(len(LAT), len(LON), seed=2 * hour + seed)


@pytest.mark.parametrize(("form", "ranks"), [("NETCDF4", 2), ("NETCDF3_CLASSIC", 1)])
def test_a_run_follows_a_file_that_grows_twice(form, ranks):
    create(form)
    append(0, 6, 12, 18)
    windward(*line(ON_SPHERE, FIRST_HALF), "--max-steps", 29, code=STOPPED)
    append(24)
    windward("verify", "deck.h5")
    windward(*line(ON_SPHERE, [*WHOLE, "time.end=18h"]), "--resume", ranks=ranks)
    append(30, 36)
    windward(*line(ON_SPHERE, WHOLE), "--resume")
    windward("verify", "deck.h5")
    windward(*line(ON_SPHERE, WHOLE), "-o", "whole.h5")
    assert datasets("deck.h5") == datasets("whole.h5")


def test_verify_keeps_to_the_times_that_the_run_had():
    create()
    append(0, 6, 12, 18)
    # The middle of the last hold is past the last level.
    windward(*line(ON_SPHERE, ["time={dt=864,end='18h'}"]))
    append(24)
    os.mkdir("moved")
    for name in ("deck.h5", "in.nc"):
        os.rename(name, f"moved/{name}")
    windward("verify", "moved/deck.h5")


def test_a_frozen_result_still_knows_its_winds():
    """They have gained a time since it was written."""
    shutil.copytree(Path(__file__).with_name("formats") / "2" / "appended", ".", dirs_exist_ok=True)
    windward("verify", "stopped.h5")
    resumed = report("run", "deck.toml", "-o", "stopped.h5", "--resume")
    assert (resumed["first_step"], resumed["steps"]) == (7, 12)
    windward("verify", "stopped.h5")


def nudge(name, *place):
    def change(file):
        file[name][place] = np.nextafter(file[name][place], np.float32(99))

    return change


def shift(name, by):
    def change(file):
        file[name][:] += by

    return change


@pytest.mark.parametrize(
    "change",
    [
        pytest.param(nudge("u", 1, 0, 0), id="the first level used"),
        pytest.param(nudge("v", 3, -1, -1), id="the last"),
        pytest.param(nudge("start", 2, 3), id="another array"),
        pytest.param(shift("lon", 1), id="coordinates"),
        pytest.param(shift("time", 1), id="times"),
        pytest.param(lambda file: file["u"].setncattr("units", "cm s-1"), id="units"),
        pytest.param(lambda file: file["v"].setncattr("scale_factor", 0.5), id="packing"),
    ],
)
def test_a_change_to_what_was_used_is_refused(change):
    create()
    append(0, 6, 12, 18)
    own_grid = "grid={geometry='sphere',cells=[20,10],lower=[0,-90]}"
    run = line(ON_SPHERE, [*FIRST_HALF, own_grid, "initial.q={file='in.nc',dataset='start'}"])
    windward(*run, "--max-steps", 5, code=STOPPED)
    append(24)
    with netCDF4.Dataset("in.nc", "a") as file:
        change(file)
    assert "in.nc has changed" in refusal(*run, "--resume")
    assert "in.nc has changed" in refusal("verify", "deck.h5")

"""Another build must give the bits that build/ gives. scripts/ports runs this for each route.

WINDWARD_TEST_BIN holds the other build. Under an emulator, WINDWARD_TEST_STEPS shortens the runs.
"""

import os

import h5py
import pytest
from harness import INPUTS, ROOT, report, settings, windward

STOPPED = 75
HOME = ROOT / "build" / "bin" / "windward"
STEPS = os.environ.get("WINDWARD_TEST_STEPS")
PLANE = ["gaussian", "cone", "zalesak", "swirl", "deformation", "channel", "vortex"]
SPHERE = ["williamson", "nair_lauritzen"]
SMALLER = {"gaussian": "[512,512]", "deformation": "[40,40,40]"}


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def datasets(path):
    with h5py.File(path) as file:
        return {name: file[name][()].tobytes() for name in file}


def compare(*command):
    """Runs a command here on one rank, and there on two."""
    home = report(*command, "--backend", "cpu", "-o", "home.h5", program=HOME)
    port = report(*command, "--workers", 1, "-o", "port.h5", ranks=2)
    assert (port["status"], port["ranks"]) == ("ok", 2)
    assert port["verify"]["compared"] > 0
    assert datasets("port.h5") == datasets("home.h5")
    return home, port


@pytest.mark.parametrize("name", PLANE + SPHERE)
def test_a_deck_ends_with_the_same_bits(name):
    shorter = [f"time.steps={STEPS}", "verify.max_error=1e9"] if STEPS else []
    if STEPS and name in SMALLER:
        shorter.append(f"grid.cells={SMALLER[name]}")
    home, port = compare("run", INPUTS / f"{name}.toml", *settings(*shorter))
    assert port["digest"] == home["digest"]
    assert "baseline" not in port["kernel"]["name"]


def test_sums_have_the_same_bits():
    compare(
        "reduce",
        INPUTS / "products_large.toml",
        *settings("reduce.count=2", "reduce.shape=[2100,2100]"),
    )


def test_a_run_goes_on_from_one_build_to_the_other():
    command = ["run", INPUTS / "zalesak.toml", *settings("time.steps=40", "verify.max_error=9")]
    whole = report(*command, "--no-output", program=HOME)
    windward(*command, "-o", "out.h5", "--max-steps", 13, program=HOME, code=STOPPED)
    windward(*command, "-o", "out.h5", "--resume", "--max-steps", 13, ranks=2, code=STOPPED)
    assert report(*command, "-o", "out.h5", "--resume", program=HOME)["digest"] == whole["digest"]
    windward("verify", "out.h5")


@pytest.mark.parametrize("rows", [34, 360, 720, 1000])
def test_a_sphere_has_the_same_areas(rows):
    """With long double, whose digits differ between processors, most of these would not."""
    changes = [f"grid.cells=[16,{rows}]", "initial.q=2+x*y", "velocity={x=10,y=3}", "time.steps=5"]
    compare("run", INPUTS / "williamson.toml", *settings(*changes, "verify.max_error=1e99"))

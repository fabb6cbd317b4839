"""Results of PyMPDATA and Clawpack. Their arrays are in (x, y) order."""

import h5py
import numpy as np
import pytest
from harness import outside_data, run

pytestmark = pytest.mark.any_backend


def reproduce(name, *assignments):
    path = outside_data(name)
    with h5py.File(path) as case:
        expected, given = case["q_final"][:], dict(case.attrs)
        if "velocity" in given:
            speeds = [repr(float(speed)) for speed in given["velocity"]]
        else:
            speeds = [f"{{file='{path}',dataset='{d}',axes=['x','y']}}" for d in "uv"]
    run(
        f"grid.cells={list(expected.shape)}",
        *(f"grid.{corner}={given[corner].tolist()}" for corner in ("lower", "upper")),
        f"time={{dt={float(given['dt'])!r},steps={given['steps']}}}",
        f"initial.q={{file='{path}',dataset='q0',axes=['x','y']}}",
        f"velocity={{x={speeds[0]},y={speeds[1]}}}",
        *assignments,
        flags=["--workers", 3],
    )
    with h5py.File("out.h5") as file:
        first, last = file["q"][0].T, file["q"][-1].T
    tolerance = 1e-12 * np.abs(expected).max()
    assert np.abs(last - expected).max() <= tolerance < np.abs(first - expected).max()


def test_donor_cell_in_constant_flow():
    with h5py.File(outside_data("donor_const_2d.h5")) as case:
        u, v = float(case["u"][0, 0]), float(case["v"][0, 0])
    reproduce("donor_const_2d.h5", f"velocity={{x={u!r},y={v!r}}}")


@pytest.mark.parametrize("name", ["donor_const_2d.h5", "donor_cone_2d.h5"])
def test_donor_cell_with_face_velocities(name):
    reproduce(name)


@pytest.mark.parametrize("limiter", ["minmod", "mc"])
def test_clawpack(limiter):
    reproduce(f"claw_{limiter}_2d.h5", f"scheme.name={limiter}")

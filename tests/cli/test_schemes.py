"""What the schemes promise: their order, their bounds, and what they conserve."""

import math

import h5py
import numpy as np
import pytest
from harness import run, snapshots

pytestmark = pytest.mark.any_backend

LIMITED = ["minmod", "mc", "vanleer", "superbee"]
every_scheme = pytest.mark.parametrize("scheme", ["upwind", *LIMITED])
WALLS = "boundary={x='wall',y='wall'}"


@every_scheme
def test_the_order_of_convergence_on_a_sine(scheme):
    def error(cells):
        return run(
            *(f"grid.cells=[{cells}]", "initial.q=sin(2*pi*x)", "velocity={x=-1}"),
            *("time={end=0.7,cfl=0.6}", "verify.exact=sin(2*pi*(x + t))", f"scheme.name={scheme}"),
        )["error"]["l1"]

    order = math.log2(error(800) / error(1600))
    assert order == pytest.approx(1, abs=0.02) if scheme == "upwind" else order > 1.9


@every_scheme
def test_constant_flow_makes_no_new_extremum(scheme):
    with h5py.File("in.h5", "w") as file:
        file["q"] = np.random.default_rng(3).integers(0, 2, (23, 37))
    run("initial.q={file='in.h5',dataset='q'}", "output.every=1", f"scheme.name={scheme}")
    q = snapshots()
    assert np.diff(q.max(axis=(1, 2))).max() < 1e-15
    assert np.diff(q.min(axis=(1, 2))).min() > -1e-15


@every_scheme
def test_walls_keep_the_mass_in_divergent_flow(scheme):
    run("velocity={x='0.7-x',y='sin(5*x*y)'}", WALLS, "time.steps=200", f"scheme.name={scheme}")
    first, last = snapshots()
    assert math.fsum(last.flat) == pytest.approx(math.fsum(first.flat), rel=1e-14)
    assert last.max() > 5 * first.max(), "the tracer piles up"


@every_scheme
def test_a_uniform_field_stays_uniform_under_a_stream_function(scheme):
    swirl = "velocity.streamfunction=sin(pi*x)^2 * sin(pi*y)^2"
    run("initial.q=1.3", swirl, WALLS, "time.steps=200", f"scheme.name={scheme}")
    assert np.abs(snapshots() - 1.3).max() < 1e-13


@every_scheme
def test_inflow_fills_an_open_channel(scheme):
    edges = "boundary={x='open',y='wall',inflow=5}"
    run("velocity={x='-1-y'}", edges, "time={end=4}", f"scheme.name={scheme}")
    assert np.abs(snapshots()[-1] - 5).max() < 1e-9


def test_cell_velocities_are_averaged_onto_faces():
    cells = np.random.default_rng(4).normal(size=(23, 37))
    padded = np.pad(cells, ((0, 0), (1, 1)), mode="edge")
    with h5py.File("in.h5", "w") as file:
        file["cells"], file["faces"] = cells, 0.5 * (padded[:, :-1] + padded[:, 1:])
    digests = {
        run(f"velocity.x={{file='in.h5',dataset='{name}'}}", "boundary.x=open")["digest"]
        for name in ("cells", "faces")
    }
    assert len(digests) == 1


def test_a_step_that_is_unstable_in_the_last_ranks_cells_alone_is_refused():
    fast_corner = "velocity={x='x>0.9 && y>0.9 ? 30 : 1'}"
    result = run(fast_corner, "time.dt=0.01", ranks=3, code=2)
    assert "(x 33, y 21)" in result["message"]


def test_the_factor_counts_towards_stability():
    assert "unstable" in run("velocity.factor=1 + 99*(t>0.1)", "time.dt=0.01", code=2)["message"]


@pytest.mark.parametrize("scheme", LIMITED)
def test_the_undershoot_in_eddies_of_eight_cells(scheme):
    """The figures in docs/schemes.md."""
    with h5py.File("in.h5", "w") as file:
        file["q"] = np.random.default_rng(1).integers(0, 2, (256, 256))

    def lowest(cfl):
        run(
            *("grid.cells=[256,256]", "initial.q={file='in.h5',dataset='q'}", "output.every=1"),
            *("velocity.streamfunction=sin(32*pi*x)*sin(32*pi*y)", WALLS),
            *(f"scheme.name={scheme}", f"time.cfl={cfl}"),
        )
        return snapshots().min()

    stated = {"minmod": 0, "mc": 0.024, "vanleer": 0.009, "superbee": 0.024}
    assert -lowest(0.9) == pytest.approx(stated[scheme], abs=0.001)
    assert lowest(0.5) > -1e-15

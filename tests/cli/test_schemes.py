"""What the schemes promise: their order, their bounds, and what they conserve."""

import math

import h5py
import numpy as np
import pytest
from harness import run, snapshots

pytestmark = pytest.mark.any_backend

LIMITED = ["minmod", "mc", "vanleer", "superbee", "ultimate5", "mp5"]
every_scheme = pytest.mark.parametrize("scheme", ["upwind", *LIMITED])
WALLS = "boundary={x='wall',y='wall'}"


def in_random_winds(q, random):
    """Writes a field and winds for it, and gives the settings that name them."""
    with h5py.File("in.h5", "w") as file:
        file["q"] = q
        file["u"], file["v"] = random.normal(size=(23, 38)), random.normal(size=(24, 37))
    keys = {"initial.q": "q", "velocity.x": "u", "velocity.y": "v"}
    return [f"{key}={{file='in.h5',dataset='{name}'}}" for key, name in keys.items()]


@every_scheme
def test_the_order_of_convergence_on_a_sine(scheme):
    def error(cells):
        return run(
            *(f"grid.cells=[{cells}]", "initial.q=sin(2*pi*x)", "velocity={x=-1}"),
            *("time={end=0.7,cfl=0.6}", "verify.exact=sin(2*pi*(x + t))", f"scheme.name={scheme}"),
        )["error"]["l1"]

    cells = 100 if scheme == "mp5" else 800
    order = math.log2(error(cells) / error(2 * cells))
    if scheme == "upwind":
        assert order == pytest.approx(1, abs=0.02)
    assert order > {"upwind": 0.9, "ultimate5": 2.3, "mp5": 4.9}.get(scheme, 1.9)


@pytest.mark.parametrize("scheme", ["upwind", *LIMITED[:-1]])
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
@pytest.mark.parametrize("splitting", ["alternating", "fixed"])
def test_a_uniform_ratio_stays_uniform_in_any_wind(scheme, splitting):
    run(
        *("grid.cells=[13,11,9]", "initial.q=1.3", "velocity={x='0.7-x',y='sin(5*x*y)',z='y-z*x'}"),
        *("boundary={x='wall',y='open',inflow=1.3}", "time.steps=200", "tracer.form=ratio"),
        f"scheme={{name='{scheme}',splitting='{splitting}'}}",
    )
    assert np.abs(snapshots() - 1.3).max() < 1e-12


@every_scheme
def test_a_ratio_need_keep_its_sum_only_without_divergence(scheme):
    def change(flow):
        result = run(flow, WALLS, "time.steps=60", "tracer.form=ratio", f"scheme.name={scheme}")
        assert result["form"] == "ratio"
        return abs(result["mass"]["final"] - result["mass"]["initial"])

    assert change("velocity={x='0.7-x',y='sin(5*x*y)'}") > 0.01
    assert change("velocity.streamfunction=sin(pi*x)^2 * sin(pi*y)^2") < 1e-13


def test_what_flows_in_limits_the_step_of_a_ratio():
    sink = ("grid.cells=[5]", "velocity={x='x < 0.5 ? 1 : -1'}", "boundary.x=wall", "time.dt=0.15")
    run(*sink)
    assert "incoming" in run(*sink, "tracer.form=ratio", code=2)["message"]


@pytest.mark.parametrize("form", ["density", "ratio"])
@pytest.mark.parametrize("cfl", [0.9, 1])
def test_ultimate5_keeps_its_bounds_in_random_winds(form, cfl):
    random = np.random.default_rng(5)
    run(
        *in_random_winds(random.integers(0, 2, (23, 37)), random),
        *("scheme.name=ultimate5", f"tracer.form={form}", f"time.cfl={cfl}", "output.every=1"),
    )
    assert snapshots().min() > -1e-14
    assert form == "density" or snapshots().max() < 1 + 1e-14


def run_long_in_rough_winds(*assignments, **options):
    random = np.random.default_rng(6)
    return run(
        *in_random_winds(random.random((23, 37)), random),
        *("time={steps=3000,cfl=0.9}", "output.every=1000", *assignments),
        **options,
    )


@every_scheme
def test_rounding_seeds_no_instability_where_rough_winds_converge(scheme):
    run_long_in_rough_winds(f"scheme.name={scheme}")
    q = snapshots()
    assert np.abs(q[-1]).sum() == pytest.approx(q[0].sum())


def test_mp5_keeps_a_ratio_in_range_where_rough_winds_diverge():
    result = run_long_in_rough_winds("scheme.name=mp5", "tracer.form=ratio")
    assert result["scheme"] == "ultimate5"
    assert np.abs(snapshots() - 0.5).max() <= 0.5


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
def test_the_overshoot_of_random_blocks(scheme):
    random = np.random.default_rng(1)
    with h5py.File("in.h5", "w") as file:
        for side in 1, 4:
            blocks = random.integers(0, 2, (128 // side, 128 // side))
            file[f"q{side}"] = blocks.repeat(side, 0).repeat(side, 1)

    def overshoot(side, flow, cfl):
        run(
            *("grid.cells=[128,128]", f"initial.q={{file='in.h5',dataset='q{side}'}}"),
            *(flow, "output.every=1", f"scheme.name={scheme}", f"time.cfl={cfl}"),
        )
        return max(-snapshots().min(), snapshots().max() - 1)

    eddies = "velocity.streamfunction=sin(16*pi*x)*sin(16*pi*y)"
    cases = [("velocity={x=1,y=1}", 0.9), (eddies, 0.5), (eddies, 0.9)]
    found = max(overshoot(side, *case) for side in (1, 4) for case in cases)
    assert found == (
        pytest.approx(0.422, abs=6e-4) if scheme == "mp5" else pytest.approx(0, abs=1e-13)
    )

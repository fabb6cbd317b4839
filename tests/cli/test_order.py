"""The order of each scheme in varying flow, against paths traced backwards.

The flow never turns back, since a reversal would cancel the error of a first-order splitting.
"""

import functools
import math

import numpy as np
import pytest
from harness import run, snapshots

pytestmark = pytest.mark.any_backend

LIMITED = ["minmod", "mc", "vanleer", "superbee", "ultimate5", "mp5"]
END = 0.25
# By dimensions: formulas that both the program and Python read. Only k makes the flow diverge.
FLOWS = {
    1: ["k*sin(2*pi*x) + 0.8"],
    2: ["sin(2*pi*x)*(cos(2*pi*y) + k) + 0.3", "0.2 - cos(2*pi*x)*sin(2*pi*y)"],
    3: ["sin(2*pi*y) + k*sin(2*pi*x)", "0.7*cos(2*pi*z) + 0.2", "0.6*sin(2*pi*x)"],
}
START = "exp(cos(2*pi*x) + sin(2*pi*y) + 0.5*cos(2*pi*z))"
GRIDS = {1: (400, 800), 2: (96, 192), 3: (32, 64)}
# These two clip so much that they near their order only on fine grids, which 3D cannot afford.
CLIPPING = {"minmod", "superbee"}


def evaluate(formula, k, point):
    names = dict(zip("xyz", [*point, 0, 0], strict=False), k=k, pi=np.pi)
    return eval(formula, {"sin": np.sin, "cos": np.cos, "exp": np.exp, **names})


@functools.cache
def traced(dimensions, k, cells):
    """The value that each cell's path began with, and how much it has been compressed since."""
    centres = (np.arange(cells) + 0.5) / cells
    point = np.meshgrid(*[centres] * dimensions, indexing="ij")[::-1]
    state, h = np.array([*point, 0 * point[0]]), END / 12

    def rate(p):
        speeds = [evaluate(formula, k, p[:-1]) for formula in FLOWS[dimensions]]
        return -np.array([*speeds, 2 * np.pi * k * np.cos(2 * np.pi * p[0])])

    for _ in range(12):
        a = rate(state)
        b = rate(state + h / 2 * a)
        c = rate(state + h / 2 * b)
        state = state + h / 6 * (a + 2 * b + 2 * c + rate(state + h * c))
    return evaluate(START, k, state[:-1]), np.exp(state[-1])


def order(dimensions, k, form, *assignments, finer=1):
    def error(cells):
        flow = [
            f"{a}='{f}'".replace("k", str(k))
            for a, f in zip("xyz", FLOWS[dimensions], strict=False)
        ]
        run(
            *(f"grid.cells={[cells] * dimensions}", f"initial.q={START}", f"tracer.form={form}"),
            *(f"velocity={{{','.join(flow)}}}", f"time={{end={END},dt={1 / (4 * cells)}}}"),
            *assignments,
            flags=["--verify", "sampled"],
        )
        value, compression = traced(dimensions, k, cells)
        return np.abs(snapshots()[-1] - value * (compression if form == "density" else 1)).mean()

    coarse, fine = (error(finer * cells) for cells in GRIDS[dimensions])
    return math.log2(coarse / fine)


@pytest.mark.parametrize("scheme", LIMITED)
@pytest.mark.parametrize(
    ("dimensions", "k", "form"),
    [
        *[(2, 0, "density"), (3, 0, "density")],
        *[(dimensions, 0.5, form) for dimensions in FLOWS for form in ("density", "ratio")],
    ],
)
def test_limited_schemes_are_second_order(scheme, dimensions, k, form):
    finer = 3 if scheme in CLIPPING and dimensions == 2 else 1
    found = order(dimensions, k, form, f"scheme.name={scheme}", finer=finer)
    assert found > ({1: 1.9, 2: 1.85, 3: 1.5}[dimensions] if scheme in CLIPPING else 1.9)


@pytest.mark.parametrize("form", ["density", "ratio"])
def test_upwind_is_first_order(form):
    assert order(2, 0.5, form) == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("k", [0, 0.5])
def test_the_fixed_splitting_is_only_first_order(k):
    assert order(2, k, "density", "scheme={name='mc',splitting='fixed'}") < 1.2

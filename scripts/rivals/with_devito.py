"""Devito, on all the cores."""

import functools
import os
import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from . import Problem, Trial

os.environ.setdefault("DEVITO_LANGUAGE", "openmp")
os.environ.setdefault("DEVITO_LOGGING", "WARNING")
import devito

HALO = 2


class Stencils:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.grid = devito.Grid(shape=problem.first.shape, dtype=np.float64)
        self.t = self.grid.stepping_dim
        self.q = self.field("q")

    def field(self, name: str) -> Any:
        return devito.TimeFunction(name=name, grid=self.grid, space_order=HALO)

    def place(self, axis: int = 0, cells: int = 0) -> tuple[Any, ...]:
        return tuple(d + (cells if a == axis else 0) for a, d in enumerate(self.grid.dimensions))

    def wrap(self, field: Any, when: Any, axis: int, ghosts: list[int]) -> list[Any]:
        """Fills the ghosts that are so many cells below the first, or from the last on."""

        def layer(index: int) -> Any:
            return field[(when, *(index if a == axis else d for a, d in enumerate(self.place())))]

        count = self.grid.shape[axis]
        return [devito.Eq(layer(k + (count if k >= 0 else 0)), layer(k % count)) for k in ghosts]

    def upwind(self) -> list[Any]:
        q, t, cx, cy = self.q, self.t, self.problem.cx, self.problem.cy
        new = (1 - cx - cy) * q + cx * q[(t, *self.place(1, -1))] + cy * q[(t, *self.place(0, -1))]
        return [*self.wrap(q, t, 0, [-1]), *self.wrap(q, t, 1, [-1]), devito.Eq(q.forward, new)]

    def leaving(self, s: Any, c: Any, air: list[Any], axis: int) -> Any:
        """The flux through the face below a cell, between cells that hold so much `air`."""
        far, below, above, beyond = (s[(self.t, *self.place(axis, k))] for k in range(-2, 2))
        least, most = devito.Min, devito.Max

        def slope(a: Any, b: Any) -> Any:
            mean = (a + b) / 4
            return most(0, least(least(a, b), mean)) + least(0, most(most(a, b), mean))

        forward = below + (1 - c / air[0]) * slope(below - far, above - below)
        backward = above - (1 + c / air[1]) * slope(above - below, beyond - above)
        return most(c, 0) * forward + least(c, 0) * backward

    def mc(self) -> list[Any]:
        """Two steps, with their sweeps in opposite orders."""
        faces = [devito.Function(name=f"c{a}", grid=self.grid, space_order=HALO) for a in (0, 1)]
        for c, values in zip(faces, (self.problem.cy, self.problem.cx), strict=True):
            c.data_with_halo[:] = np.pad(values, HALO, "wrap")
        spread = [c[self.place(axis, 1)] - c for axis, c in enumerate(faces)]
        middle = self.field("middle")
        equations: list[Any] = []
        for q, result, order in (self.q, middle, (1, 0)), (middle, self.q.forward, (0, 1)):
            m, air = q, [1, 1]
            for axis in order:
                # Each sweep has arrays of its own, since Devito reorders loops that share them.
                s, flux = (self.field(f"{name}{len(equations)}") for name in ("s", "flux"))
                into = self.field(f"m{len(equations)}") if axis == order[0] else result
                equations += [devito.Eq(s, m / air[1]), *self.wrap(s, self.t, axis, [-2, -1, 0])]
                equations += [devito.Eq(flux, self.leaving(s, faces[axis], air, axis))]
                equations += self.wrap(flux, self.t, axis, [0])
                equations += [devito.Eq(into, m - (flux[(self.t, *self.place(axis, 1))] - flux))]
                left, other = 1 - spread[axis], self.grid.dimensions[1 - axis]
                m, air = into, [left.subs(other, other - 1), left]
        return equations


def devito_trials(problem: Problem) -> Iterator[Trial]:
    stencils = Stencils(problem)
    turns = problem.steps // 2 if problem.limited else problem.steps

    def trial(operator: Any) -> tuple[float, Any]:
        stencils.q.data[0] = problem.first
        began = time.perf_counter()
        operator.apply(time_M=turns - 1)
        return time.perf_counter() - began, np.array(stencils.q.data[turns % 2])

    equations = stencils.mc() if problem.limited else stencils.upwind()
    for name, options in ("rows", {}), ("blocks", {"blockinner": True, "blockrelax": True}):
        operator = devito.Operator(equations, opt=("advanced", options))
        yield f"advanced, in {name}", functools.partial(trial, operator)

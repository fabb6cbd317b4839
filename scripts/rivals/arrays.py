"""Whole-array codes: JAX, torch.compile and PyMPDATA."""

import functools
import os
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from . import Problem, Trial


def upwind(xp: Any, q: Any, cx: float, cy: float) -> Any:
    return (1 - cx - cy) * q + cx * xp.roll(q, 1, 1) + cy * xp.roll(q, 1, 0)


def mc_flux(xp: Any, s: Any, c: Any, share: Any, axis: int) -> Any:
    below = xp.roll(s, 1, axis)
    jump = s - below
    other = xp.where(c > 0, xp.roll(jump, 1, axis), xp.roll(jump, -1, axis))
    size = xp.minimum(xp.minimum(abs(jump), abs(other)), abs(jump + other) / 4)
    slope = xp.where(jump * other > 0, xp.sign(jump) * size, 0)
    return c * xp.where(c > 0, below + (1 - share) * slope, s - (1 + share) * slope)


def mc(xp: Any, q: Any, cx: Any, cy: Any, odd: bool) -> Any:
    """A step of the remap, in a flow without divergence."""
    first, second = (0, 1) if odd else (1, 0)
    c, later = (cy, cx) if odd else (cx, cy)

    def net(flux: Any, axis: int) -> Any:
        return xp.roll(flux, -1, axis) - flux

    m, air = q - net(mc_flux(xp, q, c, c, first), first), 1 - net(c, first)
    share = later / xp.where(later > 0, xp.roll(air, 1, second), air)
    return m - net(mc_flux(xp, m / air, later, share, second), second)


def several_steps(xp: Any, limited: bool, count: int, q: Any, cx: Any, cy: Any) -> Any:
    for step in range(count):
        q = mc(xp, q, cx, cy, step % 2 == 1) if limited else upwind(xp, q, cx, cy)
    return q


def on_device(problem: Problem, put: Callable[[Any], Any]) -> tuple[Any, Any, Any]:
    cx, cy = (put(c) if problem.limited else c for c in (problem.cx, problem.cy))
    return put(problem.first), cx, cy


def jax_trials(problem: Problem) -> Iterator[Trial]:
    import jax

    jax.config.update("jax_enable_x64", True)
    arrays = on_device(problem, lambda array: jax.device_put(array, jax.devices("gpu")[0]))

    def solve(count: int, first: Any, cx: Any, cy: Any) -> Any:
        steps = functools.partial(several_steps, jax.numpy, problem.limited, count)
        return jax.lax.fori_loop(0, problem.steps // count, lambda _, q: steps(q, cx, cy), first)

    compiled = jax.jit(solve, static_argnums=(0,) if problem.limited else (0, 2, 3))

    def trial(count: int) -> tuple[float, Any]:
        began = time.perf_counter()
        q = compiled(count, *arrays).block_until_ready()
        return time.perf_counter() - began, np.asarray(q)

    for count in (2,) if problem.limited else (1, 2, 4, 8):
        yield f"{count} steps a turn", functools.partial(trial, count)


def torch_trials(problem: Problem) -> Iterator[Trial]:
    import torch

    start, cx, cy = on_device(problem, lambda array: torch.from_numpy(array).cuda())
    compiled = torch.compile(several_steps, dynamic=False, mode="max-autotune-no-cudagraphs")

    def trial(count: int) -> tuple[float, Any]:
        q, began = start, time.perf_counter()
        for _ in range(problem.steps // count):
            q = compiled(torch, problem.limited, count, q, cx, cy)
        torch.cuda.synchronize()
        return time.perf_counter() - began, q.cpu().numpy()

    for count in (2,) if problem.limited else (1, 2, 4):
        yield f"max-autotune, {count} steps a call", functools.partial(trial, count)


def pympdata_trials(problem: Problem) -> Iterator[Trial]:
    """Its own monotone second-order scheme is another method, so it takes only upwind."""
    if problem.limited:
        return
    first, cx, cy, steps = problem.first, problem.cx, problem.cy, problem.steps
    os.environ.setdefault("NUMBA_THREADING_LAYER", "workqueue")
    import numba
    from PyMPDATA import Options, ScalarField, Solver, Stepper, VectorField
    from PyMPDATA.boundary_conditions import Periodic

    options = Options(n_iters=1)
    rows, columns = first.shape
    edges = {"halo": options.n_halo, "boundary_conditions": (Periodic(), Periodic())}
    threads = numba.get_num_threads()
    stepper = Stepper(options=options, grid=first.shape, n_threads=threads)

    def trial() -> tuple[float, Any]:
        faces = (np.full((rows + 1, columns), cy), np.full((rows, columns + 1), cx))
        solver = Solver(stepper, ScalarField(first, **edges), VectorField(faces, **edges))
        began = time.perf_counter()
        solver.advance(n_steps=steps)
        return time.perf_counter() - began, solver.advectee.get()

    yield f"fixed grid, {threads} threads", trial

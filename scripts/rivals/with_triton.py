"""Kernels in Triton that take several steps a launch, tuned over their tiles and depths."""

import functools
import time
from collections.abc import Iterator
from typing import Any

import torch
import triton
import triton.language as tl

from . import Problem, Trial
from .arrays import on_device


@triton.jit  # type: ignore[untyped-decorator]
def shifted(u: tl.tensor, cells: tl.constexpr, axis: tl.constexpr) -> tl.tensor:
    """Each cell's neighbour within a tile; wrong at its edge."""
    along = tl.minimum(tl.maximum(tl.arange(0, u.shape[axis]) + cells, 0), u.shape[axis] - 1)
    return tl.gather(u, tl.broadcast_to(tl.expand_dims(along, 1 - axis), u.shape), axis)


@triton.jit  # type: ignore[untyped-decorator]
def mc_sweep(
    m: tl.tensor, s: tl.tensor, c: tl.tensor, share: tl.tensor, axis: tl.constexpr
) -> tl.tensor:
    below = shifted(s, -1, axis)
    jump = s - below
    other = tl.where(c > 0, shifted(jump, -1, axis), shifted(jump, 1, axis))
    size = tl.minimum(tl.minimum(tl.abs(jump), tl.abs(other)), 0.25 * tl.abs(jump + other))
    slope = tl.where(jump * other > 0, tl.where(jump > 0, size, -size), 0.0)
    flux = c * tl.where(c > 0, below + (1 - share) * slope, s - (1 + share) * slope)
    return m - (shifted(flux, 1, axis) - flux)


@triton.jit  # type: ignore[untyped-decorator]
def advance(
    old: tl.tensor, new: tl.tensor, cx: tl.tensor, cy: tl.tensor, side: tl.constexpr,
    height: tl.constexpr, width: tl.constexpr, depth: tl.constexpr, limited: tl.constexpr,
    odd: tl.constexpr,
) -> None:  # fmt: skip
    lead: tl.constexpr = depth * (1 + limited)
    trail: tl.constexpr = lead * limited
    i, j = tl.arange(0, width)[None, :], tl.arange(0, height)[:, None]
    x = tl.program_id(0) * (width - lead - trail) + i - lead
    y = tl.program_id(1) * (height - lead - trail) + j - lead
    cell = (y + side) % side * side + (x + side) % side
    q = tl.load(old + cell)
    if limited:
        east, north = tl.load(cx + cell), tl.load(cy + cell)
        spread_x = tl.load(cx + (y + side) % side * side + (x + 1 + side) % side) - east
        spread_y = tl.load(cy + (y + 1 + side) % side * side + (x + side) % side) - north
        after_x, after_y = 1 / (1 - spread_x), 1 / (1 - spread_y)
        north_share = north * tl.where(north > 0, shifted(after_x, -1, 0), after_x)
        east_share = east * tl.where(east > 0, shifted(after_y, -1, 1), after_y)
        for step in tl.static_range(depth):
            if (step + odd) % 2 == 0:
                m = mc_sweep(q, q, east, east, 1)
                q = mc_sweep(m, m * after_x, north, north_share, 0)
            else:
                m = mc_sweep(q, q, north, north, 0)
                q = mc_sweep(m, m * after_y, east, east_share, 1)
    else:
        east, north = tl.load(cx), tl.load(cy)
        for _ in tl.static_range(depth):
            q = (1 - east - north) * q + east * shifted(q, -1, 1) + north * shifted(q, -1, 0)
    inside = (i >= lead) & (i < width - trail) & (j >= lead) & (j < height - trail)
    tl.store(new + cell, q, inside & (x < side) & (y < side))


def triton_trials(problem: Problem) -> Iterator[Trial]:
    start, cx, cy = on_device(problem, lambda array: torch.from_numpy(array).cuda())
    cx, cy = (torch.as_tensor(c, dtype=torch.float64, device="cuda") for c in (cx, cy))
    side = len(start)

    def trial(height: int, width: int, depth: int, warps: int) -> tuple[float, Any]:
        lost = depth * (4 if problem.limited else 1)
        launch = advance[triton.cdiv(side, width - lost), triton.cdiv(side, height - lost)]
        old, new = start.clone(), torch.empty_like(start)
        torch.cuda.synchronize()
        began = time.perf_counter()
        for step in range(0, problem.steps, depth):
            shape = side, height, width, depth, int(problem.limited), step % 2
            launch(old, new, cx, cy, *shape, num_warps=warps)
            old, new = new, old
        torch.cuda.synchronize()
        return time.perf_counter() - began, old.cpu().numpy()

    for depth in (1, 2) if problem.limited else (4, 8):
        for height, width, warps in (32, 32, 1), (32, 32, 4), (32, 64, 8), (64, 64, 8):
            name = f"tiles of {width} x {height}, {warps} warps, {depth} steps a launch"
            yield name, functools.partial(trial, height, width, depth, warps)

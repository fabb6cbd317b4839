#!/usr/bin/env python3
"""Runs one problem in Windward and in its peers, checks the fields, and prints the ratios.

The problem is oblique upwind advection in FP64. Each peer tries several settings and keeps its
best; compiling is not timed. It needs h5py, and whichever peers are named.
"""

import argparse
import functools
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import h5py
import numpy as np

DECK = """
initial.q = "2 + sin(40*x) * cos(23*y*x)"
velocity = {x = 1.0, y = 0.7}
time.cfl = 0.83
"""

# For each of its settings, a peer yields a name and
# a function that gives the seconds and the field.
Trial = tuple[str, Callable[[], tuple[float, Any]]]


def upwind(roll: Callable[..., Any], q: Any, cx: float, cy: float) -> Any:
    return (1 - cx - cy) * q + cx * roll(q, 1, 1) + cy * roll(q, 1, 0)


def jax_trials(first: Any, cx: float, cy: float, steps: int) -> Iterator[Trial]:
    import jax

    jax.config.update("jax_enable_x64", True)
    start = jax.device_put(first, jax.devices("gpu")[0])

    def trial(solve: Callable[[Any], Any]) -> tuple[float, Any]:
        began = time.perf_counter()
        q = solve(start).block_until_ready()
        return time.perf_counter() - began, np.asarray(q)

    def step(_: int, q: Any) -> Any:
        return upwind(jax.numpy.roll, q, cx, cy)

    for unroll in (1, 2, 4, 8):
        solve = jax.jit(functools.partial(jax.lax.fori_loop, 0, steps, step, unroll=unroll))
        yield f"unroll={unroll}", functools.partial(trial, solve)


def torch_trials(first: Any, cx: float, cy: float, steps: int) -> Iterator[Trial]:
    import torch

    start = torch.from_numpy(first).cuda()

    def several_steps(q: Any, count: int) -> Any:
        for _ in range(count):
            q = upwind(torch.roll, q, cx, cy)
        return q

    def trial(advance: Callable[[Any, int], Any], count: int) -> tuple[float, Any]:
        q, began = start, time.perf_counter()
        for _ in range(steps // count):
            q = advance(q, count)
        torch.cuda.synchronize()
        return time.perf_counter() - began, q.cpu().numpy()

    compiled = torch.compile(several_steps, dynamic=False, mode="max-autotune-no-cudagraphs")
    for count in (1, 2, 4):
        yield f"max-autotune, {count} steps a call", functools.partial(trial, compiled, count)


def pympdata_trials(first: Any, cx: float, cy: float, steps: int) -> Iterator[Trial]:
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


PEERS = {
    "jax": ("cuda", jax_trials),
    "torch": ("cuda", torch_trials),
    "pympdata": ("cpu", pympdata_trials),
}


def run_windward(program: str, backend: str, cells: int, steps: int) -> tuple[dict[str, Any], Any]:
    """The report of the best of three runs, and the snapshots."""
    with tempfile.TemporaryDirectory() as folder:
        deck, output = Path(folder, "peers.toml"), Path(folder, "peers.h5")
        deck.write_text(f"{DECK}time.steps = {steps}\ngrid.cells = [{cells}, {cells}]\n")
        line = [
            program,
            "run",
            str(deck),
            "-o",
            str(output),
            "--overwrite",
            "--json",
            "--backend",
            backend,
        ]
        if backend == "cuda":
            line += ["--best", "1"]  # the peers use one GPU
        reports = [json.loads(subprocess.check_output(line)) for _ in range(3)]
        with h5py.File(output) as file:
            return max(reports, key=lambda report: report["updates_per_second"]), file["q"][:]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peers", nargs="+", choices=PEERS)
    parser.add_argument("--windward", default="build/bin/windward")
    parser.add_argument("--cells", type=int, default=4096)
    parser.add_argument("--steps", type=int, default=4800)
    args = parser.parse_args()
    if args.steps <= 0 or args.steps % 8:
        parser.error("--steps must be a positive multiple of 8")

    # Before any peer has taken the GPU's memory.
    backends = {PEERS[name][0] for name in args.peers}
    ours = {
        backend: run_windward(args.windward, backend, args.cells, args.steps)
        for backend in backends
    }
    for name in args.peers:
        backend, trials = PEERS[name]
        report, (first, last) = ours[backend]
        courant = report["dt"] * args.cells
        rates = {}
        for setting, trial in trials(first, courant, 0.7 * courant, args.steps):
            seconds, field = min((trial() for _ in range(3)), key=lambda result: result[0])
            if not np.abs(field - last).max() < 1e-11:
                raise SystemExit(f"{name} ({setting}) computed another field")
            rates[setting] = first.size * args.steps / seconds
        best, rate = max(rates, key=rates.__getitem__), report["updates_per_second"]
        print(
            f"{name} ({best}): {rates[best] / 1e9:.3g} G updates/s, the same field; "
            f"Windward on {report['tiles'][0]['model']}: {rate / 1e9:.4g}, "
            f"{rate / rates[best]:.1f} times as fast",
            flush=True,
        )


if __name__ == "__main__":
    main()

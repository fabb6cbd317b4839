#!/usr/bin/env python3
"""Runs one problem in Windward and in its peers, checks the fields, and prints the ratios.

The problem is in FP64: oblique upwind advection, or the mc scheme in an eddy. Each peer tries
several settings and keeps its best; compiling is not timed. It needs h5py, and whichever peers are
named.
"""

import argparse
import importlib
import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from rivals import Problem

COMMON = """
initial.q = "2 + sin(40*x) * cos(23*y*x)"
time.cfl = 0.83
"""
CASES = {
    "oblique": "velocity = {x = 1.0, y = 0.7}",
    "mc-varying": 'velocity.streamfunction = "sin(2*pi*x) * sin(2*pi*y)"\nscheme.name = "mc"',
}

# Each one's back end, and its module in rivals/.
PEERS = {
    "jax": ("cuda", "arrays"),
    "torch": ("cuda", "arrays"),
    "triton": ("cuda", "with_triton"),
    "pympdata": ("cpu", "arrays"),
    "devito": ("cpu", "with_devito"),
}


def run_windward(args: argparse.Namespace, backend: str) -> tuple[dict[str, Any], Any]:
    """The report of the best of three runs, and the snapshots."""
    with tempfile.TemporaryDirectory() as folder:
        deck, output = Path(folder, "peers.toml"), Path(folder, "peers.h5")
        size = f"time.steps = {args.steps}\ngrid.cells = [{args.cells}, {args.cells}]\n"
        deck.write_text(f"{COMMON}{size}{CASES[args.case]}\n")
        line = [args.windward, "run", str(deck), "-o", str(output), "--overwrite", "--json"]
        line += ["--backend", backend]
        if backend == "cuda":
            line += ["--best", "1"]  # the peers use one GPU
        reports = [json.loads(subprocess.check_output(line)) for _ in range(3)]
        with h5py.File(output) as file:
            return max(reports, key=lambda report: report["updates_per_second"]), file["q"][:]


def problem_of(args: argparse.Namespace, first: Any, dt: float) -> Problem:
    if args.case == "oblique":
        return Problem(first, dt * args.cells, 0.7 * dt * args.cells, args.steps, limited=False)
    wave = np.sin(2 * np.pi * np.arange(args.cells + 1) / args.cells)
    corners = np.outer(wave, wave) * dt * args.cells**2
    cx, cy = np.diff(corners[:, :-1], axis=0), -np.diff(corners[:-1], axis=1)
    return Problem(first, cx, cy, args.steps, limited=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peers", nargs="+", choices=PEERS)
    parser.add_argument("--case", choices=CASES, default="oblique")
    parser.add_argument("--windward", default="build/bin/windward")
    parser.add_argument("--cells", type=int, default=4096)
    parser.add_argument("--steps", type=int, default=4800)
    args = parser.parse_args()
    if args.steps <= 0 or args.steps % 8:
        parser.error("--steps must be a positive multiple of 8")

    # Before any peer has taken the GPU's memory.
    backends = {PEERS[name][0] for name in args.peers}
    ours = {backend: run_windward(args, backend) for backend in backends}
    for name in args.peers:
        backend, module = PEERS[name]
        trials = getattr(importlib.import_module(f"rivals.{module}"), f"{name}_trials")
        report, (first, last) = ours[backend]
        rates = {}
        for setting, trial in trials(problem_of(args, first, report["dt"])):
            seconds, field = min((trial() for _ in range(3)), key=lambda result: result[0])
            if not np.abs(field - last).max() < 1e-9:
                raise SystemExit(f"{name} ({setting}) computed another field")
            rates[setting] = first.size * args.steps / seconds
        if not rates:
            print(f"{name} has no such scheme")
            continue
        best, rate = max(rates, key=rates.__getitem__), report["updates_per_second"]
        print(
            f"{name} ({best}): {rates[best] / 1e9:.3g} G updates/s, the same field; "
            f"Windward on {report['tiles'][0]['model']}: {rate / 1e9:.4g}, "
            f"{rate / rates[best]:.1f} times as fast",
            flush=True,
        )


if __name__ == "__main__":
    main()

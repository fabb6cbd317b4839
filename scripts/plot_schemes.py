#!/usr/bin/env python3
"""Draws each scheme's error against the time that it takes, on finer and finer grids."""

import argparse
import json
import subprocess
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

ROOT = Path(__file__).resolve().parents[1]
SCHEMES = ["upwind", "minmod", "vanleer", "mc", "superbee", "ultimate5", "mp5"]


def solve(program: Path, deck: Path, scheme: str, cells: int) -> Any:
    settings = [f"scheme.name={scheme}", f"grid.cells=[{cells},{cells}]", "verify.max_error="]
    command = [str(program), "run", str(deck), "--no-output", "--json", "--verify", "sampled"]
    for setting in settings:
        command += ["--set", setting]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", type=Path)
    parser.add_argument("--program", type=Path, default=ROOT / "build" / "bin" / "windward")
    parser.add_argument("--deck", type=Path, default=ROOT / "inputs" / "vortex.toml")
    parser.add_argument("--cells", type=int, nargs="+", default=[256, 512, 1024, 2048])
    args = parser.parse_args()

    figure = Figure(figsize=(7.5, 4.8), layout="constrained")
    axes = figure.subplots()
    for scheme in SCHEMES:
        runs = [solve(args.program, args.deck, scheme, cells) for cells in args.cells]
        seconds = [run["seconds"]["stepping"] for run in runs]
        errors = [run["error"]["l1"] for run in runs]
        axes.loglog(seconds, errors, "o-", label=scheme)
        for cells, took, error in zip(args.cells, seconds, errors, strict=True):
            print(f"{scheme:10} {cells:5} cells  {took:8.4f} s  mean error {error:.3e}", flush=True)

    grids = ", ".join(f"{cells}²" for cells in args.cells)
    axes.set_title(f"{args.deck.name} at {grids} cells; {runs[0]['tiles'][0]['model']}", size=10)
    axes.set(xlabel="seconds of stepping", ylabel="mean error")
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axes.grid(alpha=0.3)
    axes.legend(frameon=False)
    figure.savefig(args.picture, dpi=110)


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Turns the JSON reports of a scaling sweep into a table and a plot.

Speed-up is a run's updates per second over those of the run with the fewest workers, which suits
both strong and weak scaling. Efficiency is the speed-up over the growth in workers.
"""

import argparse
import json
import sys
from pathlib import Path
from typing import Any


def read(path: Path) -> dict[str, Any]:
    try:
        report: dict[str, Any] = json.loads(path.read_text())
        if report["status"] == "ok" and report["updates_per_second"] > 0:
            return report
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise SystemExit(f"{path} is not the report of a `windward run --json`: {error}") from error
    raise SystemExit(f"{path} is of a run that did not step to its end")


def plot(path: Path, workers: list[int], speed_ups: list[float], efficiencies: list[float]) -> None:
    try:
        from matplotlib.figure import Figure
    except ImportError:
        print("There is no plot, since this Python lacks matplotlib.", file=sys.stderr)
        return
    figure = Figure(figsize=(9, 3.8), layout="constrained")
    left, right = figure.subplots(1, 2)
    left.plot(workers, [count / workers[0] for count in workers], "--", color="grey", label="ideal")
    left.plot(workers, speed_ups, "o-", label="measured")
    left.set(ylabel="speed-up", yscale="log")
    left.legend()
    right.plot(workers, [100 * efficiency for efficiency in efficiencies], "o-")
    right.set(ylabel="efficiency, %", ylim=(0, 110 * max(efficiencies)))
    for axes in (left, right):
        axes.set_xscale("log", base=2)
        axes.set(xlabel="workers", xticks=workers, xticklabels=workers)
    figure.savefig(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reports", nargs="+", type=Path)
    parser.add_argument("--plot", type=Path, metavar="PNG")
    args = parser.parse_args()

    runs = sorted(map(read, args.reports), key=lambda run: run["workers"])
    workers = [run["workers"] for run in runs]
    speed_ups = [run["updates_per_second"] / runs[0]["updates_per_second"] for run in runs]
    efficiencies = [
        gain * workers[0] / count for gain, count in zip(speed_ups, workers, strict=True)
    ]

    print("ranks  workers            cells  G updates/s  halo GB  speed-up  efficiency")
    for run, speed_up, efficiency in zip(runs, speed_ups, efficiencies, strict=True):
        cells = " x ".join(map(str, run["cells"]))
        print(
            f"{run['ranks']:5}  {run['workers']:7}  {cells:>15}"
            f"  {run['updates_per_second'] / 1e9:11.4g}  {run['halo']['bytes'] / 1e9:7.3g}"
            f"  {speed_up:8.2f}  {efficiency:10.0%}"
        )
    if args.plot:
        plot(args.plot, workers, speed_ups, efficiencies)


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Draws the output of `windward bench --json` against the roofline and the arithmetic limit."""

import argparse
import json
from pathlib import Path

from matplotlib.figure import Figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", type=Path)
    parser.add_argument("picture", type=Path)
    args = parser.parse_args()
    report = json.loads(args.report.read_text())
    cases = report["advection"][::-1]

    figure = Figure(figsize=(8.5, 1.4 + 0.42 * len(cases)), layout="constrained")
    axes = figure.subplots()
    names = [f"{case['name']}: {case['solver'] / 1e9:,.0f}" for case in cases]

    def rates(key: str) -> list[float]:
        return [(case[key] or float("nan")) / 1e9 for case in cases]

    axes.barh(names, rates("solver"), color="#2a8a8a", height=0.6, label="Windward")
    axes.barh(names, rates("baseline"), color="#c9c9c9", height=0.6, label="one step per pass")
    for key, label, colour in [
        ("roofline", "roofline", "black"),
        ("arithmetic_limit", "FP64 limit", "#c0392b"),
    ]:
        axes.plot(
            rates(key), names, "|", markersize=22, markeredgewidth=2, color=colour, label=label
        )
    axes.set(xscale="log", xlabel="G cell updates/s", title=report["model"])
    axes.set_xlim(left=min(rates("baseline")) / 3)
    axes.legend(
        loc="upper center", bbox_to_anchor=(0.5, -0.16), ncols=4, frameon=False, markerscale=0.6
    )
    figure.savefig(args.picture, dpi=110)


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Projects strong and weak scaling from one GPU to 1,024. It is a model, not a measurement.

For each number of GPUs, `windward run --dry-run` plans the real split, halo depth and bytes sent. A
tile of that shape is then timed on this machine's GPU. The network adds, to every exchange, a
latency and the bytes over its bandwidth; none of that is taken to hide behind the interior.
"""

import argparse
import json
import subprocess
from pathlib import Path
from typing import Any

DECK = Path(__file__).resolve().parents[1] / "inputs" / "scaling.toml"


def run(program: str, cells: list[int], *flags: object) -> dict[str, Any]:
    line = [program, "run", str(DECK), "--no-output", "--json", "--verify", "off"]
    line += ["--set", f"grid={{cells={cells},upper={cells}}}", *map(str, flags)]
    report: dict[str, Any] = json.loads(subprocess.check_output(line, stderr=subprocess.DEVNULL))
    return report


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--windward", default="build/bin/windward")
    parser.add_argument("--backend", default="cuda")
    parser.add_argument("--cells", type=int, default=16384, help="along a side, on one GPU")
    parser.add_argument("--gbytes", type=float, default=25, help="GB/s out of each GPU")
    parser.add_argument("--latency", type=float, default=30, help="microseconds for each exchange")
    args = parser.parse_args()
    backend = ("--backend", args.backend)

    print(f"A projection, for {args.gbytes:g} GB/s a GPU and {args.latency:g} us an exchange.")
    print(" GPUs           tile  depth  KB sent  tile G/s  strong  weak")
    rows = []
    for side in (1, 2, 4, 8, 16, 32):
        tile = args.cells // side
        # Four tiles of this shape have the same neighbours, and so the same halos, as any number.
        split = ("--workers", 4, "--split", "2,2") if side > 1 else ("--workers", 1)
        halo = run(args.windward, [tile * min(side, 2)] * 2, *backend, *split, "--dry-run")["halo"]
        steps = 10 * halo["depth"] * side
        timed = run(
            args.windward, [tile] * 2, *backend, "--workers", 1, "--set", f"time.steps={steps}"
        )
        rows.append(
            (
                side**2,
                tile,
                halo["depth"],
                halo["bytes_per_exchange"] / 4,
                timed["updates_per_second"],
            )
        )

    def rate(tile: int, depth: int, sent: float, alone: float) -> float:
        updates = depth * tile * tile
        network: float = args.latency * 1e-6 + sent / (args.gbytes * 1e9)
        return updates / (updates / alone + network)

    one = rows[0][-1]
    whole = run(
        args.windward, [2 * args.cells] * 2, *backend, "--workers", 4, "--split", "2,2", "--dry-run"
    )["halo"]
    weak = rate(args.cells, whole["depth"], whole["bytes_per_exchange"] / 4, one) / one
    for gpus, tile, depth, sent, alone in rows:
        shares = (rate(tile, depth, sent, alone) / one, weak) if gpus > 1 else (1, 1)
        print(
            f"{gpus:5}  {f'{tile} x {tile}':>13}  {depth:5}  {sent / 1e3:7.0f}"
            f"  {alone / 1e9:8.4g}  {shares[0]:6.0%}  {shares[1]:4.0%}"
        )


if __name__ == "__main__":
    main()

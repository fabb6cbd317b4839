#!/usr/bin/env python3
"""Projects strong and weak scaling from one GPU to 1,024, by `windward bench --rehearse`.

Each row times one tile of such a job on this machine's device, with a modelled link in place of its
neighbours. It is not a measurement of a cluster.
"""

import argparse
import json
import subprocess
from typing import Any


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--windward", default="build/bin/windward")
    parser.add_argument("--case", default="oblique", help="one of bench's, in 2D")
    parser.add_argument("--cells", type=int, default=16384, help="along a side, on one GPU")
    parser.add_argument("--link", default="25GB/s,10us")
    args, others = parser.parse_known_args()

    def rehearse(tiles: int, side: int) -> dict[str, Any]:
        line = [args.windward, "bench", "--json", "--case", args.case, "--link", args.link]
        line += ["--rehearse", str(tiles), "--cells", str(side), *others]
        found: dict[str, Any] = json.loads(subprocess.check_output(line))["rehearsal"]["cases"][0]
        return found

    # A tile with a neighbour on every side costs the same among nine as among any number.
    weak = rehearse(9, 3 * args.cells)
    print(f"A rehearsal at {args.link}, and not a measurement of a cluster.")
    print(f"Weak scaling: {weak['efficiency']:.1%} of {weak['alone'] / 1e9:.4g} G updates/s.")
    print(" GPUs           tile  depth  KB sent  tile alone  in the job  strong")
    for side in 2, 4, 8, 16, 32:
        one = rehearse(side**2, args.cells)
        print(
            f"{side**2:5}  {' x '.join(map(str, one['tile'])):>13}  {one['halo_depth']:5}"
            f"  {one['bytes_per_exchange'] / 1e3:7.0f}  {one['alone'] / 1e9:10.4g}"
            f"  {one['rate'] / 1e9:10.4g}  {one['rate'] / weak['alone']:6.1%}"
        )


if __name__ == "__main__":
    main()

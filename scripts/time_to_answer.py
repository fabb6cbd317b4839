#!/usr/bin/env python3
"""Times whole runs on a globe, from the start of the process to its exit.

The plume follows ten days of made-up winds, which are stored as a reanalysis stores them.
"""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path

import netCDF4
import numpy as np

ROOT = Path(__file__).resolve().parents[1]
PLUME = """\
grid.geometry = "sphere"
tracer.lifetime = "4d"
source = [{ at = [-19.6, 63.6], rate = 1000.0, until = "2d" }]
velocity.x = { file = "winds_*.nc", dataset = "u" }
velocity.y = { file = "winds_*.nc", dataset = "v" }
time.end = "10d"
output.interval = "6h"
"""


def write_winds(folder: Path, degrees: float) -> None:
    """Jets of up to 70 m/s with waves along them, and 20 m/s across the poles."""
    latitudes = np.linspace(90, -90, round(180 / degrees) + 1)
    longitudes = np.arange(0, 360, degrees)
    for day in range(11):
        hours = 24 * day + np.arange(0, 24, 6)
        t = hours[:, None, None] / 24
        y, x = np.radians(latitudes)[:, None], np.radians(longitudes)
        jets = np.sin(2 * y) ** 2
        u = jets * (42 + 14 * np.sin(5 * x - t)) + 20 * np.sin(y) * np.cos(x - t / 3)
        v = 25 * jets * np.cos(5 * x - t) - 20 * np.sin(x - t / 3)
        with netCDF4.Dataset(folder / f"winds_{day:02}.nc", "w") as file:
            for name, values, units in (
                ("time", hours, "hours since 2010-04-14"),
                ("latitude", latitudes, "degrees_north"),
                ("longitude", longitudes, "degrees_east"),
            ):
                file.createDimension(name, len(values))
                file.createVariable(name, "f8", (name,))[:] = values
                file[name].units = units
            for name, wind in (("u", u), ("v", v)):
                file.createVariable(
                    name,
                    "f4",
                    tuple(file.dimensions),
                    zlib=True,
                    complevel=1,
                    chunksizes=(1, *wind.shape[1:]),
                )[:] = wind
                file[name].units = "m s-1"


def timed(name: str, command: list[str], folder: Path) -> None:
    for result in folder.glob("*.h5"):
        result.unlink()
    start = time.monotonic()
    done = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, check=True)
    took = time.monotonic() - start
    report = json.loads(done.stdout)
    parts = ", ".join(f"{part} {seconds:.2f}" for part, seconds in report["seconds"].items())
    print(f"{name}: {report['steps']} steps in {took:.2f} s ({parts})", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=ROOT / "build" / "bin" / "windward")
    parser.add_argument("--degrees", type=float, default=0.25, help="the size of a cell")
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_winds(folder, args.degrees)
        (folder / "plume.toml").write_text(PLUME)
        run = [str(args.program.resolve()), "run", "--json"]
        cells = f"grid.cells=[{360 / args.degrees:.0f},{180 / args.degrees:.0f},37]"
        globe = [*run, str(ROOT / "inputs" / "globe3d.toml"), "--set", cells]
        for _ in range(args.repeats):
            timed("Ten days in 2D", [*run, "plume.toml"], folder)
            timed("A day in 3D", globe, folder)


if __name__ == "__main__":
    main()

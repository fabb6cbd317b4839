"""Writes small netCDF files, and decks that read them."""

import numpy as np
import pytest
from harness import refusal, report, settings, snapshots, windward, write_deck

netCDF4 = pytest.importorskip("netCDF4")

EAST, NORTH, METRES = {"units": "degrees_east"}, {"units": "degrees_north"}, {"units": "m"}
LON, LAT = np.arange(0.0, 360, 15), np.arange(-90.0, 91, 15)
GLOBE = {"lat": (LAT, NORTH), "lon": (LON, EAST)}
X, Y = np.arange(12) * 1024.0, np.arange(8) * 1024.0
PLANE = {"y": (Y, METRES), "x": (X, METRES)}

WINDS = """\
scheme.name = "mc"
velocity.x = { file = "in.nc", dataset = "u" }
velocity.y = { file = "in.nc", dataset = "v" }
"""
ON_SPHERE = f"""{WINDS}\
grid.geometry = "sphere"
initial.q = "2 + sin(x*pi/180 + 1) * cos(y*pi/180)"
time.end = "12h"
"""
ON_PLANE = f"""{WINDS}\
initial.q = "2 + sin(x/900) * cos(y/700)"
time.end = 300
"""


def eighths(*shape, seed=1):
    """Winds from -4 to 12 that every type holds exactly."""
    return np.random.default_rng(seed).integers(-32, 96, shape) / 8


def save(path="in.nc", form="NETCDF4", **variables):
    """Each variable is (values, dimensions, attributes), with m/s unless those say otherwise. Each
    dimension, slowest first, has (coordinates, attributes), or only a length."""
    with netCDF4.Dataset(path, "w", format=form) as file:

        def put(name, values, names, attributes):
            own = {key: value for key, value in attributes.items() if value is not None}
            fill = own.pop("_FillValue", None)
            variable = file.createVariable(name, values.dtype, names, fill_value=fill)
            variable.set_auto_maskandscale(False)
            variable.setncatts(own)
            variable[:] = values

        for name, (values, dimensions, *attributes) in variables.items():
            for dimension, along in dimensions.items():
                if dimension in file.dimensions:
                    continue
                file.createDimension(dimension, along if isinstance(along, int) else len(along[0]))
                if not isinstance(along, int):
                    put(dimension, np.asarray(along[0]), (dimension,), along[1])
            put(
                name, np.asarray(values), tuple(dimensions), {"units": "m s-1", **dict(*attributes)}
            )


def save_winds(u, v, dimensions, attributes=(), **options):
    save(u=(u, dimensions, attributes), v=(v, dimensions, attributes), **options)


def both(*assignments):
    return [f"velocity.{axis}.{assignment}" for axis in "xy" for assignment in assignments]


def line(deck, assignments):
    return ("run", write_deck(deck), "--backend", "cpu", *settings(*assignments))


def digest(deck, *assignments):
    return report(*line(deck, assignments), "--no-output")["digest"]


def fields(deck, *assignments):
    """The snapshots of a run into out.h5."""
    windward(*line(deck, assignments), "-o", "out.h5", "--overwrite")
    return snapshots()


def refused(deck, *assignments, **options):
    return refusal(*line(deck, assignments), "--no-output", **options)


def warnings(deck, *assignments):
    return windward(*line(deck, assignments), "--no-output", "--dry-run").stderr

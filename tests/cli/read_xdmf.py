"""Prints, as JSON, what VTK's own reader makes of an XDMF file, or null if it lacks that reader.

Usage, in a Python with VTK: read_xdmf.py FILE 2|3
"""

import importlib
import json
import sys

from vtkmodules.vtkCommonExecutionModel import vtkStreamingDemandDrivenPipeline

name = {"2": "vtkXdmfReader", "3": "vtkXdmf3Reader"}[sys.argv[2]]
try:
    reader = getattr(importlib.import_module(f"vtkmodules.vtkIOXdmf{sys.argv[2]}"), name)()
except ModuleNotFoundError:
    print("null")
    sys.exit()
reader.SetFileName(sys.argv[1])
reader.UpdateInformation()
frames = []
for time in reader.GetOutputInformation(0).Get(vtkStreamingDemandDrivenPipeline.TIME_STEPS()):
    reader.UpdateTimeStep(time)
    mesh = reader.GetOutputDataObject(0)
    q, cells = mesh.GetCellData().GetArray("q"), []
    for cell in range(mesh.GetNumberOfCells()):
        ends = mesh.GetCell(cell).GetBounds()
        cells.append([*((ends[i] + ends[i + 1]) / 2 for i in (0, 2, 4)), q.GetValue(cell)])
    frames.append({"time": time, "cells": cells})
print(json.dumps(frames))

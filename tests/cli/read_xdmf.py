"""Prints, as JSON, what VTK's own reader makes of an XDMF file. It runs in a Python with VTK."""

import json
import sys

from vtkmodules.vtkCommonExecutionModel import vtkStreamingDemandDrivenPipeline
from vtkmodules.vtkIOXdmf2 import vtkXdmfReader

reader = vtkXdmfReader()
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

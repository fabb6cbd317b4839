"""The codes that peers.py compares Windward with, each written as its own users would."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

# For each of its settings, a peer yields a name, and a function that gives seconds and a field.
Trial = tuple[str, Callable[[], tuple[float, Any]]]


@dataclass
class Problem:
    """A periodic square. Arrays are (y, x)."""

    first: Any
    # The Courant numbers: constants for upwind, and for mc those of the face below each cell.
    cx: Any
    cy: Any
    steps: int
    limited: bool

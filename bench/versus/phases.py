"""The symmetry of the phases, and the error of an answer under it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from orix.quaternion import Orientation, symmetry

# These are stated because orix derives a two-fold axis along c from any monoclinic space group.
ROTATIONS = {
    "nickel": symmetry.O,
    "ferrite": symmetry.O,
    "forsterite": symmetry.D2,
    "diopside": symmetry.C2y,
}


@dataclass(frozen=True)
class Points:
    phases: Any
    quaternions: Any


def errors_deg(found: Points, truth: Points, names: Sequence[str], count: int) -> Any:
    """Of the first `count` points. A wrong phase, or none, is an error of 180 degrees."""
    errors = np.full(count, 180.0)
    for number, name in enumerate(names):
        own = np.flatnonzero((found.phases[:count] == number) & (truth.phases[:count] == number))
        if own.size:
            a, b = (Orientation(x.quaternions[own], ROTATIONS[name]) for x in (found, truth))
            errors[own] = a.angle_with(b, degrees=True)
    return errors

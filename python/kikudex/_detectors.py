"""kikuchipy's detectors, which are recognised by their attributes."""

import copy
import re
import sys
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from kikudex._values import numbers_in

DEFAULT_ANGLES = {"sample_tilt": 70, "tilt": 0, "azimuthal": 0, "twist": 0}


def is_detector(value: Any) -> bool:
    return all(hasattr(value, name) for name in ["pc", "sample_tilt", "tilt"])


def has_old_azimuthal_sign(detector: Any) -> bool:
    """kikuchipy reversed that sign in version 0.12."""
    if not type(detector).__module__.startswith("kikuchipy."):
        return False
    version = getattr(sys.modules.get("kikuchipy"), "__version__", "")
    return re.match(r"0\.(\d|1[01])(\D|$)", version) is not None


@dataclass
class Geometry:
    angles: dict[str, float]
    pcs: NDArray[Any]  # In Bruker's convention: one row, or one for each point.

    @classmethod
    def of(cls, detector: Any) -> Self:
        angles = {name: float(getattr(detector, name, 0)) for name in DEFAULT_ANGLES}
        if has_old_azimuthal_sign(detector):
            angles["azimuthal"] *= -1
        return cls(angles, numbers_in(detector.pc, "detector.pc", "f8").reshape(-1, 3))

    def has_pc(self) -> bool:
        """Three equal numbers are a placeholder."""
        return bool(np.ptp(self.pcs, axis=1).any())

    def is_default(self) -> bool:
        return not self.has_pc() and self.angles == DEFAULT_ANGLES

    def table(self) -> dict[str, Any]:
        """The keys of [detector], with the mean pattern centre."""
        return {**self.angles, "pc": np.nanmean(self.pcs, axis=0) if self.has_pc() else None}


def stated_shape(detector: Any) -> list[int] | None:
    """A detector that was given no shape has one pixel."""
    shape = [int(side) for side in getattr(detector, "shape", (1, 1))]
    return shape if shape != [1, 1] else None


def with_pcs(detector: Any, pcs: NDArray[Any]) -> Any:
    fitted = copy.deepcopy(detector)
    fitted.pc = pcs
    return fitted

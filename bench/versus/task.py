"""What a rival's script is told, and how it answers. It imports little, as it is timed too."""

import json
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np

EBSD = "Scan 1/EBSD"
ANSWER = "answer.npz"
THREADS = 2


@dataclass(frozen=True)
class Task:
    """The first `rows` of a scan in kikuchipy's layout, and its true set-up."""

    file: str
    rows: int
    columns: int
    pc: list[float]  # In Bruker's convention.
    sample_tilt_deg: float
    tilt_deg: float
    is_round: bool  # The phosphor fills only the largest circle of a pattern.
    phases: list[str]
    masters: list[str]
    name: str  # By which a rival finds its settings.
    nlpar: bool = False
    grid_deg: float = 3  # The spacing of a dictionary.

    @staticmethod
    def from_arguments() -> "Task":
        return Task(**json.loads(sys.argv[1]))

    def patterns(self) -> Any:
        with h5py.File(self.file) as file:
            return file[f"{EBSD}/Data/patterns"][: self.rows * self.columns]

    def static_background(self) -> Any:
        """None if the scan has none."""
        with h5py.File(self.file) as file:
            background = file[f"{EBSD}/Header/static_background"][()]
        return background if background.ndim == 2 else None


def inside_circle(side: int) -> Any:
    return np.hypot(*(np.indices((side, side)) - (side - 1) / 2)) <= side / 2


class Answer:
    """Times the work on the patterns, and saves it. The rest of the process is preparation."""

    def __init__(self) -> None:
        self.seconds = 0.0

    @contextmanager
    def working(self) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds += time.perf_counter() - start

    def save(self, phases: Any, quaternions: Any) -> None:
        """The quaternions are (w, x, y, z) and take the sample's frame to the crystal's."""
        np.savez(Path(ANSWER), phases=phases, quaternions=quaternions, seconds=self.seconds)

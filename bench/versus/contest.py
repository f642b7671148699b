"""Runs each program on a scan as a process of its own, and grades the answer."""

import json
import os
import subprocess
import sys
import time
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from versus.phases import Points, errors_deg
from versus.scans import Scan, config, read_points
from versus.task import ANSWER, THREADS, Task

RIGHT_DEG = 2
NLPAR = [f'{{stage = "{name}"}}' for name in ["static_background", "dynamic_background", "nlpar"]]
THREAD_VARIABLES = [
    "DASK_NUM_WORKERS",
    "MKL_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
]


@dataclass(frozen=True)
class Program:
    name: str
    module: str | None  # None for kikudex.
    has_nlpar: bool
    most_rows: int | None  # As a multiple of a scan's shared rows; None for the whole scan.


PROGRAMS = [
    Program("kikudex", None, True, None),
    Program("kikuchipy", "with_kikuchipy", True, 1),
    Program("PyEBSDIndex", "with_pyebsdindex", True, 4),
    Program("de-ebsd", "with_de_ebsd", False, 1),
]


@dataclass(frozen=True)
class Run:
    scan: str
    program: str
    nlpar: bool
    points: int
    seconds: float
    preparation_seconds: float
    peak_mib: float
    graded_points: int
    right_percent: float
    median_deg: float

    @property
    def label(self) -> str:
        return f"{self.program}, NLPAR" if self.nlpar else self.program

    @property
    def rate(self) -> float:
        return self.points / self.seconds

    @property
    def prepared_rate(self) -> float:
        return self.points / (self.seconds - self.preparation_seconds)


def gemm_floor(entries: int = 333_227, pixels: int = 3600) -> float:
    """The patterns a second that float32 products alone allow an exhaustive search."""
    patterns, chunk = np.ones((1024, pixels), "f4"), np.ones((pixels, 4096), "f4")
    scores = patterns @ chunk
    seconds = []
    for _ in range(3):
        start = time.perf_counter()
        np.matmul(patterns, chunk, out=scores)
        seconds.append(time.perf_counter() - start)
    return float(scores.size / entries / np.median(seconds))


def read_angles(path: Path, group: str = "") -> Any:
    with h5py.File(path) as file:
        data = file[f"{group}/crystal_map/data"]
        return np.stack([data[name][()].ravel() for name in ["phi1", "Phi", "phi2"]], -1)


class Contest:
    def __init__(self, kikudex: Path, folder: Path) -> None:
        self.kikudex, self.folder = kikudex, folder
        self.environment = os.environ | dict.fromkeys(THREAD_VARIABLES, str(THREADS))

    def timed(self, *command: str | Path) -> tuple[float, float]:
        """The seconds of a whole process, and the peak MiB of it or of its largest child."""
        # A child of Python would count its parent's memory as its own, so GNU time is between.
        timed = ["time", "--output=memory", "--format=%M", *map(str, command)]
        start = time.perf_counter()
        process = subprocess.run(
            timed, cwd=self.folder, env=self.environment, capture_output=True, text=True
        )
        seconds = time.perf_counter() - start
        if process.returncode != 0:
            sys.exit(f"{' '.join(timed)} failed:\n{process.stderr}")
        return seconds, float((self.folder / "memory").read_text()) / 1024

    def with_kikudex(self, task: Task) -> tuple[Points, float, float, float]:
        (self.folder / "run.toml").write_text(config(task))
        options = [f"--set=compute.threads={THREADS}"]
        if task.nlpar:
            options.append(f"--set=preprocess=[{', '.join(NLPAR)}]")
        seconds, peak_mib = self.timed(self.kikudex, "index", "run.toml", "--overwrite", *options)
        with h5py.File(self.folder / "result.h5") as file:
            preparation = file["run"].attrs["seconds.prepare"].item()
        # The dictionary programs never decline a point, so kikudex's best guess is graded too.
        found = read_points(self.folder / "result.h5", phases="best_phase_id")
        return found, seconds, preparation, peak_mib

    def with_rival(self, module: str, task: Task) -> tuple[Points, float, float, float]:
        told = json.dumps(asdict(task))
        seconds, peak_mib = self.timed(sys.executable, "-m", f"versus.{module}", told)
        with np.load(self.folder / ANSWER) as answer:
            found = Points(answer["phases"], answer["quaternions"])
            return found, seconds, seconds - float(answer["seconds"]), peak_mib

    def run(self, program: Program, scan: Scan, nlpar: bool) -> Run:
        task = replace(scan.task, nlpar=nlpar)
        if program.most_rows is not None:
            task = replace(task, rows=min(task.rows, program.most_rows * scan.shared_rows))
        if program.module is None:
            found, *costs = self.with_kikudex(task)
        else:
            found, *costs = self.with_rival(program.module, task)
        seconds, preparation_seconds, peak_mib = costs
        errors = errors_deg(found, scan.truth, task.phases, scan.shared_points)
        return Run(
            scan=scan.title,
            program=program.name,
            nlpar=nlpar,
            points=task.rows * task.columns,
            seconds=seconds,
            preparation_seconds=preparation_seconds,
            peak_mib=peak_mib,
            graded_points=len(errors),
            right_percent=100 * float(np.mean(errors < RIGHT_DEG)),
            median_deg=float(np.median(errors)),
        )

"""Makes scans with a known truth, has programs index them, and grades the answers."""

import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from orix.quaternion import Orientation, symmetry

SIDE = 60
RIGHT_DEG = 2
MASTER = "kikuchipy/data/emsoft_ebsd_master_pattern/ni_mc_mp_20kv_uint8_gzip_opts9.h5"
CONFIG = """
scan = {{step_um = 1}}
detector = {{shape = [{side}, {side}], pc = [0.48, 0.25, 0.55], sample_tilt = 70, tilt = 5}}
phase = [{{master = '{master}'}}]
compute = {{backend = "cpu", cache = ""}}
output = {{file = "result.h5"}}
"""


@dataclass(frozen=True)
class Scan:
    side: int
    correlation: float
    grain_points: int

    @property
    def points(self) -> int:
        return self.side**2


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_mib: float


@dataclass(frozen=True)
class Grade:
    right_percent: float
    median_deg: float


@dataclass(frozen=True)
class Program:
    name: str
    is_ours: bool
    options: tuple[str, ...]


def gemm_floor(entries: int = 333_227) -> float:
    """The patterns a second that float32 products alone allow an exhaustive search."""
    patterns, chunk = np.ones((1024, SIDE**2), "f4"), np.ones((SIDE**2, 4096), "f4")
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


def grade(found: Any, truth: Any) -> Grade:
    a, b = (Orientation.from_euler(angles, symmetry.O) for angles in (found, truth))
    degrees = a.angle_with(b, degrees=True)
    return Grade(100 * float(np.mean(degrees < RIGHT_DEG)), float(np.median(degrees)))


class Contest:
    def __init__(self, kikudex: Path, folder: Path) -> None:
        self.kikudex, self.folder = kikudex, folder
        self.master = str(metadata.distribution("kikuchipy").locate_file(MASTER))
        (folder / "run.toml").write_text(CONFIG.format(side=SIDE, master=self.master))

    def run(self, *command: str | Path) -> Cost:
        # A child of Python would count its parent's memory as its own, so GNU time is between.
        timed = ["time", "--output=cost", "--format=%e %M", *map(str, command)]
        process = subprocess.run(timed, cwd=self.folder, capture_output=True, text=True)
        if process.returncode != 0:
            sys.exit(f"{' '.join(timed)} failed:\n{process.stderr}")
        seconds, kib = map(float, (self.folder / "cost").read_text().split())
        return Cost(seconds, kib / 1024)

    def file_of(self, scan: Scan) -> Path:
        path = self.folder / f"scan-{scan.side}-{scan.correlation}-{scan.grain_points}.h5"
        if not path.exists():
            settings = [
                f"--set=scan.map_shape=[{scan.side}, {scan.side}]",
                f"--set=simulate.correlation={scan.correlation}",
                f"--set=simulate.grain_points={scan.grain_points}",
            ]
            self.run(self.kikudex, "simulate", "run.toml", "-o", path, *settings)
        return path

    def index(self, program: Program, scans: Sequence[Scan]) -> tuple[Cost, list[Grade]]:
        """What the scans cost together, and a grade for each."""
        print(f"{program.name}: {sum(scan.points for scan in scans):,} points", file=sys.stderr)
        files, result = [self.file_of(scan) for scan in scans], self.folder / "result.h5"
        if program.is_ours:
            costs, answers = [], []
            for file in files:
                job = ["index", "run.toml", "--overwrite", f"--set=scan.file={file}"]
                costs.append(self.run(self.kikudex, *job, *program.options))
                answers.append(read_angles(result))
            cost = Cost(sum(c.seconds for c in costs), max(c.peak_mib for c in costs))
        else:
            script = Path(__file__).resolve().with_name("with_kikuchipy.py")
            cost = self.run(sys.executable, script, self.master, result, *files, *program.options)
            answers = np.split(read_angles(result), len(scans))
        truths = [read_angles(file, "Scan 1/EBSD/CrystalMap") for file in files]
        return cost, [grade(found, truth) for found, truth in zip(answers, truths, strict=True)]

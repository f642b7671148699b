"""The scans of the contest: simulated ones with their truth, and a real one with a reference."""

import json
import subprocess
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from orix.quaternion import Rotation

from versus.phases import Points
from versus.task import EBSD, Task

NICKEL = "kikuchipy/data/emsoft_ebsd_master_pattern/ni_mc_mp_20kv_uint8_gzip_opts9.h5"
PC = [0.48, 0.25, 0.55]
SAMPLE_TILT_DEG, TILT_DEG = 70, 5


@dataclass(frozen=True)
class Recipe:
    name: str
    title: str
    phases: tuple[str, ...]
    pixels: int  # Along a pattern's side.
    correlation: float
    grain_points: int
    side: int  # Of the map.
    shared_rows: int  # The rows that the slow programs index too, and on which all are graded.
    nlpar: bool = False  # Each program that has NLPAR runs with it as well.
    grid_deg: float = 3  # Of the rivals' dictionaries. Heavy noise needs a finer one.


RECIPES = [
    Recipe("clear", "Clear nickel", ("nickel",), 60, 0.45, 1, 128, 8),
    Recipe("noisy", "Noisy nickel", ("nickel",), 60, 0.2, 1, 32, 32),
    Recipe("very-noisy", "Very noisy nickel", ("nickel",), 60, 0.12, 1, 32, 32, grid_deg=2),
    Recipe("grains", "Nickel grains in heavy noise", ("nickel",), 60, 0.08, 100, 32, 32, True),
    Recipe("rock", "Olivine and diopside", ("forsterite", "diopside"), 120, 0.3, 1, 64, 4),
]


@dataclass(frozen=True)
class Scan:
    title: str
    task: Task
    truth: Points
    shared_rows: int
    nlpar: bool = False

    @property
    def shared_points(self) -> int:
        return self.shared_rows * self.task.columns


def read_points(path: Path | str, group: str = "", phases: str = "phase_id") -> Points:
    with h5py.File(path) as file:
        data = file[f"{group}/crystal_map/data"]
        angles = np.stack([data[name][()].ravel() for name in ["phi1", "Phi", "phi2"]], -1)
        return Points(data[phases][()].ravel(), Rotation.from_euler(angles).data)


def config(task: Task) -> str:
    """For kikudex, which keeps the given pattern centre as the others do, and has no cache."""
    masters = ", ".join(f"{{master = {json.dumps(master)}}}" for master in task.masters)
    mask = "circle" if task.is_round else "none"
    return f"""
scan = {{file = {json.dumps(task.file)}, map_shape = [{task.rows}, {task.columns}], step_um = 1}}
phase = [{masters}]
compute = {{backend = "cpu", cache = ""}}
output = {{file = "result.h5"}}

[detector]
pc = {task.pc}
fit_pc = false
sample_tilt = {task.sample_tilt_deg}
tilt = {task.tilt_deg}
mask = "{mask}"
"""


def master_of(phase: str, kikudex: Path, folder: Path) -> str:
    if phase == "nickel":
        return str(metadata.distribution("kikuchipy").locate_file(NICKEL))
    path = folder / f"{phase}.h5"
    if not path.exists():
        subprocess.run([kikudex, "master", phase, "-o", path, "--quiet"], check=True)
    return str(path)


def simulated(recipe: Recipe, kikudex: Path, folder: Path, seed: int = 1) -> Scan:
    task = Task(
        file=str(folder / f"{recipe.name}-{recipe.side}-{seed}.h5"),
        rows=recipe.side,
        columns=recipe.side,
        pc=PC,
        sample_tilt_deg=SAMPLE_TILT_DEG,
        tilt_deg=TILT_DEG,
        is_round=False,
        phases=list(recipe.phases),
        masters=[master_of(phase, kikudex, folder) for phase in recipe.phases],
        name=recipe.name,
        grid_deg=recipe.grid_deg,
    )
    (folder / "simulate.toml").write_text(config(task))
    settings = [
        f"--set=detector.shape=[{recipe.pixels}, {recipe.pixels}]",
        f"--set=simulate.correlation={recipe.correlation}",
        f"--set=simulate.grain_points={recipe.grain_points}",
        f"--set=simulate.seed={seed}",
    ]
    command = [str(kikudex), "simulate", "simulate.toml", "-o", task.file, "--quiet", *settings]
    subprocess.run(command, cwd=folder, check=True)
    truth = read_points(task.file, f"{EBSD}/CrystalMap")
    title = f"{recipe.title}, {recipe.correlation:.2f}"
    return Scan(title, task, truth, recipe.shared_rows, recipe.nlpar)


def steel(data: Path) -> Scan:
    """Its reference is the vendor's Hough map, which none of the programs has made."""
    path = data / "scans/steel.h5"
    with h5py.File(path) as file:
        header: dict[str, Any] = {k: v[()].item() for k, v in file[f"{EBSD}/Header"].items()}
    task = Task(
        file=str(path),
        rows=header["n_rows"],
        columns=header["n_columns"],
        pc=[header[f"pc{axis}"] for axis in "xyz"],
        sample_tilt_deg=header["sample_tilt"],
        tilt_deg=header["elevation_angle"],
        is_round=True,
        phases=["ferrite"],
        masters=[str(data / "masters/ferrite.h5")],
        name="steel",
    )
    table = np.genfromtxt(data / "scans/steel_reference.csv", delimiter=",", names=True)
    angles = np.stack([table[f"vendor_{name}"] for name in ["phi1", "Phi", "phi2"]], -1)
    reference = Points(np.zeros(len(angles), int), Rotation.from_euler(angles).data)
    return Scan("Real steel", task, reference, task.rows)

"""A scratch folder in which a test writes input files and runs the built program."""

import json
import os
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
from model import Crystal, from_bunge, random_orientations, to_bunge

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("KIKUDEX_PROGRAM", ROOT / "build/release/kikudex")).resolve()
PACKAGE = PROGRAM.parent / "python"
SHAPE = (26, 33)
PC = (0.45, 0.27, 0.55)
TILT = 6
DETECTOR = {"pc": PC, "sample_tilt": 70, "tilt": TILT}
HEADER = "Scan 1/EBSD/Header"
PATTERNS = "Scan 1/EBSD/Data/patterns"
# Stages that are listed leave the choice of a background to no fit.
PLAIN_STAGES = [{"stage": "dynamic_background"}]
# What mpirun needs to start several ranks on one small machine.
ONE_MACHINE = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
}
CONFIG = """
[scan]
file = "scan.h5"

[[phase]]
master = "master.h5"

[search]
mode = "exhaustive"
cubochoric_steps = 40

[refine]
mode = "mean"

[compute]
backend = "cpu"

[output]
file = "result.h5"
"""


def skip_outside_ci(reason):
    """For the lack of something that CI must have."""
    (pytest.fail if os.environ.get("KIKUDEX_CI") else pytest.skip)(reason)


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False)


def assignments(settings):
    """search__keep=5 stands for --set search.keep=5."""
    return [f"--set={key.replace('__', '.')}={toml(value)}" for key, value in settings.items()]


def write_crystal(file, space_group, cell=None):
    """The cell is in nanometres and degrees."""
    gamma = 120 if 143 <= space_group <= 194 else 90
    file["CrystalData/SpaceGroupNumber"] = [space_group]
    file["CrystalData/LatticeParameters"] = cell or [0.4, 0.4, 0.4, 90, 90, gamma]


class Result(dict):
    """Every dataset by its path; those of /crystal_map/data by their names."""

    def __init__(self, path, run=None):
        self.path, self.run = path, run
        with h5py.File(path) as file:
            self.attributes = dict(file["run"].attrs)
            file.visititems(self.take)
        angles = np.stack([self["phi1"], self["Phi"], self["phi2"]], -1)
        self.orientations = from_bunge(angles)

    def take(self, name, item):
        if isinstance(item, h5py.Dataset):
            self[name.removeprefix("crystal_map/data/")] = item[()]

    def same_as(self, other):
        return {name: data.tobytes() for name, data in self.items()} == {
            name: data.tobytes() for name, data in other.items()
        }


class Lab:
    """Starts with run.toml, master.h5 and a 3 x 4 scan.h5, whose orientations are `truth`."""

    def __init__(self, folder):
        self.folder = folder
        self.crystal = Crystal()
        self.truth = random_orientations(12)
        self.patterns = self.simulate(self.truth)
        (folder / "run.toml").write_text(CONFIG)
        self.write_master(self.crystal)
        self.write_scan(self.patterns, (3, 4))

    def simulate(self, orientations, crystal=None, shape=SHAPE, **angles):
        crystal = crystal or self.crystal
        return crystal.patterns(orientations, shape, PC, **{"tilt": TILT, **angles})

    def write_master(self, crystal, name="master.h5"):
        with h5py.File(self.folder / name, "w") as file:
            write_crystal(file, crystal.space_group)
            for half, square in zip(["mLPNH", "mLPSH"], crystal.lambert_squares(), strict=True):
                file[f"EMData/EBSDmaster/{half}"] = square[None, None]

    def write_scan(self, patterns, map_shape=None, **header):
        rows, columns = map_shape or (1, len(patterns))
        usual = dict(n_rows=rows, n_columns=columns, step_y=0.5, step_x=0.25, sample_tilt=70)
        usual.update(pcx=PC[0], pcy=PC[1], pcz=PC[2], elevation_angle=TILT, static_background=-1)
        with h5py.File(self.folder / "scan.h5", "w") as file:
            file["manufacturer"] = "kikuchipy"
            file[PATTERNS] = patterns
            for name, value in {**usual, **header}.items():
                file[f"{HEADER}/{name}"] = value

    def write_dictionary(self, patterns, orientations, version="4.1", **settings):
        with h5py.File(self.folder / "stored.h5", "w") as file:
            write_crystal(file, 225)
            file["EMData/EBSD/EBSDPatterns"] = patterns
            file["EMData/EBSD/EulerAngles"] = to_bunge(orientations).astype("f4")
            file["EMData/EBSD"].attrs["HDF_FileVersion"] = np.array([version.encode()])
            file["EMheader/EBSD/Version"] = "5_0_3_0"
            for name, value in settings.items():
                file[f"NMLparameters/EBSDNameList/{name}"] = [value]
        return [{"dictionary": "stored.h5"}]

    def edit(self, name, changes):
        """Replaces datasets; None removes one."""
        with h5py.File(self.folder / name, "r+") as file:
            for path, value in changes.items():
                file.pop(path, None)
                if value is not None:
                    file[path] = value

    def run(self, *arguments, code=0, env=None, launcher=()):
        run = subprocess.run(
            [*launcher, PROGRAM, *arguments],
            cwd=self.folder,
            env={**os.environ, **(env or {})},
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert run.returncode == code, run.stderr
        return run

    def index(self, **settings):
        run = self.run("index", "run.toml", "--overwrite", *assignments(settings))
        return Result(self.folder / "result.h5", run)

    def refusal(self, *arguments, env=None, **settings):
        """The one message of a run that must exit 2 and leave the folder as it was."""
        before = sorted(self.folder.iterdir())
        arguments = arguments or ["index", "run.toml"]
        run = self.run(*arguments, *assignments(settings), code=2, env=env)
        assert sorted(self.folder.iterdir()) == before
        *others, message = run.stderr.splitlines()
        assert message.startswith("error: ")
        assert all(line.startswith(("note: ", "warning: ")) for line in others)
        return message.replace(str(self.folder), "")

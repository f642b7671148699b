"""Usage: write.py PROGRAM FOLDER. Has the program fill a folder that holds only the TOML files."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import h5py
import numpy as np
from scipy.ndimage import gaussian_filter


def thin_master(whole: Path, thin: Path) -> None:
    with h5py.File(whole) as source, h5py.File(thin, "w") as copy:
        group = source["EMData/EBSDmaster"]
        # Without the blur, narrow bands would lose their symmetry.
        squares = {
            name: gaussian_filter(group[name], 2, axes=(-2, -1))[..., ::4, ::4]
            for name in ["mLPNH", "mLPSH"]
        }

        def take(name: str, item: h5py.HLObject) -> None:
            last = name.rpartition("/")[2]
            if isinstance(item, h5py.Group):
                copy.create_group(name).attrs.update(item.attrs)
            elif last in squares:
                values = squares[last]
                copy.create_dataset(name, data=values, chunks=values.shape, compression=9)
            elif not last.startswith("masterSP"):
                source.copy(item, copy, name)

        source.visititems(take)
    whole.unlink()


def write_angles(scan: Path, path: Path) -> None:
    """Three orientations near each true one."""
    with h5py.File(scan) as file:
        data = file["Scan 1/EBSD/CrystalMap/crystal_map/data"]
        truth = np.unique(np.stack([data[name] for name in ["phi1", "Phi", "phi2"]], -1), axis=0)
    near = np.degrees(truth).repeat(3, 0)
    near += np.random.default_rng(1).normal(0, 0.6, near.shape)
    np.savetxt(path, near, "%.3f", header=f"eu\n{len(near)}", comments="")


def write_files(program: Path, folder: Path) -> None:
    def run(line: str, code: int = 0, launcher: tuple[str, ...] = ()) -> None:
        env = os.environ | {"KIKUDEX_CACHE": str(folder.with_name("cache"))}
        process = subprocess.run([*launcher, program, *line.split()], cwd=folder, env=env)
        if process.returncode != code:
            sys.exit(f"{line} exited with {process.returncode}")

    run("master nickel --min-spacing 1 -o whole.h5")
    thin_master(folder / "whole.h5", folder / "master.h5")
    run("simulate run.toml -o scan.h5")
    write_angles(folder / "scan.h5", folder / "angles.txt")
    run("index run.toml")
    run("index run.toml --shard 0/2")
    run("index run.toml --shard 1/2")
    # The tile fits within this size and the result does not, so the progress stays.
    run("index run.toml --set output.file=stopped.h5", 1, ("prlimit", "--fsize=65536"))
    run("dictionary run.toml -o dictionary.h5 --set phase.0.orientations=angles.txt")
    run("index stored.toml")
    run("train train.toml")
    run("run filter.toml")


if __name__ == "__main__":
    # Results record their inputs' paths, which should be nobody's own.
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(shutil.copytree(sys.argv[2], Path(scratch, "work")))
        write_files(Path(sys.argv[1]).resolve(), work)
        shutil.copytree(work, sys.argv[2], dirs_exist_ok=True)

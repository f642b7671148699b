"""Times one scan on one thread, on two, and on two MPI ranks, and splits the time by step.

Usage: build/venv/bin/python bench/scaling.py [PROGRAM]. docs/cluster.md explains the figures.
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import h5py

SIDE = 512
REPEATS = 3
CONFIG = f"""
scan = {{file = "scan.h5", map_shape = [{SIDE}, {SIDE}], step_um = 1, kv = 20}}
detector = {{shape = [60, 60], pc = [0.425, 0.213, 0.501], sample_tilt = 70, tilt = 0}}
phase = [{{crystal = "nickel"}}]
simulate = {{correlation = 0.45, grain_points = 150}}
compute = {{backend = "cpu", cache = "cache"}}
output = {{file = "result.h5"}}
"""
WAYS = {
    "One thread": ([], 1),
    "Two threads": ([], 2),
    "Two ranks of one thread": (["mpirun", "-n", "2", "--bind-to", "none"], 1),
}
OPEN_MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
}


def timed_run(program: Path, folder: Path, launcher: list[str], threads: int) -> dict[str, float]:
    command = [*launcher, str(program), "index", "run.toml", "--overwrite", "--quiet"]
    command.append(f"--set=compute.threads={threads}")
    start = time.perf_counter()
    subprocess.run(command, cwd=folder, env=os.environ | OPEN_MPI, check=True)
    seconds = {"whole": time.perf_counter() - start}
    with h5py.File(folder / "result.h5") as result:
        for step in ("prepare", "write", "save"):
            seconds[step] = result["run"].attrs[f"seconds.{step}"].item()
    return seconds


def main() -> None:
    program = Path(sys.argv[1] if sys.argv[1:] else "build/release/kikudex").resolve()
    ways = {name: way for name, way in WAYS.items() if not way[0] or shutil.which(way[0][0])}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "run.toml").write_text(CONFIG)
        simulate = [str(program), "simulate", "run.toml", "-o", "scan.h5", "--quiet"]
        subprocess.run(simulate, cwd=folder, check=True)
        timed_run(program, folder, [], 2)  # Fills the cache.
        # In alternation, as a shared machine's speed drifts.
        repeats = [
            {name: timed_run(program, folder, *way) for name, way in ways.items()}
            for _ in range(REPEATS)
        ]

    def median(name: str, step: str) -> float:
        return statistics.median(repeat[name][step] for repeat in repeats)

    print("| | Whole, s | Speed-up | Preparing, s | Joining, s | Saving tiles, % |")
    print("|---|---|---|---|---|---|")
    for name, (_, threads) in ways.items():
        whole = median(name, "whole")
        print(
            f"| {name} | {whole:.1f} | {median('One thread', 'whole') / whole:.2f} "
            f"| {median(name, 'prepare'):.2f} | {median(name, 'write'):.2f} "
            f"| {100 * median(name, 'save') / (threads * whole):.2f} |"
        )


if __name__ == "__main__":
    main()

"""Indexes a task with PyEBSDIndex on the CPU, with the settings that tune_hough.py has chosen.

Much of its band detection runs on one thread. So the patterns are shared among processes, as its
own distributed mode does, but without the time that Ray needs to start.
"""

import json
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

import h5py
import numba
import numpy as np
from pyebsdindex import ebsd_index, tripletvote
from scipy.ndimage import gaussian_filter

from versus.task import THREADS, Answer, Task, inside_circle

SETTINGS = Path(__file__).with_name("hough_settings.json")
BATCH_PATTERNS = 64


def settings_key(task: Task) -> str:
    return f"{task.name}-nlpar" if task.nlpar else task.name


def averaged(task: Task, patterns: Any) -> Any:
    """NLPAR works on files. A .up2 file has 16 bits, which keep the fractions of a mean."""
    from pyebsdindex.nlpar import NLPAR

    header = np.array([1, *patterns.shape[:0:-1], 16], "<u4")
    Path("raw.up2").write_bytes(header.tobytes() + (patterns.astype("<u2") * 256).tobytes())
    nlpar = NLPAR("raw.up2", nrows=task.rows, ncols=task.columns, automask=task.is_round)
    nlpar.opt_lambda()
    output = nlpar.calcnlpar(fileout="averaged.up2")
    return np.fromfile(output, "<u2")[-patterns.size :].reshape(patterns.shape) / np.float32(256)


def without_background(task: Task, patterns: Any, background: str) -> Any:
    """Subtracts "none", the "static" one, or that and each pattern's "dynamic" one."""
    patterns = patterns.astype("f4")
    if background != "none":
        static = task.static_background()
        patterns -= gaussian_filter(patterns.mean(0), 2) if static is None else static
    if background == "dynamic":
        side = patterns.shape[-1]
        blur = gaussian_filter(np.eye(side, dtype="f4"), (side / 8, 0))
        patterns -= blur @ patterns @ blur.T
    return patterns


def crystal_of(master: str) -> tuple[int, Any]:
    with h5py.File(master) as file:
        data = file["CrystalData"]
        return int(data["SpaceGroupNumber"][()].item()), data["LatticeParameters"][()]


def make_phases(task: Task, families: dict[str, list[list[int]]], bands: int) -> list[Any]:
    phases = []
    for name, master in zip(task.phases, task.masters, strict=True):
        space_group, cell = crystal_of(master)
        # With an exit beyond the number of bands, every phase is tried on every pattern.
        phases.append(
            tripletvote.addphase(
                spacegroup=space_group,
                latticeparameter=cell,
                polefamilies=families[name],
                nband_earlyexit=bands + 1,
            )
        )
    return phases


def make_indexer(task: Task, side: int, phases: list[Any], radon: dict[str, float]) -> Any:
    return ebsd_index.EBSDIndexer(
        phaselist=phases,
        vendor="KIKUCHIPY",  # Bruker's pattern centre with EDAX's sample frame, as kikudex has.
        PC=task.pc,
        sampleTilt=task.sample_tilt_deg,
        camElev=task.tilt_deg,
        patDim=(side, side),
        patternmask=inside_circle(side).astype(int) if task.is_round else None,
        **radon,
    )


def index(indexer: Any, patterns: Any) -> tuple[Any, Any]:
    best = indexer.index_pats(patterns, chunksize=BATCH_PATTERNS)[0][-1]
    return best["phase"], best["quat"]


def settings_for(task: Task) -> Any:
    return json.loads(SETTINGS.read_text())[settings_key(task)]


@cache
def own_indexer(side: int) -> Any:
    """Each worker makes one."""
    numba.set_num_threads(1)
    task = Task.from_arguments()
    settings = settings_for(task)
    phases = make_phases(task, settings["families"], settings["radon"]["nBands"])
    return make_indexer(task, side, phases, settings["radon"])


def index_batch(patterns: Any) -> tuple[Any, Any]:
    return index(own_indexer(patterns.shape[-1]), patterns)


def main() -> None:
    task, answer = Task.from_arguments(), Answer()
    with answer.working():
        patterns = task.patterns()
    with ProcessPoolExecutor(THREADS, multiprocessing.get_context("fork")) as workers:
        # The first pattern of each worker loads Numba's code, which counts as preparation.
        list(workers.map(index_batch, [patterns[:1].astype("f4")] * THREADS))
        with answer.working():
            if task.nlpar:
                patterns = averaged(task, patterns)
            patterns = without_background(task, patterns, settings_for(task)["background"])
            batches = np.array_split(patterns, -(-len(patterns) // BATCH_PATTERNS))
            phases, quaternions = zip(*workers.map(index_batch, batches), strict=True)
    answer.save(np.concatenate(phases), np.concatenate(quaternions))


if __name__ == "__main__":
    main()

"""Indexes a task with de-ebsd's LiveIndexer on the CPU.

It searches a dictionary of small, blurred patterns and refines on all pixels. Beside de-ebsd's
DictionaryIndexer, it is prepared sooner, is more precise, and takes several phases.
"""

from typing import Any

import numpy as np
import torch
from de_ebsd import EBSDDetector
from de_ebsd.index import LiveIndexer, master_from_emsoft
from orix.quaternion import Rotation

from versus.phases import ROTATIONS
from versus.task import Answer, Task

# The side of the searched patterns, and the blur in degrees. The usual side is de-ebsd's 32,
# rounded to a whole bin. The other choice was the best of four at a correlation of 0.12.
USUAL_SEARCH = (30, 2.0)
SEARCHES = {"very-noisy": (60, 1.0), "grains": (60, 1.0)}
SEARCH_BATCH = 256
# The batches that suit a GPU make arrays which the CPU spends longer mapping than filling.
REFINE_BATCH = 16
# de-ebsd uses no static background until it has seen this many frames.
BACKGROUND_FRAMES = 32
# The mean of a scan of few grains keeps their bands, unless it is blurred by this share of a side.
MEAN_BLUR = 0.05


def index(indexer: Any, frames: Any) -> tuple[Any, Any]:
    small, full = indexer.prepare(frames)
    phases, starts, _, _ = indexer.search(small)
    batches = zip(*(x.split(REFINE_BATCH) for x in (full, phases, starts)), strict=True)
    return phases, torch.cat([indexer.refine(*batch)[0] for batch in batches])


def main() -> None:
    task, answer = Task.from_arguments(), Answer()
    with answer.working():
        patterns = task.patterns()
    shape = patterns.shape[1:]
    side, blur_deg = SEARCHES.get(task.name, USUAL_SEARCH)
    indexer = LiveIndexer(
        [master_from_emsoft(path) for path in task.masters],
        [ROTATIONS[name] for name in task.phases],
        EBSDDetector(shape, tuple(task.pc), task.sample_tilt_deg, task.tilt_deg),
        resolution=task.grid_deg,
        search_shape=(side, side),
        search_blur_deg=blur_deg,
        refine_shape=shape,
        device="cpu",
    )
    with answer.working():
        if (static := task.static_background()) is None:
            indexer.restart_static(patterns, blur=MEAN_BLUR)
        else:
            indexer.restart_static(np.stack([static] * BACKGROUND_FRAMES))
        found = [index(indexer, frames) for frames in torch.as_tensor(patterns).split(SEARCH_BATCH)]
        phases, matrices = (torch.cat(column).numpy() for column in zip(*found, strict=True))
    answer.save(phases, Rotation.from_matrix(matrices).data)


if __name__ == "__main__":
    main()

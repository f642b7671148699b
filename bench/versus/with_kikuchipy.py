"""Indexes a task with kikuchipy: a dictionary, and then NLopt's Nelder-Mead.

The dictionary is searched with patterns binned to 60 x 60 pixels, and refinement uses all pixels.
"""

from typing import Any

import kikuchipy
import numpy as np
from orix.crystal_map import CrystalMap, PhaseList
from orix.quaternion import Rotation
from orix.sampling import get_sample_fundamental

from versus.phases import ROTATIONS
from versus.task import Answer, Task, inside_circle

SEARCH_PIXELS = 60
ENERGY_KEV = 20
# A mineral's whole dictionary would take several GB, so it is projected in blocks.
BLOCK_ENTRIES = 32768
CHUNK_ENTRIES = 4096


def processed(task: Task) -> Any:
    patterns = task.patterns()
    scan = kikuchipy.signals.EBSD(patterns.reshape(task.rows, task.columns, *patterns.shape[1:]))
    if (background := task.static_background()) is not None:
        scan.remove_static_background(static_bg=background)
    scan.remove_dynamic_background()
    if task.nlpar:
        scan.average_non_local_neighbour_patterns(lamda=None)
    return kikuchipy.signals.EBSD(scan.data.reshape(patterns.shape))


def screen(task: Task, pixels: int) -> tuple[Any, Any]:
    """The detector, and the pixels to leave out."""
    detector = kikuchipy.detectors.EBSDDetector(
        (pixels, pixels), pc=task.pc, sample_tilt=task.sample_tilt_deg, tilt=task.tilt_deg
    )
    return detector, ~inside_circle(pixels) if task.is_round else None


def best_matches(task: Task, scan: Any, masters: list[Any], answer: Answer) -> tuple[Any, Any]:
    count = len(scan.data)
    scores, phases, quaternions = np.full(count, -1.0), np.zeros(count, int), np.zeros((count, 4))
    detector, mask = screen(task, SEARCH_PIXELS)
    for number, (name, master) in enumerate(zip(task.phases, masters, strict=True)):
        grid = get_sample_fundamental(task.grid_deg, point_group=ROTATIONS[name])
        for block in np.array_split(grid.data, -(-grid.size // BLOCK_ENTRIES)):
            dictionary = master.get_patterns(Rotation(block), detector, ENERGY_KEV, compute=True)
            with answer.working():
                matched = scan.dictionary_indexing(
                    dictionary, keep_n=1, n_per_iteration=CHUNK_ENTRIES, signal_mask=mask
                )
            better = matched.scores.ravel() > scores
            scores[better], phases[better] = matched.scores.ravel()[better], number
            quaternions[better] = matched.rotations.data.reshape(-1, 4)[better]
    return phases, quaternions


def refined(task: Task, patterns: Any, master: Any, quaternions: Any) -> Any:
    detector, mask = screen(task, patterns.shape[-1])
    start = CrystalMap(Rotation(quaternions), phase_list=PhaseList(master.phase))
    found = kikuchipy.signals.EBSD(patterns).refine_orientation(
        start,
        detector,
        master,
        ENERGY_KEV,
        signal_mask=mask,
        method="LN_NELDERMEAD",
        trust_region=[5, 5, 5],
    )
    return found.rotations.data


def main() -> None:
    task, answer = Task.from_arguments(), Answer()
    masters = [
        kikuchipy.load(path, projection="lambert", hemisphere="both", energy=ENERGY_KEV)
        for path in task.masters
    ]
    with answer.working():
        scan = processed(task)
        factor = scan.data.shape[-1] // SEARCH_PIXELS
        binned = scan.downsample(factor, inplace=False) if factor > 1 else scan
    phases, quaternions = best_matches(task, binned, masters, answer)
    with answer.working():
        for number in np.unique(phases):
            own = phases == number
            quaternions[own] = refined(task, scan.data[own], masters[number], quaternions[own])
    answer.save(phases, quaternions)


if __name__ == "__main__":
    main()

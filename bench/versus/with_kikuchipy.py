"""Indexes scans of one geometry with kikuchipy, and saves them as one map, scan after scan.

The settings follow kikuchipy's tutorial on hybrid indexing: a lazy dictionary in 20 chunks, and
NLopt's Nelder-Mead. The patterns fill the whole square, so there is no mask.
"""

import argparse
from typing import Any

import kikuchipy
import numpy as np
from orix import io, sampling


def processed(path: str, average: bool) -> Any:
    scan = kikuchipy.load(path)
    scan.remove_static_background()
    scan.remove_dynamic_background()
    if average:
        scan.average_neighbour_patterns(kikuchipy.filters.Window("gaussian", std=1))
    return scan


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("master")
    parser.add_argument("output")
    parser.add_argument("scans", nargs="+")
    parser.add_argument("--steps", type=int, required=True, help="of the cubochoric grid")
    parser.add_argument("--average", action="store_true", help="average neighbouring patterns")
    arguments = parser.parse_args()

    scans = [processed(path, arguments.average) for path in arguments.scans]
    detector = scans[0].detector
    detector.pc = detector.pc_average
    # Each point is indexed on its own, so scans can share one projection of the dictionary.
    patterns = scans[0]
    if len(scans) > 1:
        patterns = kikuchipy.signals.EBSD(np.concatenate([scan.data for scan in scans]))

    master = kikuchipy.load(arguments.master, projection="lambert", energy=20)
    grid = sampling.get_sample_fundamental(
        method="cubochoric", semi_edge_steps=arguments.steps, point_group=master.phase.point_group
    )
    dictionary = master.get_patterns(grid, detector, energy=20, chunk_shape=grid.size // 20)
    matched = patterns.dictionary_indexing(dictionary)
    refined = patterns.refine_orientation(
        matched, detector, master, energy=20, method="LN_NELDERMEAD", trust_region=[5, 5, 5]
    )
    io.save(arguments.output, refined, overwrite=True)


if __name__ == "__main__":
    main()

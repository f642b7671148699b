"""Chooses PyEBSDIndex's settings for each scan, and writes them to hough_settings.json.

It starts from the values of PyEBSDIndex's tutorial and changes one setting at a time, until the
errors stop falling. The simulated scans have another seed than those of the contest. The steel is
tuned on a sample of the very scan that is graded, which can only favour PyEBSDIndex.

Usage: bench/versus/run --tune [SCAN...]
"""

import argparse
import contextlib
import json
import os
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from versus import with_pyebsdindex as hough
from versus.phases import Points, errors_deg
from versus.reflectors import brightest_families
from versus.scans import RECIPES, Scan, simulated, steel

SEED = 2
SAMPLE_POINTS = 100
# Each setting has its ladder of values, and the value that it starts from.
LADDERS: dict[str, tuple[list[Any], Any]] = {
    "families": ([3, 4, 5, 6, 8, 12, 16, 20, 24, 28], 4),
    "rSigma": ([0.8, 1.2, 1.6, 2, 2.5, 3, 4, 5], 2),
    "tSigma": ([0.5, 0.75, 1, 1.5, 2, 2.5, 3], 2),
    "nBands": ([5, 6, 7, 8, 10, 12, 14, 16], 8),
    "rhoMaskFrac": ([0.01, 0.05, 0.1, 0.15, 0.25], 0.1),
    "background": (["none", "static", "dynamic"], "static"),
}
MINERAL_FAMILIES = 16  # The start for several phases of low symmetry.
# An error counts up to this, so that a wrong point weighs as much as ten imprecise ones.
CAP_DEG = 3


def tune(scan: Scan, nlpar: bool) -> dict[str, Any]:
    task = scan.task
    patterns = hough.averaged(task, task.patterns()) if nlpar else task.patterns()
    sample = np.linspace(0, len(patterns) - 1, SAMPLE_POINTS).astype(int)
    truth = Points(scan.truth.phases[sample], scan.truth.quaternions[sample])
    processed = {
        name: hough.without_background(task, patterns, name)[sample]
        for name in LADDERS["background"][0]
    }
    ranked = {
        name: brightest_families(name, master, max(LADDERS["families"][0]))
        for name, master in zip(task.phases, task.masters, strict=True)
    }
    losses: dict[str, float] = {}

    def settings(choice: dict[str, Any]) -> dict[str, Any]:
        radon = {k: v for k, v in choice.items() if k not in ("families", "background")}
        families = {name: own[: choice["families"]] for name, own in ranked.items()}
        return {"radon": radon, "background": choice["background"], "families": families}

    def loss(choice: dict[str, Any]) -> float:
        if (key := json.dumps(choice)) not in losses:
            tried = settings(choice)
            phases = hough.make_phases(task, tried["families"], choice["nBands"])
            indexer = hough.make_indexer(task, patterns.shape[-1], phases, tried["radon"])
            found = Points(*hough.index(indexer, processed[choice["background"]]))
            errors = errors_deg(found, truth, task.phases, SAMPLE_POINTS)
            losses[key] = float(np.minimum(errors, CAP_DEG).mean())
            print(f"{key}: {np.mean(errors < 2):.0%} within 2 deg, loss {losses[key]:.3f}")
        return losses[key]

    def neighbours(choice: dict[str, Any], name: str) -> list[dict[str, Any]]:
        ladder = LADDERS[name][0]
        rung = ladder.index(choice[name])
        return [choice | {name: value} for value in ladder[max(rung - 1, 0) : rung + 2]]

    best = {name: start for name, (_, start) in LADDERS.items()}
    if len(task.phases) > 1:
        best["families"] = MINERAL_FAMILIES
    before = None
    while best != before:
        before = best
        for name in LADDERS:
            while loss(step := min(neighbours(best, name), key=loss)) < loss(best):
                best = step
    return settings(best)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kikudex", type=Path, help="the built program")
    parser.add_argument("scans", nargs="*", help="keys of hough_settings.json; all by default")
    arguments = parser.parse_args()
    kikudex = arguments.kikudex.resolve()
    data = os.environ.get("KIKUDEX_TEST_DATA")
    scans = [steel(Path(data).resolve())] if data else []
    chosen = json.loads(hough.SETTINGS.read_text()) if hough.SETTINGS.exists() else {}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for recipe in RECIPES:
            if any(key.startswith(recipe.name) for key in arguments.scans) or not arguments.scans:
                scans.append(simulated(replace(recipe, side=32), kikudex, Path(folder), SEED))
        for scan in scans:
            for nlpar in sorted({False, scan.nlpar}):
                key = hough.settings_key(replace(scan.task, nlpar=nlpar))
                if key in arguments.scans or not arguments.scans:
                    print(f"Tuning for {key}")
                    chosen[key] = tune(scan, nlpar)
                    lines = [f"  {json.dumps(k)}: {json.dumps(v)}" for k, v in chosen.items()]
                    hough.SETTINGS.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()

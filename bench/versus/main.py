"""Measures the speed and accuracy of kikudex, kikuchipy, PyEBSDIndex and de-ebsd.

All index the same scans on the same two cores. The real steel needs KIKUDEX_TEST_DATA. This takes
ten minutes or more, and writes versus.md, versus.json and the chart.
"""

import argparse
import json
import os
import platform
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import asdict, replace
from importlib import metadata
from pathlib import Path

from versus.chart import draw
from versus.contest import PROGRAMS, Contest, Program, Run
from versus.scans import RECIPES, Scan, simulated, steel
from versus.tables import markdown
from versus.task import THREADS

SCANS = [*(recipe.name for recipe in RECIPES), "steel"]


def hardware() -> str:
    processor = Path("/proc/cpuinfo").read_text()
    name = (re.findall(r"model name\s*: (.*)", processor) or [platform.machine()])[0]
    vectors = " with AVX-512" if "avx512f" in processor else " with AVX2" * ("avx2" in processor)
    gib = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return f"{len(os.sched_getaffinity(0))} cores of {name}{vectors}, {gib:.0f} GiB, no GPU used"


def version_of(program: Program, kikudex: Path) -> str:
    if program.module is not None:
        return metadata.version(program.name)
    return subprocess.check_output([kikudex, "--version"], text=True).split()[-1]


def warm_up(contest: Contest, programs: list[Program]) -> None:
    """Numba compiles code on its first use and keeps it, so a first run is not timed."""
    recipe = next(recipe for recipe in RECIPES if recipe.nlpar)
    scan = simulated(replace(recipe, side=8, shared_rows=8), contest.kikudex, contest.folder)
    scan = replace(scan, task=replace(scan.task, grid_deg=10))
    for program in programs:
        if program.module is not None:
            print(f"Warming up {program.name}", file=sys.stderr)
            contest.run(program, scan, program.has_nlpar)


def make_scans(contest: Contest, names: list[str], most_rows: int | None) -> Iterator[Scan]:
    for recipe in RECIPES:
        if recipe.name in names:
            side = min(recipe.side, most_rows or recipe.side)
            recipe = replace(recipe, side=side, shared_rows=min(recipe.shared_rows, side))
            yield simulated(recipe, contest.kikudex, contest.folder)
    if "steel" in names:
        if data := os.environ.get("KIKUDEX_TEST_DATA"):
            scan = steel(Path(data).resolve())
            yield replace(scan, shared_rows=min(scan.shared_rows, most_rows or scan.shared_rows))
        else:
            print("The real steel is skipped, as KIKUDEX_TEST_DATA is not set", file=sys.stderr)


def hold_contest(contest: Contest, programs: list[Program], scans: Iterator[Scan]) -> Iterator[Run]:
    for scan in scans:
        for nlpar in sorted({False, scan.nlpar}):
            for program in programs:
                if program.has_nlpar or not nlpar:
                    run = contest.run(program, scan, nlpar)
                    outcome = f"{run.seconds:.1f} s, {run.right_percent:.1f}% right"
                    print(f"{run.scan}: {run.label}: {outcome}", file=sys.stderr)
                    yield run


def parse_arguments() -> argparse.Namespace:
    names = [program.name for program in PROGRAMS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kikudex", type=Path, help="the built program")
    parser.add_argument("-o", "--output", type=Path, default=Path("build/versus"), help="a folder")
    parser.add_argument("--chart", type=Path, default=Path("docs/versus.png"), help="an image")
    parser.add_argument("--scans", nargs="+", choices=SCANS, default=SCANS)
    parser.add_argument("--programs", nargs="+", choices=names, default=names)
    parser.add_argument("--rows", type=int, help="smaller maps, for a trial; at least 8 for NLPAR")
    arguments = parser.parse_args()
    # A part of the contest must not replace the manual's chart unasked.
    is_part = arguments.rows or arguments.scans != SCANS or arguments.programs != names
    if is_part and arguments.chart == parser.get_default("chart"):
        arguments.chart = arguments.output / "versus.png"
    return arguments


def main() -> None:
    arguments = parse_arguments()
    arguments.output.mkdir(parents=True, exist_ok=True)
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:THREADS])
    kikudex = arguments.kikudex.resolve()
    programs = [program for program in PROGRAMS if program.name in arguments.programs]
    versions = {program.name: version_of(program, kikudex) for program in programs}
    runs: list[Run] = []
    with tempfile.TemporaryDirectory() as folder:
        contest = Contest(kikudex, Path(folder))
        warm_up(contest, programs)
        scans = make_scans(contest, arguments.scans, arguments.rows)
        for run in hold_contest(contest, programs, scans):
            runs.append(run)
            # The numbers are saved after each run, so that a rival's failure does not lose them.
            numbers = {"hardware": hardware(), "versions": versions, "runs": [*map(asdict, runs)]}
            (arguments.output / "versus.json").write_text(json.dumps(numbers, indent=2) + "\n")
    if not runs:
        sys.exit("No scan was left to index")
    text = markdown(runs, hardware(), versions)
    (arguments.output / "versus.md").write_text(text)
    print(text)
    draw(runs, hardware(), arguments.chart)


if __name__ == "__main__":
    main()

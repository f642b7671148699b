"""The table of accuracy against noise in docs/search.md is what the program gives.

The scans are those of `kikudex_bench accuracy`. The limits allow for chance, so another seed passes
too. They hold on both sides: a much better figure means that the table is out of date, or that the
simulated noise has become too weak.
"""

import re
from importlib import metadata
from typing import NamedTuple

import h5py
import numpy as np
import pytest
from lab import ROOT, assignments
from model import apart_deg, from_bunge

SEED = 1
RIGHT_DEG = 2
MASTER = "kikuchipy/data/emsoft_ebsd_master_pattern/ni_mc_mp_20kv_uint8_gzip_opts9.h5"
CONFIG = """
scan = {{file = "noisy.h5", step_um = 1}}
detector = {{shape = [60, 60], pc = [0.425, 0.213, 0.501], sample_tilt = 70, tilt = 0}}
phase = [{{master = '{master}'}}]
compute = {{backend = "cpu"}}
output = {{file = "result.h5"}}
"""
MAPS = {
    "grains": dict(scan__map_shape=[48, 48], simulate__grain_points=150),
    "unrelated": dict(scan__map_shape=[24, 24], simulate__grain_points=1),
}
# The map in grains has four times as many points, but those of a grain share their orientation and
# help each other. So they count as no more than the unrelated ones.
INDEPENDENT_POINTS = 576
# The score that counts as indexed is estimated from each scan, which moves all its points together.
# Between seeds, that share moved by up to twice the limit for independent points.
INDEXED_WIDENING = 2.5
# Points that are wrong yet indexed are few, and their number follows that score too. With four
# seeds it was 0 to 10 of 576. If every point counted as indexed, it would be 70 or more at 0.10.
MOST_WRONG_YET_INDEXED_PERCENT = 2.5
# An exhaustive run takes as long as five others, so it is tried where the modes differ most.
EXHAUSTIVE_CORRELATION = 0.10


class Figures(NamedTuple):
    right_percent: float
    indexed_percent: float
    wrong_yet_indexed_percent: float
    median_deg: float


def documented(correlation, kind):
    """The table's figures for one scan, by the mode of the search."""
    start = rf"^\| {correlation:.2f} \| {kind} \| (\w+) \| (.*) \|$"
    rows = re.findall(start, (ROOT / "docs/search.md").read_text(), re.MULTILINE)
    return {mode: Figures(*map(float, cells.split("|"))) for mode, cells in rows}


def simulate(lab, correlation, kind):
    """Writes the scan, and returns its true orientations."""
    master = metadata.distribution("kikuchipy").locate_file(MASTER)
    (lab.folder / "run.toml").write_text(CONFIG.format(master=master))
    settings = MAPS[kind] | dict(simulate__correlation=correlation, simulate__seed=SEED)
    lab.run("simulate", "run.toml", "-o", "noisy.h5", *assignments(settings))
    with h5py.File(lab.folder / "noisy.h5") as file:
        data = file["Scan 1/EBSD/CrystalMap/crystal_map/data"]
        return from_bunge(np.stack([data[name][()] for name in ("phi1", "Phi", "phi2")], -1))


def measured(result, truth):
    errors = apart_deg(result.orientations, truth)
    right, indexed = errors < RIGHT_DEG, result["phase_id"] >= 0
    shares = (100 * np.mean(points) for points in (right, indexed, indexed & ~right))
    return Figures(*shares, np.median(errors))


def by_chance(percent):
    """Three standard deviations of the difference between the shares of two scans.

    A share of 0 or 100% only shows that the other outcome is rarer than about one point in all.
    """
    share = np.clip(percent / 100, 1 / INDEPENDENT_POINTS, 1 - 1 / INDEPENDENT_POINTS)
    return 300 * np.sqrt(2 * share * (1 - share) / INDEPENDENT_POINTS)


@pytest.mark.parametrize("kind", MAPS)
@pytest.mark.parametrize("correlation", [0.45, 0.20, 0.12, 0.10, 0.08])
def test_the_table_of_accuracy_against_noise(lab, correlation, kind):
    rows = documented(correlation, kind)
    assert set(rows) == ({"auto"} if kind == "grains" else {"fast", "auto", "exhaustive"})
    truth = simulate(lab, correlation, kind)
    for mode, expected in rows.items():
        if mode == "exhaustive" and correlation != EXHAUSTIVE_CORRELATION:
            continue
        found = measured(lab.index(search__mode=mode), truth)
        right, indexed = expected.right_percent, expected.indexed_percent
        assert abs(found.right_percent - right) < by_chance(right), mode
        assert abs(found.indexed_percent - indexed) < INDEXED_WIDENING * by_chance(indexed), mode
        assert found.wrong_yet_indexed_percent < MOST_WRONG_YET_INDEXED_PERCENT, mode
        # Where nearly half the points are wrong, the median jumps between 1 and 30 degrees.
        if expected.right_percent > 75:
            # The median of 576 errors scatters by 2.3%, so three standard deviations of a
            # difference are 10%. The table's two decimals add 0.005 degrees.
            limit = 0.1 * expected.median_deg + 0.005
            assert abs(found.median_deg - expected.median_deg) < limit, mode

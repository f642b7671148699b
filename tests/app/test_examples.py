"""The Python scripts in examples/, run as a user would."""

import subprocess
import sys

import numpy as np
import pytest
from lab import ROOT
from model import Crystal
from PIL import Image


@pytest.fixture
def result(lab):
    """Nine cubic points, two hexagonal ones, and one without a pattern."""
    lab.write_master(Crystal(194), "second.h5")
    lab.patterns[5] = 0
    lab.patterns[8:10] = lab.simulate(lab.truth[8:10], Crystal(194))
    lab.write_scan(lab.patterns, (3, 4))
    return lab.index(phase__1__master="second.h5", search__cubochoric_steps=30)


def run_example(name, *arguments):
    command = [sys.executable, ROOT / "examples" / name, *arguments]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def test_the_h5py_example_sums_up_the_phases(result):
    cubic, hexagonal, missing, best = run_example("read_with_h5py.py", result.path).splitlines()
    assert cubic.startswith("master: 75.0% of the points")
    assert (
        hexagonal == f"second: 16.7% of the points, mean score {result['score'][8:10].mean():.3f}"
    )
    assert missing == "not indexed: 1 of 12 points"
    row, column = divmod(np.nanargmax(result["score"]), 4)
    assert best.startswith(f"best point: x = {0.25 * column:g} um, y = {0.5 * row:g} um")


def test_the_orix_example_draws_the_reports_map(lab, result):
    run_example("read_with_orix.py", result.path, lab.folder / "orix.png")
    lab.run("report", result.path, "-o", "report.html", "--images", ".")
    theirs, ours = (np.array(Image.open(lab.folder / n), int) for n in ["orix.png", "ipf_z.png"])
    assert theirs.shape == ours.shape == (3, 4, 4)
    assert abs(theirs - ours).max() <= 4

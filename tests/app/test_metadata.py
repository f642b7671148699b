"""The grid and geometry that a map gives to a scan which lacks them."""

import numpy as np
import pytest
import vendors
from lab import PC, Result
from maps import ang_text
from model import apart_deg
from vendors import COLUMN, ROW, STEP_X, STEP_Y, TILT

HOUGH = {"Data/Euler": np.zeros((12, 3)), "Data/Phase": np.zeros(12, "u1")}
BARE = {"scan__file": "a.up1", "refine__mode": "orientation"}


def as_bytes(patterns):
    return (patterns * 255 / patterns.max()).astype("u1")


@pytest.fixture
def patterns(lab):
    return as_bytes(lab.patterns)


def test_metadata_supplies_what_a_file_lacks(lab, patterns):
    vendors.edax_up(lab.folder / "a.up1", patterns[:11], version=1)
    header = [f"{axis}-star {v}" for axis, v in zip("xyz", vendors.EDAX_PC, strict=True)]
    header += ["SampleTiltAngle 70", f"CameraElevationAngle {TILT}", "Phase 1", "MaterialName Ni"]
    header += ["Symmetry 43", "LatticeConstants 4 4 4 90 90 90", "GRID: HexGrid", "NROWS: 3"]
    header += [f"XSTEP: {STEP_X}", f"YSTEP: {STEP_Y}", "NCOLS_ODD: 4", "NCOLS_EVEN: 3"]
    rows = np.zeros((11, 10))
    rows[:, 3:5] = np.delete([(COLUMN + ROW % 2 / 2) * STEP_X, ROW * STEP_Y], 7, axis=1).T
    np.savetxt(lab.folder / "a.ang", rows, "%g", header="\n".join(header))
    settings = {"scan__file": "a.up1", "scan__metadata": "a.ang"}
    result = lab.index(**settings, refine__mode="orientation")
    assert apart_deg(result.orientations, lab.truth[:11]).max() < 0.5
    assert np.stack([result["x"], result["y"]], 1) == pytest.approx(rows[:, 3:5])
    assert "input" in lab.refusal(
        "index", "run.toml", "--overwrite", **settings, output__file="a.ang"
    )
    assert "scan.metadata" in lab.refusal(scan__file="a.ang", output__file="new.h5")
    vendors.edax_up(lab.folder / "a.up1", np.tile(patterns, (2, 1, 1)), version=1)
    assert "too small for the 24 patterns" in lab.refusal(**settings, output__file="new.h5")


@pytest.mark.parametrize("name", ["first.h5", "first.ang"])
def test_a_twist_is_carried_by_a_result_and_its_export(lab, name):
    twisted = lab.simulate(lab.truth, twist=5)
    lab.write_scan(twisted, (3, 4), twist_angle=5)
    lab.run("index", "run.toml", "--set=output={file='first.h5', exports=['first.ang']}")
    vendors.edax_up(lab.folder / "a.up1", as_bytes(twisted), version=1)
    assert apart_deg(lab.index(**BARE, scan__metadata=name).orientations, lab.truth).max() < 0.5


def test_each_points_centre_and_the_headers_warnings_come_along(lab, patterns):
    across = PC[0] + 0.01 * (COLUMN - 1.5)
    changes = {"Data/Pattern Center X": across, "Header/Tilt Axis": np.pi / 2}
    vendors.h5oina(lab.folder / "a.h5oina", patterns, HOUGH | changes)
    vendors.edax_up(lab.folder / "a.up1", patterns, version=1)
    result = lab.index(**BARE, scan__metadata="a.h5oina")
    assert result["pcx"] == pytest.approx(across)
    assert result["pcz"] == pytest.approx(PC[2])
    assert "tilt axis" in result.run.stderr

    part = ["--set=scan.region=[0,0,2,2]", "--set=detector.pc_gradient=[[0,0,0],[0.01,0,0]]"]
    lab.run("index", "run.toml", *part, "--set=output.file=part.h5")
    assert np.ptp(Result(lab.folder / "part.h5")["pcx"]) > 0
    assert "one centre is used" in lab.index(**BARE, scan__metadata="part.h5").run.stderr


def test_a_slanted_line_is_a_line(lab, patterns):
    line = {"Header/X Cells": 12, "Header/Y Cells": 1, "Header/Y Step": 0}
    line |= {"Data/X": np.arange(12) * 0.2, "Data/Y": np.arange(12) * 0.15}
    vendors.h5oina(lab.folder / "a.h5oina", patterns, HOUGH | line)
    vendors.edax_up(lab.folder / "a.up1", patterns, version=1)
    result = lab.index(**BARE, scan__metadata="a.h5oina")
    assert result["x"] == pytest.approx(np.arange(12) * STEP_X)


def test_the_centre_in_emsofts_ang_is_not_taken(lab, patterns):
    text = ang_text(lab.truth, [1] * 12, [("Ni", 43, (4, 4, 4, 90, 90, 90))], (3, 4))
    vendors.edax_up(lab.folder / "a.up1", patterns, version=1)
    settings = BARE | {"scan__metadata": "a.ang", "detector": {"sample_tilt": 70, "tilt": TILT}}
    (lab.folder / "a.ang").write_text("# Info patterns indexed using EMsoft::EMEBSDDI\n" + text)
    assert "detector.pc" in lab.refusal(**settings, detector__fit_pc=False)
    (lab.folder / "a.ang").write_text(text)
    assert apart_deg(lab.index(**settings).orientations, lab.truth).max() < 0.5

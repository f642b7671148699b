"""Results with chosen phases and orientations, and other programs' maps as text."""

import json

import h5py
import numpy as np
from lab import Result
from model import from_bunge, random_orientations, to_bunge
from scipy.spatial.transform import Rotation

# A space group of each Laue class, and its cell.
CELLS = {
    2: (8.1, 12.8, 7.2, 94, 116, 88),
    12: (8.6, 13.0, 7.2, 90, 116, 90),
    62: (10.2, 6.0, 4.8, 90, 90, 90),
    88: (5.2, 5.2, 11.4, 90, 90, 90),
    136: (4.6, 4.6, 3.0, 90, 90, 90),
    148: (4.8, 4.8, 16.0, 90, 90, 120),
    152: (4.9, 4.9, 5.4, 90, 90, 120),
    176: (9.4, 9.4, 6.9, 90, 90, 120),
    194: (2.95, 2.95, 4.68, 90, 90, 120),
    205: (5.4, 5.4, 5.4, 90, 90, 90),
    216: (5.65, 5.65, 5.65, 90, 90, 90),
    225: (3.6, 3.6, 3.6, 90, 90, 90),
    229: (2.87, 2.87, 2.87, 90, 90, 90),
    162: (5.0, 5.0, 4.6, 90, 90, 120),
}


def write_phase(lab, number, cell=None, name=None, matrices=None):
    """A master with this cell; `matrices` are its operators, if not the standard ones."""
    cell = cell or CELLS[number]
    with h5py.File(lab.folder / f"{number}.h5", "w") as file:
        file["EMData"] = h5py.ExternalLink("master.h5", "EMData")
        file["CrystalData/SpaceGroupNumber"] = number
        file["CrystalData/LatticeParameters"] = np.divide(cell, [10, 10, 10, 1, 1, 1])
        if matrices is not None:
            file["CrystalData/SymmetryOperators"] = np.pad(matrices, [(0, 0), (0, 0), (0, 1)])
    return {"master": f"{number}.h5", "name": name or f"phase{number}"}


def make_result(lab, phases, shape=(5, 6), orientations=None, **settings):
    """The phases take turns at random orientations, and point 1 is not indexed."""
    if shape:
        lab.write_scan(np.resize(lab.patterns, (np.prod(shape), *lab.patterns.shape[1:])), shape)
    settings = {"search__cubochoric_steps": 2, "search__keep": 1, **settings}
    count = len(lab.index(phase=phases, **settings)["x"])
    phase = np.where(np.arange(count) == 1, -1, (np.arange(count) - 2) % len(phases))
    angles = to_bunge(random_orientations(count) if orientations is None else orientations)
    columns = dict(zip(["phi1", "Phi", "phi2"], angles.T, strict=True))
    columns |= dict(phase_id=phase, status=1 * (phase < 0))
    columns["score"] = np.linspace(0.2, 0.9, count, dtype="f4")
    lab.edit("result.h5", {f"crystal_map/data/{name}": v for name, v in columns.items()})
    return Result(lab.folder / "result.h5")


def in_oxford_frames(orientations, cell):
    """With phi1 less 90 degrees, and the crystal's x along a* and z along c."""
    alpha, beta, gamma = np.cos(np.radians(cell[3:]))
    metric = [[1, gamma, beta], [gamma, 1, alpha], [beta, alpha, 1]]
    _, b, c = np.linalg.cholesky(metric)
    a_star = np.cross(b, c) / np.linalg.norm(np.cross(b, c))
    rotated = from_bunge(to_bunge(orientations) - [np.pi / 2, 0, 0])
    return Rotation.from_matrix([a_star, np.cross(c, a_star), c]) * rotated


def ang_text(orientations, phase, phases, shape=(5, 6)):
    """`phases` has a name, a symmetry code and a cell for phase 1, 2, ..."""
    lines = ["# x-star 0.45", "# y-star 0.73", "# z-star 0.55"]
    for number, (name, code, cell) in enumerate(phases, 1):
        lines += [f"# Phase {number}", f"# MaterialName {name}", f"# Symmetry {code}"]
        lines += ["# LatticeConstants " + " ".join(map(str, cell))]
    lines += ["# GRID: SqrGrid", "# XSTEP: 0.25", "# YSTEP: 0.5"]
    lines += [f"# NCOLS_ODD: {shape[1]}", f"# NROWS: {shape[0]}"]
    for point, (angles, number) in enumerate(zip(to_bunge(orientations), phase, strict=True)):
        row, column = divmod(point, shape[1])
        values = [*angles, column * 0.25, row * 0.5, 100, 0.5 if number else -1]
        lines += [" ".join(f"{value:.5f}" for value in values) + f" {number} 0 1.5"]
    return "\n".join(lines) + "\n"


def compare(lab, a, b):
    return json.loads(lab.run("compare", a, b, "--json").stdout)


def assert_equal_maps(lab, a, b):
    facts = compare(lab, a, b)
    assert facts["phase_agreement"] == 1
    assert facts["max_deg"] < 0.002
    assert facts["sample_rotation"] is None
    return facts

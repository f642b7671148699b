"""MTEX finds the same crystal directions on the map in an export as the result holds."""

import h5py
import mtex
import numpy as np
import pytest
from directions import laue_operators, on_the_map, sample_axes
from lab import Lab
from maps import CELLS, make_result, write_phase

USUAL_AXES = "x up, y left"
INDICES = np.array([(1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 2, 3), (-3, 1, 2)], float)
# The exports round each angle by up to 0.00005 degrees. The smallest mistake that a frame could
# cause with these cells is of some degrees.
TOLERANCE_DEG = 0.001
SPACE_GROUPS = {
    "triclinic": 2,
    "monoclinic": 12,
    "orthorhombic": 62,
    "tetragonal 4/m": 88,
    "tetragonal 4/mmm": 136,
    "trigonal -3": 148,
    "trigonal -3m1": 152,
    "trigonal -31m": 162,
    "hexagonal 6/m": 176,
    "hexagonal 6/mmm": 194,
    "cubic m-3": 205,
    "cubic -43m": 216,
    "cubic m-3m": 225,
}
FORMATS = ["map.ang", "map.ctf"]
# By `map_axes`: EDAX's setting, and the axis of the half turn that MTEX must apply to a .ctf file.
IMPORT_OPTIONS = {
    "x down, y right": (1, (1, 0, 0)),
    "x up, y left": (2, (0, 1, 0)),
    "x right, y up": (3, (1, -1, 0)),
    "x left, y down": (4, (1, 1, 0)),
}


@pytest.fixture
def lab(tmp_path, monkeypatch):
    monkeypatch.setenv("KIKUDEX_CACHE", str(tmp_path / "cache"))
    return Lab(tmp_path)


def load(lab, name, **options):
    lab.run("export", "result.h5", "-o", name, "--overwrite")
    return mtex.loadEBSD(lab.folder / name, grid=False, **options)


def worst_error_deg(ebsd, result, phase, cell, operators, map_axes=USUAL_AXES):
    """Over the phase's points and all directions, with one symmetry operator for each point."""
    # MTEX gives directions in the frame of the positions. Those are the result's, so its x is to
    # the right and its y is down, and then its z points into the surface.
    assert ebsd.pos.data[:, :2] == pytest.approx(np.stack([result["x"], result["y"]], -1))
    assert np.array_equal(ebsd.isIndexed, result["phase_id"] >= 0)
    points = np.flatnonzero(result["phase_id"] == phase)
    orientations = ebsd[points].orientations
    theirs = [
        (orientations * mtex.Miller(*row, orientations.CS, kind)).data * [1, 1, -1]
        for kind in ("uvw", "hkl")
        for row in INDICES
    ]
    theirs = np.stack(theirs, 1) / np.linalg.norm(theirs, axis=-1).T[..., None]
    errors = []
    for point, found in zip(points, theirs, strict=True):
        angles = [result[name][point] for name in ("phi1", "Phi", "phi2")]
        ours = [
            on_the_map(INDICES, kind, cell, operators, angles, map_axes) for kind in ("uvw", "hkl")
        ]
        chords = np.linalg.norm(np.concatenate(ours, 1) - found, axis=-1)
        errors.append(np.degrees(2 * np.arcsin(min(chords.max(1).min() / 2, 1))))
    return max(errors)


def operators_in_mtex(crystal):
    """As matrices that act on [uvw] as a column."""
    axes = [mtex.Miller(*row, crystal, "uvw") for row in np.eye(3)]
    cell = np.stack([axis.data for axis in axes], -1)
    images = np.stack([(crystal.rot * axis).data for axis in axes], -1)
    return np.linalg.inv(cell) @ images


def as_set(matrices):
    return {tuple(matrix.flat) for matrix in np.round(matrices, 6)}


def monoclinic(lab, unique_axis):
    """A result, its cell and its Laue class's operators."""
    cell = [5, 6, 7, 90, 90, 90]
    cell[3 + unique_axis] = 105
    half_turn = np.diag(np.where(np.arange(3) == unique_axis, 1.0, -1.0))
    operators = np.array([np.eye(3), half_turn, -np.eye(3), -half_turn])
    return make_result(lab, [write_phase(lab, 10, cell, matrices=operators)]), cell, operators


def with_map_axes(lab, map_axes):
    result = make_result(lab, [write_phase(lab, 2)])
    with h5py.File(result.path, "r+") as file:
        file["run"].attrs["map_axes"] = map_axes
    return result


@pytest.mark.parametrize(
    ("system", "name"),
    [(s, name) for s in SPACE_GROUPS for name in FORMATS if (s, name) != ("monoclinic", "map.ang")],
)
def test_directions_and_symmetry_with_no_import_options(lab, system, name):
    number = SPACE_GROUPS[system]
    result = make_result(lab, [write_phase(lab, number)])
    ebsd, operators = load(lab, name), laue_operators(number)
    assert worst_error_deg(ebsd, result, 0, CELLS[number], operators) < TOLERANCE_DEG
    # Neither format has a code for -31m, so the export lowers it to -3, with a warning.
    written = laue_operators(147) if system == "trigonal -31m" else operators
    assert as_set(operators_in_mtex(ebsd[[0]].orientations.CS)) == as_set(written)


@pytest.mark.parametrize("unique_axis", range(3))
def test_a_monoclinic_ctf_with_any_unique_axis(lab, unique_axis):
    result, cell, operators = monoclinic(lab, unique_axis)
    ebsd = load(lab, "map.ctf")
    assert worst_error_deg(ebsd, result, 0, cell, operators) < TOLERANCE_DEG
    assert as_set(operators_in_mtex(ebsd[[0]].orientations.CS)) == as_set(operators)


@pytest.mark.parametrize(("unique_axis", "point_group"), [(1, "12/m1"), (2, "112/m")])
def test_a_monoclinic_ang_needs_its_crystal_frame_stated(lab, unique_axis, point_group):
    """MTEX puts x along a*, which the export warns of; the error is the oblique angle less 90."""
    result, cell, operators = monoclinic(lab, unique_axis)
    error = worst_error_deg(load(lab, "map.ang"), result, 0, cell, operators)
    assert error == pytest.approx(max(cell[3:]) - 90, abs=TOLERANCE_DEG)
    crystal = mtex.crystalFrame(point_group, cell[:3], np.radians(cell[3:]), "X||a", "Z||c*")
    ebsd = load(lab, "map.ang", CS=[crystal])
    assert worst_error_deg(ebsd, result, 0, cell, operators) < TOLERANCE_DEG


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("map_axes", IMPORT_OPTIONS)
def test_other_map_axes_need_an_import_option(lab, map_axes, name):
    result = with_map_axes(lab, map_axes)
    setting, axis = IMPORT_OPTIONS[map_axes]
    half_turn = mtex.rotation.byAxisAngle(mtex.vector3d(*axis), np.pi)
    option = {"setting": setting} if name == "map.ang" else {"eulerCorrection": half_turn}
    told, untold = (
        worst_error_deg(ebsd, result, 0, CELLS[2], laue_operators(2), map_axes)
        for ebsd in (load(lab, name, **option), load(lab, name))
    )
    assert told < TOLERANCE_DEG
    assert (untold < TOLERANCE_DEG) == (map_axes == USUAL_AXES)


@pytest.mark.parametrize("name", FORMATS)
def test_each_of_several_phases_keeps_its_points(lab, name):
    numbers = [225, 2, 194, 62]
    result = make_result(lab, [write_phase(lab, number) for number in numbers])
    ebsd = load(lab, name)
    assert np.array_equal(ebsd.phaseId, result["phase_id"] + 1)
    for phase, number in enumerate(numbers):
        error = worst_error_deg(ebsd, result, phase, CELLS[number], laue_operators(number))
        assert error < TOLERANCE_DEG, number


@pytest.mark.parametrize("name", ["map.ang", "map.ctf"])
def test_a_last_phase_that_was_found_nowhere(lab, name):
    result = make_result(lab, [write_phase(lab, number) for number in (225, 194)])
    phases = np.minimum(result["phase_id"], 0)
    lab.edit("result.h5", {"crystal_map/data/phase_id": phases})
    assert np.array_equal(load(lab, name).phaseId, phases + 1)


@pytest.mark.parametrize("system", SPACE_GROUPS)
def test_the_crystal_frame_of_the_matlab_example(lab, system):
    """examples/read_with_mtex.m takes the result's angles as they are, in this crystal frame."""
    number = SPACE_GROUPS[system]
    result = make_result(lab, [write_phase(lab, number)])
    with h5py.File(result.path) as file:
        point_group = file["phases/0"].attrs["point_group"].replace("2/m", "12/m1")
    cell = result["crystal_map/header/phases/0/structure/lattice/abcABG"]
    crystal = mtex.crystalFrame(point_group, cell[:3], np.radians(cell[3:]), "X||a", "Z||c*").Laue()
    assert as_set(operators_in_mtex(crystal)) == as_set(laue_operators(number))
    angles = [result[name][0] for name in ("phi1", "Phi", "phi2")]
    orientation = mtex.orientation.byEuler(*angles, crystal)
    found = np.array([(orientation * mtex.Miller(*row, crystal, "hkl")).data for row in INDICES])
    found = found @ sample_axes(USUAL_AXES) / np.linalg.norm(found, axis=1, keepdims=True)
    expected = on_the_map(INDICES, "hkl", cell, np.eye(3)[None], angles, USUAL_AXES)[0]
    assert found == pytest.approx(expected, abs=np.radians(TOLERANCE_DEG))

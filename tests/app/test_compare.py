"""Other programs' maps, and how `compare` sets them against a result."""

import tomllib

import h5py
import numpy as np
import pytest
import vendors
from maps import (
    CELLS,
    ang_text,
    assert_equal_maps,
    compare,
    in_oxford_frames,
    make_result,
    write_phase,
)
from model import random_orientations, to_bunge
from scipy.spatial.transform import Rotation

FCC, BCC = ("fcc", 43, CELLS[225]), ("bcc", 43, CELLS[229])


def rotation_by(*vector_deg):
    return Rotation.from_rotvec(vector_deg, degrees=True)


def write_ang(lab, orientations, phase, phases, **options):
    (lab.folder / "other.ang").write_text(ang_text(orientations, phase, phases, **options))


def test_the_figures(lab):
    result = make_result(lab, [write_phase(lab, 225), write_phase(lab, 229)])
    axes = np.random.default_rng(2).normal(size=(30, 3))
    degrees = np.arange(30) * 0.3
    errors = rotation_by(*axes / np.linalg.norm(axes, axis=1)[:, None] * degrees[:, None])
    phase = result["phase_id"] + 1
    phase[:4] = 0, 1, 2, 0
    write_ang(lab, rotation_by(0, 90, 0) * errors * result.orientations, phase, [FCC, BCC])
    assert compare(lab, "result.h5", "other.ang") == {
        "points": 30,
        "phase_agreement": pytest.approx(26 / 30),
        "indexed_alike": 26,
        "only_in_a": 2,
        "only_in_b": 1,
        "median_deg": pytest.approx(np.median(degrees[4:]), abs=0.151),
        "max_deg": pytest.approx(8.7, abs=0.001),
        "within_5_deg": pytest.approx(13 / 26),
        "scores": None,
        "sample_rotation": None,
        "turned_median_deg": None,
    }
    assert "phase229 in A, bcc in B" in lab.run("compare", "result.h5", "other.ang").stdout


def test_results_differ_by_the_point_group_and_other_maps_by_the_laue_class(lab):
    first = make_result(lab, [write_phase(lab, 216)])
    first.path.rename(lab.folder / "first.h5")
    result = make_result(
        lab, [write_phase(lab, 216)], orientations=rotation_by(0, 0, 90) * first.orientations
    )
    scores = result["score"] * np.resize([1.005, 1, 1.02], 30)
    scores[[0, 3]] = 0.01, np.nan
    lab.edit("result.h5", {"crystal_map/data/score": scores})
    facts = compare(lab, "first.h5", "result.h5")
    assert facts["median_deg"] == pytest.approx(90, abs=0.001)
    assert facts["scores"] == {"counted": 27, "failed": 10, "one_sided": 1, "missing": 1}
    lab.run("export", "result.h5", "-o", "map.ang")
    assert_equal_maps(lab, "first.h5", "map.ang")


def test_phases_are_matched_by_what_they_are(lab):
    result = make_result(lab, [write_phase(lab, 225, name="1"), write_phase(lab, 229, name="2")])
    swapped = np.array([2, 1, 0])[result["phase_id"]]
    write_ang(lab, result.orientations, swapped, [("1", *BCC[1:]), ("2", *FCC[1:])])
    assert_equal_maps(lab, "result.h5", "other.ang")
    write_ang(
        lab, result.orientations, swapped, [("x", 62, CELLS[194]), ("y", 43, [5.4] * 3 + [90] * 3)]
    )
    facts = compare(lab, "result.h5", "other.ang")
    assert (facts["indexed_alike"], facts["median_deg"]) == (0, None)


def test_an_orthorhombic_phase_on_other_axes(lab):
    result = make_result(lab, [write_phase(lab, 62)])
    to_pbnm = Rotation.from_matrix([[0, 0, 1], [1, 0, 0], [0, 1, 0]])
    olivine = ("Forsterite", 22, (4.76, 10.21, 5.98, 90, 90, 90))
    write_ang(lab, to_pbnm * result.orientations, result["phase_id"] + 1, [olivine])
    assert_equal_maps(lab, "result.h5", "other.ang")
    assert_equal_maps(lab, "other.ang", "result.h5")


@pytest.mark.parametrize(
    "rotation", [[0, 0, 1, 180], [0, 0, 1, -90], [1, 1, 0, 180], [0, 0, 1, 92], [0.5, 1, -0.2, 31]]
)
def test_one_rotation_of_the_sample_frame_is_named(lab, rotation):
    make_result(lab, [write_phase(lab, 225), write_phase(lab, 152)])
    lab.run("export", "result.h5", "-o", "a.ctf", "--sample-rotation", ",".join(map(str, rotation)))
    facts = compare(lab, "result.h5", "a.ctf")
    assert facts["sample_rotation"] == rotation and facts["turned_median_deg"] < 0.001
    for pair in [("result.h5", "a.ctf"), ("a.ctf", "result.h5")]:
        line = lab.run("compare", *pair).stdout.splitlines()[-1]
        assert tomllib.loads(line) == {"sample_rotation": rotation}


def test_a_rotation_is_found_through_noise_and_wrong_points_but_not_in_one_grain(lab):
    result = make_result(lab, [write_phase(lab, 225)])
    noise = rotation_by(*np.random.default_rng(3).normal(size=(30, 3)) * 0.4)
    rotated = noise * result.orientations * rotation_by(0, 0, 180) * rotation_by(0.7, 0, 0)
    mixed = Rotation.concatenate([random_orientations(9, seed=5), rotated[9:]])
    write_ang(lab, mixed, [1] * 30, [FCC])
    assert compare(lab, "result.h5", "other.ang")["sample_rotation"] == [0, 0, 1, 180]
    write_ang(lab, random_orientations(30, seed=5), [1] * 30, [FCC])
    assert compare(lab, "result.h5", "other.ang")["sample_rotation"] is None
    grain = noise * random_orientations(1)
    make_result(lab, [write_phase(lab, 225)], orientations=grain)
    write_ang(lab, grain * rotation_by(10, 20, 5), [1] * 30, [FCC])
    assert compare(lab, "result.h5", "other.ang")["sample_rotation"] is None


@pytest.mark.parametrize("vendor", ["edax", "oxford", "bruker"])
def test_the_orientations_in_a_vendors_hdf5_file(lab, vendor):
    result = make_result(lab, [write_phase(lab, 152)], (3, 4))
    cell, phase = CELLS[152], result["phase_id"] + 1
    theirs = to_bunge(in_oxford_frames(result.orientations, cell))
    if vendor == "edax":
        entries = {
            f"Data/{n}": result[n.lower() if n != "Phi" else n] for n in ["Phi1", "Phi", "Phi2"]
        }
        entries |= {
            "Data/CI": 2.0 * phase - 1,
            "Data/Phase": 0 * phase,
            "Header/Phase/1/Symmetry": 32,
        }
        for name, value in zip(["a", "b", "c", "alpha", "beta", "gamma"], cell, strict=True):
            entries[f"Header/Phase/1/Lattice Constant {name}"] = value
        vendors.edax_h5(lab.folder / "other.h5", None, entries)
    elif vendor == "oxford":
        facts = {
            "Lattice Dimensions": cell[:3],
            "Lattice Angles": np.radians(cell[3:]),
            "Laue Group": 7,
        }
        entries = {f"Header/Phases/1/{name}": value for name, value in facts.items()}
        vendors.h5oina(
            lab.folder / "other.h5",
            lab.patterns,
            entries | {"Data/Euler": theirs, "Data/Phase": phase},
        )
    else:
        order = np.random.default_rng(1).permutation(12)
        columns = dict(zip(["phi1", "PHI", "phi2"], np.degrees(theirs).T, strict=True), Phase=phase)
        entries = {f"Data/{name}": values[order] for name, values in columns.items()}
        entries |= {"SEM/IX": vendors.COLUMN[order] + 5, "SEM/IY": vendors.ROW[order] + 2}
        entries |= {"Header/Phases/1/IT": 152, "Header/Phases/1/LatticeConstants": cell}
        vendors.bruker(lab.folder / "other.h5", lab.patterns, entries)
    assert assert_equal_maps(lab, "result.h5", "other.h5")["indexed_alike"] == 11


SAVED = {
    "byte-order mark and CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "Latin-1": lambda text: text.encode("latin-1"),
    "decimal commas": lambda text: text.replace(".", ",").encode(),
    "blanks": lambda text: text.replace("\t", "  ").encode(),
    "upper case and blank lines": lambda text: text.upper().replace("\n", "\n \n").encode(),
    "padded with tabs": lambda text: text.replace("\n", "\t\t\n").encode(),
    "no last line end": lambda text: text.rstrip().encode(),
}


@pytest.mark.parametrize("name", ["map.ang", "map.ctf"])
def test_text_as_people_save_it(lab, name):
    make_result(lab, [write_phase(lab, 225, name="Fer à 4 côtés"), write_phase(lab, 152)])
    lab.run("export", "result.h5", "-o", name)
    text = (lab.folder / name).read_text()
    for how, save in SAVED.items():
        (lab.folder / f"{how}.txt").write_bytes(save(text))
        assert assert_equal_maps(lab, "result.h5", f"{how}.txt")["points"] == 30, how
    (lab.folder / name).write_text(text, "utf-16")
    assert "UTF-16" in lab.refusal("compare", "result.h5", name)
    (lab.folder / name).write_text(text[:-200])
    assert "cut off" in lab.run("compare", "result.h5", name).stderr


def test_maps_of_other_scans_are_refused_unless_one_is_a_line(lab):
    result = make_result(lab, [write_phase(lab, 225)])
    write_ang(lab, result.orientations, result["phase_id"] + 1, [FCC], shape=(6, 5))
    assert "5 x 6, but other.ang is a map of 6 x 5" in lab.refusal(
        "compare", "result.h5", "other.ang"
    )
    write_ang(lab, result.orientations, result["phase_id"] + 1, [FCC], shape=(1, 30))
    assert_equal_maps(lab, "result.h5", "other.ang")
    assert "no orientations" in lab.refusal("compare", "result.h5", "scan.h5")


@pytest.mark.parametrize(
    ("name", "points"),
    [
        ("maps/Test_European_1.ctf", 200),
        ("maps/sdss_ferrite_austenite.ang", 11700),
        ("edax/EdaxAngOnly.h5", 28086),
        ("oxford/Alumin.h5oina", 40000),
    ],
)
def test_vendors_maps_are_read_whole(lab, data, name, points):
    path = data / "formats" / name
    assert assert_equal_maps(lab, path, path)["points"] == points


def test_a_result_meets_its_own_scan_less_the_points_masked_there(lab):
    lab.index()
    lab.edit("result.h5", {"crystal_map/data/is_in_data": np.arange(12) >= 5})
    with (
        h5py.File(lab.folder / "scan.h5", "r+") as scans,
        h5py.File(lab.folder / "result.h5") as own,
    ):
        scans.copy("Scan 1", "Scan 2")
        for name in ["Scan 1", "Scan 2"]:
            scans.copy(own["crystal_map"], f"{name}/EBSD/CrystalMap/crystal_map")
        scans["Scan 1/EBSD/CrystalMap/crystal_map/data/phi1"][:] = 0
    lab.index(scan__group="Scan 2")
    facts = compare(lab, "scan.h5", "result.h5")
    assert (facts["indexed_alike"], facts["only_in_b"]) == (7, 5)
    assert facts["max_deg"] < 0.002

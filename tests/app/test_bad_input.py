"""Exit code 2, one message with the cause and the fix, and nothing lost."""

import h5py
import numpy as np
import pytest
from lab import HEADER, PATTERNS, PC, SHAPE

MASTER = "EMData/EBSDmaster"


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"scan__file": "gone.h5"}, ["gone.h5", "No such file"]),
        ({"scan__file": "."}, ["folder"]),
        ({"scan__file": "run.toml"}, ["run.toml", "not an HDF5"]),
        ({"scan__file": "master.h5"}, ["master.h5", "scan.dataset"]),
        ({"scan": {"flip": "none"}}, ["scan.file is missing"]),
        ({"scan__dataset": "/nope/x"}, ["scan.h5", "/nope/x", PATTERNS]),
        ({"scan__dataset": "/manufacturer"}, ["/manufacturer", "numbers"]),
        ({"scan__dataset": f"{HEADER}/pcx"}, ["pcx", "(N, H, W)"]),
        ({"scan__dataset": PATTERNS}, ["detector.sample_tilt is missing"]),
        ({"scan__dataset": PATTERNS, "detector__fit_pc": False}, ["detector.pc is missing"]),
        ({"scan__map_shape": [2, 4]}, ["scan.map_shape", "12 patterns"]),
        ({"scan__map_shape": [10**6, 10**6]}, ["scan.map_shape", "limit"]),
        ({"scan__region": [2, 0, 2, 4]}, ["scan.region", "3 x 4"]),
        ({"scan__region": [0, 0, 0, 4]}, ["scan.region", "empty"]),
        ({"detector__pc": [3, 80, 15000]}, ["detector.pc", "pc_convention"]),
        ({"detector__shape": [10, 10]}, ["detector.shape", "26 x 33"]),
        ({"phase__0__master": "scan.h5"}, ["scan.h5", "mLPNH"]),
        ({"phase": [{"dictionary": "master.h5"}]}, ["master.h5", "'master'"]),
        (
            {"preprocess": [{"stage": "static_background"}]},
            ["no static background", "scan.background"],
        ),
        ({"search__kep": 5}, ["search.kep", "'keep'"]),
        ({"search__cubochoric_steps": 600, "compute__memory_gib": 1}, ["cubochoric_steps"]),
        ({"compute__memory_gib": 0.05}, ["compute.memory_gib"]),
        ({"output": {}}, ["output.file is missing"]),
        ({"output__file": "no/such/result.h5"}, ["no/such", "folder"]),
    ],
)
def test_wrong_settings(lab, settings, words):
    message = lab.refusal(**settings)
    assert all(word in message for word in words), message


@pytest.mark.parametrize(
    ("name", "changes", "words"),
    [
        ("scan.h5", {f"{HEADER}/pc{axis}": 0.5 for axis in "xyz"}, ["detector.pc", "placeholder"]),
        ("scan.h5", {f"{HEADER}/pcz": None}, ["detector.pc"]),
        ("scan.h5", {f"{HEADER}/sample_tilt": None}, ["detector.sample_tilt"]),
        ("scan.h5", {f"{HEADER}/sample_tilt": 0}, ["detector.sample_tilt"]),
        ("scan.h5", {f"{HEADER}/sample_tilt": "70"}, ["sample_tilt", "numbers"]),
        ("scan.h5", {f"{HEADER}/elevation_angle": np.nan}, ["detector.tilt"]),
        ("scan.h5", {f"{HEADER}/n_rows": 2}, ["scan.map_shape", "header"]),
        ("scan.h5", {PATTERNS: None}, ["Data/patterns"]),
        ("scan.h5", {PATTERNS: np.zeros((0, *SHAPE))}, ["no patterns"]),
        ("master.h5", {"CrystalData": None}, ["CrystalData"]),
        ("master.h5", {"CrystalData/SpaceGroupNumber": 231}, ["SpaceGroupNumber"]),
        (
            "master.h5",
            {"CrystalData/SpaceGroupNumber": 167, "CrystalData/SpaceGroupSetting": 2},
            ["hexagonal axes"],
        ),
        (
            "master.h5",
            {
                "CrystalData/SpaceGroupNumber": 14,
                "CrystalData/LatticeParameters": [1, 1, 1, 90, 90, 99],
            },
            ["unique axis b"],
        ),
        ("master.h5", {"NMLparameters/EBSDMasterNameList/latgridtype": "Legendre"}, ["Lambert"]),
        ("master.h5", {f"{MASTER}/mLPSH": np.ones((1, 1, 9, 9))}, ["mLPSH"]),
        ("master.h5", {f"{MASTER}/mLPSH": np.zeros((1, 1, 121, 121))}, ["mLPSH", "blank"]),
    ],
)
def test_wrong_files(lab, name, changes, words):
    lab.edit(name, changes)
    message = lab.refusal(detector__fit_pc=False)
    assert all(word in message for word in [name, *words]), message


@pytest.mark.parametrize("name", ["scan.h5", "master.h5"])
def test_files_cut_off_anywhere(lab, name):
    whole = (lab.folder / name).read_bytes()
    for length in [0, 5, 100, 2000, len(whole) // 2, len(whole) - 1]:
        (lab.folder / name).write_bytes(whole[:length])
        assert name in lab.refusal()


def test_wrong_dictionaries(lab):
    message = lab.refusal(phase=lab.write_dictionary(lab.patterns[:, 1:], lab.truth))
    assert all(word in message for word in ["stored.h5", "25 x 33", "26 x 33"])
    assert "11 EulerAngles" in lab.refusal(phase=lab.write_dictionary(lab.patterns, lab.truth[1:]))
    lab.patterns[7] = 0
    phase = lab.write_dictionary(lab.patterns, lab.truth)
    assert "pattern 7" in lab.refusal(phase=phase)
    lab.edit("stored.h5", {"EMData/EBSD/EulerAngles": np.full((12, 3), 45.0)})
    assert "radians" in lab.refusal(phase=phase)
    assert "master" in lab.refusal("simulate", "run.toml", "-o", "new.h5", phase=phase)


def test_wrong_command_lines(lab):
    assert "'index'" in lab.refusal("indx", "run.toml")
    assert "CONFIG" in lab.refusal("index")
    assert "--output" in lab.refusal("dictionary", "run.toml")
    assert "--force" in lab.refusal("index", "run.toml", "--force")
    assert "gone.toml" in lab.refusal("index", "gone.toml")
    assert "not TOML" in lab.refusal("index", "scan.h5")
    two = {"phase__1__master": "master.h5"}
    assert "one phase" in lab.refusal("dictionary", "run.toml", "-o", "new.h5", **two)


def test_an_existing_result_is_kept_unless_a_run_with_overwrite_succeeds(lab):
    (lab.folder / "result.h5").write_text("precious")
    assert "--overwrite" in lab.refusal()
    lab.refusal("index", "run.toml", "--overwrite", scan__file="gone.h5")
    assert (lab.folder / "result.h5").read_text() == "precious"


@pytest.mark.parametrize("name", ["scan.h5", "master.h5", "run.toml"])
def test_an_input_is_never_the_output(lab, name):
    before = (lab.folder / name).read_bytes()
    assert "input" in lab.refusal("index", "run.toml", "--overwrite", output__file=f"./{name}")
    for command in ["dictionary", "simulate"]:
        assert "input" in lab.refusal(command, "run.toml", "--overwrite", "-o", name)
    assert (lab.folder / name).read_bytes() == before


@pytest.mark.parametrize("dataset", ["linked", "virtual"])
def test_a_file_behind_a_link_is_an_input_too(lab, dataset):
    with h5py.File(lab.folder / "links.h5", "w") as file:
        file["linked"] = h5py.ExternalLink("scan.h5", PATTERNS)
        layout = h5py.VirtualLayout(lab.patterns.shape, "f4")
        layout[:] = h5py.VirtualSource("scan.h5", PATTERNS, lab.patterns.shape)
        file.create_virtual_dataset("virtual", layout)
    settings = {"scan": {"file": "links.h5", "dataset": dataset}, "output__file": "scan.h5"}
    settings["detector"] = {"pc": PC, "sample_tilt": 70, "tilt": 0}
    assert "input" in lab.refusal("index", "run.toml", "--overwrite", **settings)


def test_a_grid_that_is_too_fine_stops_only_the_commands_that_make_it(lab):
    huge = {"search": {"mode": "fast", "cubochoric_steps": 600}, "compute__memory_gib": 0.5}
    assert "cubochoric_steps" in lab.refusal("dictionary", "run.toml", "-o", "d.h5", **huge)
    fine = ["--set=search.cubochoric_steps=600", "--set=compute.memory_gib=0.5"]
    lab.run("simulate", "run.toml", "-o", "made.h5", *fine)

"""The voltage, the sample's tilt, transmission, and the making of masters."""

import shutil
import tomllib

import h5py
import numpy as np
import pytest
from crystals import NAME, cif, correlation, squares
from lab import DETECTOR, PATTERNS, Result, assignments, skip_outside_ci
from model import apart_deg, from_bunge

NICKEL = {"phase": [{"crystal": "nickel"}], "search": {}, "refine": {}, "scan__file": "made.h5"}


def simulate(lab, scan, detector=DETECTOR, side=80):
    """Writes made.h5, which states no voltage, and returns its orientations."""
    settings = {
        "scan": {"map_shape": [8, 8], "step_um": 1, **scan},
        "detector": {**detector, "shape": [side, side]},
        "phase": [{"crystal": "nickel"}],
        "simulate": {"correlation": 0.6, "grain_points": 2},
    }
    lab.run("simulate", "run.toml", "-o", "made.h5", *assignments(settings))
    with h5py.File(lab.folder / "made.h5") as file:
        truth = file["Scan 1/EBSD/CrystalMap/crystal_map/data"]
        return from_bunge(np.stack([truth[name] for name in ["phi1", "Phi", "phi2"]], -1))


@pytest.mark.parametrize("kv", [7, 12, 20, 30])
def test_an_unknown_voltage_is_found_and_stored(lab, kv):
    truth = simulate(lab, {"kv": kv})
    result = lab.index(**NICKEL)
    assert tomllib.loads(result.attributes["config"])["scan"]["kv"] == pytest.approx(kv, rel=0.2)
    assert "scan.kv" in result.attributes["fitted"]
    assert np.median(apart_deg(result.orientations, truth)) < 0.1


@pytest.mark.parametrize(("true", "stated"), [(20, 10), (10, 20), (15, 30)])
def test_a_contradicted_voltage_stops_the_run_with_its_fix(lab, true, stated):
    simulate(lab, {"kv": true})
    command = ["index", "run.toml", *assignments(NICKEL)]
    said = lab.run(*command, f"--set=scan.kv={stated}", code=1).stderr
    assert f"[scan]\nkv = {true}" in said
    assert "warning" not in lab.run(*command, f"--set=scan.kv={1.1 * true}").stderr


def test_a_voltage_that_is_less_wrong_is_corrected_with_a_warning(lab):
    truth = simulate(lab, {"kv": 30})
    result = lab.index(**NICKEL, scan__kv=20)
    assert "band widths indicate about 30 kV" in result.attributes["warnings"]
    assert np.median(apart_deg(result.orientations, truth)) < 0.1
    assert result.same_as(lab.index(**NICKEL, scan__kv=30))
    fixed = assignments({**NICKEL, "scan__kv": 20, "detector__fit_pc": False})
    lab.run("index", "run.toml", "--overwrite", *fixed, code=1)


def test_without_bands_the_voltage_is_the_usual_one_with_a_warning(lab):
    lab.write_scan(np.random.default_rng(1).normal(size=(64, 40, 40)), (8, 8))
    assert "simulated at 20 kV" in lab.index(**NICKEL | {"scan__file": "scan.h5"}).run.stderr


@pytest.mark.parametrize("name", ["nickel", "steel"])
def test_the_real_scans_show_their_voltage(lab, data, name):
    shutil.copy(data / f"scans/{name}.h5", lab.folder / "made.h5")
    lab.edit("made.h5", {"Scan 1/SEM/Header/beam_energy": 0.0})
    phase = [{"crystal": "ferrite" if name == "steel" else name}]
    config = tomllib.loads(lab.index(**NICKEL | {"phase": phase}).attributes["config"])
    assert config["scan"]["kv"] == pytest.approx(20, rel=0.2)


@pytest.mark.parametrize(
    "detector",
    [
        {"pc": [0.5, -0.3, 0.6], "sample_tilt": -20, "tilt": 10},
        {"pc": [0.48, 0.52, 0.7], "sample_tilt": 0, "tilt": 90},
    ],
    ids=["off-axis", "on-axis"],
)
def test_a_transmission_scan_is_indexed_without_its_pattern_centre(lab, detector):
    foil = {"kv": 30, "thickness_nm": 50}
    truth = simulate(lab, foil, detector)
    with h5py.File(lab.folder / "made.h5") as file:
        patterns = file[PATTERNS][()].astype("f4")
    row, column = np.indices((80, 80)) + 0.5
    radius = np.hypot(row - 80 * detector["pc"][1], column - 80 * detector["pc"][0])
    beam = 3000 / (1 + (radius / 3) ** 4)
    beam = beam * np.random.default_rng(1).normal(1, 0.1, patterns.shape)
    np.save(lab.folder / "foil.npy", (patterns + beam).reshape(8, 8, 80, 80).astype("f4"))
    tilts = {key: detector[key] for key in ["sample_tilt", "tilt"]}
    settings = {**NICKEL, "scan": {"file": "foil.npy", **foil}, "scan__file": "foil.npy"}
    result = lab.index(**settings, detector=tilts)
    assert (result["status"] == 0).all()
    assert apart_deg(result.orientations, truth).max() < 0.5
    assert ("detector.mask" in result.attributes["fitted"]) == (detector["tilt"] == 90)
    del settings["scan"]["thickness_nm"]
    assert "scan.thickness_nm" in lab.index(**settings, detector=detector).run.stderr


def test_a_foils_master_is_written_in_emsofts_layout_and_read_again(lab):
    import kikuchipy

    energies = []
    for thickness in [20, 200]:
        options = ["--kv=30", "--sample-tilt=-20", f"--thickness-nm={thickness}", "--overwrite"]
        lab.run("master", "nickel", "-o", "foil.h5", *options)
        with h5py.File(lab.folder / "foil.h5") as file:
            energies.append(file["EMData/TKDmaster/EkeVs"][0])
            assert file["EMData/MCfoil/accum_e"][()].sum() > 0
    # Bethe's stopping power of nickel at 30 keV is 5.1 eV per nm, on a path that is tilted.
    assert 30 - np.array(energies) == pytest.approx([0.11, 1.15], rel=0.2, abs=0.06)
    assert kikuchipy.load(lab.folder / "foil.h5", projection="lambert").data.shape == (401, 401)
    detector = {"pc": [0.5, -0.1, 0.6], "sample_tilt": -20, "tilt": 10}
    truth = simulate(lab, {"kv": 30, "thickness_nm": 200}, detector)
    result = lab.index(**NICKEL | {"phase": [{"master": "foil.h5"}]}, detector=detector)
    assert apart_deg(result.orientations, truth).max() < 0.5
    thick = ["master", "tungsten", "-o", "w.h5", "--kv=5", "--thickness-nm=2000"]
    assert "check thickness_nm" in lab.refusal(*thick)


def test_master_fills_the_cache_and_a_scan_follows_its_own_tilt(lab):
    simulate(lab, {"kv": 20})
    own = {"KIKUDEX_CACHE": str(lab.folder / "cache")}
    lab.run("master", "Ni", "-o", "70.h5", env=own)
    command = ["index", "run.toml", "--overwrite", *assignments(NICKEL), "--set=scan.kv=20"]
    assert "simulating" not in lab.run(*command, env=own).stderr
    flatter = assignments({"detector__sample_tilt": 50, "search__check": False})
    assert "simulating" in lab.run(*command, *flatter, env=own).stderr
    lab.run("master", "nickel", "-o", "50.h5", "--sample-tilt=50", env=own)
    assert 0.98 < correlation(squares(lab.folder / "50.h5"), squares(lab.folder / "70.h5")) < 1


def test_ranks_share_a_simulation_and_get_the_same_bits(lab):
    if not shutil.which("mpirun"):
        skip_outside_ci("MPI is not installed")
    simulate(lab, {"kv": 15})
    settings = {**NICKEL, "compute__cache": "", "compute__threads": 1}
    alone = lab.index(**settings)
    launcher = ["mpirun", "-n", "3", "--oversubscribe", "--allow-run-as-root", "--bind-to", "none"]
    lab.run("index", "run.toml", "--overwrite", *assignments(settings), launcher=launcher)
    assert Result(lab.folder / "result.h5").same_as(alone)


def test_the_list_has_the_names_that_a_config_takes(lab):
    listed = lab.run("master", "--list").stdout
    assert sum(not line.startswith(" ") for line in listed.splitlines()) >= 50
    assert "olivine" in listed
    assert "--list" in lab.refusal("master")
    assert "'nickel'" in lab.refusal(phase=[{"crystal": "nickle"}])
    simulate(lab, {"kv": 20})
    result = lab.index(**NICKEL | {"phase": [{"crystal": "NI"}]})
    assert result["crystal_map/header/phases/0/name"][0] == b"nickel"


@pytest.mark.parametrize(
    ("file", "lines", "name"),
    [
        ("9008476.cif", "_chemical_name_mineral Nickel\n_chemical_formula_sum Ni\n", "Nickel"),
        ("0011153.cif", "_chemical_name_mineral ?\n_chemical_formula_sum 'Ni 4'\n", "Ni4"),
        ("9000001.cif", "_chemical_name_mineral Åkermanite~200\n", "Åkermanite~200"),
        ("9000002.cif", "_chemical_name_mineral β nickel\n", "β nickel"),
        ("9000003.cif", "_chemical_name_mineral 'H\udcfcbnerite'\n", "H\ufffdbnerite"),
        ("304.cif", "", "304"),
        ("mine.cif", "_chemical_name_mineral Nickel\n", "mine"),
    ],
)
def test_a_cif_that_is_named_by_a_number_gives_its_own_name(lab, file, lines, name):
    text = cif((3.524, 3.524, 3.524, 90, 90, 90), lines + NAME.format("F m -3 m"), ["Ni1 Ni 0 0 0"])
    (lab.folder / file).write_bytes(text.encode(errors="surrogateescape"))
    simulate(lab, {"kv": 20})
    result = lab.index(**NICKEL | {"phase": [{"crystal": file}]}, scan__kv=20)
    assert result["crystal_map/header/phases/0/name"][0] == name.encode()


@pytest.mark.parametrize("known", ["all", "no voltage", "no voltage and no centre"])
def test_no_voltage_makes_the_real_ferrite_pass_as_austenite(lab, data, known):
    shutil.copy(data / "scans/steel.h5", lab.folder / "made.h5")
    if "voltage" in known:
        lab.edit("made.h5", {"Scan 1/SEM/Header/beam_energy": 0.0})
    if "centre" in known:
        lab.edit("made.h5", {f"Scan 1/EBSD/Header/pc{axis}": 0.5 for axis in "xyz"})
    settings = assignments(NICKEL | {"phase": [{"crystal": "austenite"}]})
    assert "phase" in lab.run("index", "run.toml", *settings, code=1).stderr

"""What `export` writes, as orix and NumPy read it."""

import h5py
import numpy as np
import orix.io
import pytest
import vendors
from lab import PATTERNS, PC, SHAPE, TILT
from made_up import made_up_result
from maps import CELLS, assert_equal_maps, compare, in_oxford_frames, make_result, write_phase
from model import apart_deg, from_bunge, to_bunge
from PIL import Image
from scipy.spatial.transform import Rotation
from test_result_file import all_among

pytestmark = pytest.mark.filterwarnings("ignore:Setting space group", "ignore:Angles are quite")


def export(lab, name, *options):
    lab.run("export", "result.h5", "-o", name, "--overwrite", *options)
    return lab.folder / name


def load(lab, name, *options, **how):
    return orix.io.load(str(export(lab, name, *options)), **how)


def orientations_of(loaded):
    return from_bunge(loaded.rotations.to_euler())


def read_csv(path):
    return np.genfromtxt(path, delimiter=",", names=True, case_sensitive=True)


@pytest.mark.parametrize("name", ["map.ang", "map.ctf"])
def test_orix_finds_the_map_for_every_laue_class(lab, name):
    numbers = [n for n in CELLS if not (n == 205 and name == "map.ctf")]
    result = make_result(lab, [write_phase(lab, number) for number in numbers])
    loaded = load(lab, name)
    assert loaded.shape == (5, 6)
    assert (loaded.x, loaded.y) == (pytest.approx(result["x"]), pytest.approx(result["y"]))
    assert np.array_equal(
        loaded.phase_id, np.where(result["phase_id"] < 0, -1, result["phase_id"] + 1)
    )
    for phase, number in enumerate(numbers):
        chosen = result["phase_id"] == phase
        expected = result.orientations[chosen]
        if name == "map.ctf":
            expected = in_oxford_frames(expected, CELLS[number])
        assert apart_deg(orientations_of(loaded)[chosen], expected, 1).max() < 0.001, number
        assert loaded.phases[phase + 1].name == f"phase{number}"
        lattice = loaded.phases[phase + 1].structure.lattice
        assert lattice.abcABG() == pytest.approx(CELLS[number], abs=1e-4)
    assert assert_equal_maps(lab, "result.h5", name)["indexed_alike"] == 29


def test_the_symmetry_codes(lab):
    make_result(lab, [write_phase(lab, number) for number in CELLS])
    warning = lab.run("export", "result.h5", "-o", "map.ang").stderr
    assert warning.count("no code") == 1 and "phase162" in warning
    lines = (lab.folder / "map.ang").read_text().splitlines()
    codes = [line.split()[-1] for line in lines if line.startswith("# Symmetry")]
    assert " ".join(codes[::-1]) == "1 20 22 4 42 3 32 6 62 23 43 43 43 3"
    rows = [line.split("\t") for line in export(lab, "map.ctf").read_text().splitlines()[13:27]]
    assert [int(row[3]) for row in rows] == [*range(1, 12), 11, 11, 6]
    assert [int(row[4]) for row in rows] == [*list(CELLS)[:-1], 0]
    assert_equal_maps(lab, "map.ang", "map.ctf")


@pytest.mark.parametrize(
    ("number", "cell", "signs", "point_group"),
    [
        (10, (5, 6, 7, 90, 90, 105), [(-1, -1, 1), (-1, -1, -1), (1, 1, -1)], "2/m"),
        (3, (5, 6, 7, 105, 90, 90), [(1, -1, -1)], "211"),
        (6, (5, 6, 7, 90, 90, 105), [(1, 1, -1)], "11m"),
        (25, (5, 6, 7, 90, 90, 90), [(-1, 1, -1), (-1, 1, 1), (1, 1, -1)], "121"),
    ],
)
def test_axes_that_are_not_the_standard_ones(lab, number, cell, signs, point_group):
    matrices = np.array([np.diag(three) for three in [(1, 1, 1), *signs]], float)
    result = make_result(lab, [write_phase(lab, number, cell, matrices=matrices)])
    theirs = orix.io.load(str(result.path)).phases[0].point_group
    assert theirs.name == point_group
    assert all_among(theirs.to_matrix() * np.where(theirs.improper, -1, 1)[:, None, None], matrices)
    theirs = load(lab, "map.ang").phases[1].point_group
    assert all_among(theirs.to_matrix(), np.concatenate([matrices, -matrices]))
    found = orientations_of(load(lab, "map.ctf"))[2:]
    assert apart_deg(found, in_oxford_frames(result.orientations[2:], cell), 1).max() < 0.001
    for name in ("map.ang", "map.ctf"):
        assert_equal_maps(lab, "result.h5", name)


def test_the_columns_that_people_filter_on(lab):
    make_result(lab, [write_phase(lab, 225)], detector__shape=SHAPE)
    values = dict(score=[0.6, 0.1, -0.2], band_contrast=[0.2, 0.4, np.nan])
    values |= dict(precision_deg=[0.25, 3, np.nan], significance=[11.6, 1, 900])
    lab.edit("result.h5", {f"crystal_map/data/{k}": np.resize(v, 30) for k, v in values.items()})
    rows = np.loadtxt(export(lab, "map.ang"))
    assert rows[:3, 5:].tolist() == [[0.2, 0.6, 1, 0, 0.25], [0.4, -1, 0, 0, 180], [0, 0, 1, 0, 0]]
    assert rows[1, :3] == pytest.approx([4 * np.pi] * 3)
    header = dict(
        line.split()[1:3] for line in (lab.folder / "map.ang").read_text().split("\n")[:8]
    )
    assert [float(header[f"{axis}-star"]) for axis in "xyz"] == pytest.approx(vendors.EDAX_PC)
    assert float(header["CameraElevationAngle"]) == TILT
    rows = np.loadtxt(export(lab, "map.ctf"), skiprows=15)[:3, [0, 3, 4, 8, 9, 10]]
    assert rows.tolist() == [
        [1, 12, 0, 0.25, 120, 153],
        [0, 0, 3, 0, 240, 26],
        [1, 255, 0, 0, 0, 0],
    ]


def test_csv_has_every_dataset_exactly(lab):
    result = make_result(lab, [write_phase(lab, 225)], scan__region=[1, 2, 3, 4])
    table = read_csv(export(lab, "MAP.CSV"))
    with h5py.File(result.path) as file:
        assert sorted(table.dtype.names) == sorted(file["crystal_map/data"])
    for name in table.dtype.names:
        assert np.array_equal(table[name].astype(result[name].dtype), result[name], True), name


def test_a_sample_rotation_applies_to_every_format_and_is_recorded(lab):
    result = make_result(lab, [write_phase(lab, 152)])
    option = "--sample-rotation=0,0,1,90"
    table = read_csv(export(lab, "map.csv", option))
    assert table["phi1"] == pytest.approx((result["phi1"] + np.pi / 2) % (2 * np.pi))
    assert table["phi2"] == pytest.approx(result["phi2"])
    expected = (result.orientations * Rotation.from_rotvec([0, -30, 0], degrees=True))[2:]
    rotated = ["--sample-rotation", "0,-2,0,-30"]
    for loaded, truth in [
        (load(lab, "map.ang", *rotated), expected),
        (load(lab, "map.ctf", *rotated), in_oxford_frames(expected, CELLS[152])),
        (load(lab, "dp.h5", "--emsoft", *rotated, refined=True), expected),
    ]:
        assert apart_deg(orientations_of(loaded)[2:], truth, 1).max() < 0.001
        assert loaded.x == pytest.approx(result["x"])
    for name in ("map.ang", "map.ctf", "dp.h5"):
        assert b"rotation of -30 deg about (0 -2 0)" in (lab.folder / name).read_bytes()


def test_emsofts_dot_product_file(lab):
    lab.patterns[5] = 1
    lab.write_scan(lab.patterns, (3, 4))
    result = lab.index(search__keep=3)
    loaded, usable = load(lab, "dp.h5", "--emsoft"), np.arange(12) != 5
    assert loaded.shape == (3, 4) and loaded.phases[0].point_group.name == "m-3m"
    assert np.array_equal(loaded.phase_id, result["phase_id"])
    assert np.array_equal(loaded.TopDotProductList, np.nan_to_num(result["matches/score"]))
    matches = from_bunge(result["dictionary/euler"][result["matches/index"][usable].ravel()])
    found = from_bunge(loaded.rotations.to_euler()[usable].reshape(-1, 3))
    assert apart_deg(found, matches, 1).max() < 0.001
    with h5py.File(lab.folder / "dp.h5") as file:
        data = file["Scan 1/EBSD/Data"]
        assert data["TopMatchIndices"][5].tolist() == [data["FZcnt"][0]] * 3
        assert data["PointGroupNumber"][0] == 32
        assert data["Phi"][usable] == pytest.approx(to_bunge(matches)[::3, 1], abs=1e-5)
    facts = assert_equal_maps(lab, "result.h5", "dp.h5")
    assert facts["scores"] == {"counted": 11, "failed": 0, "one_sided": 0, "missing": 0}


def hexagonal_result(lab, trimmed, **settings):
    row, column = np.divmod(np.arange(56), 7)
    kept = ~(trimmed & (row % 2 == 1) & (column == 6))
    changes = {
        "Data/X Position": (column + row % 2 / 2)[kept],
        "Data/Y Position": row[kept] * 0.866,
    }
    changes |= {"Header/nRows": 8, "Header/nColumns": 7, "Header/Grid Type": "HexGrid"}
    changes |= {"Header/Step X": 1, "Header/Step Y": 0.866}
    vendors.edax_h5(lab.folder / "scan.h5", np.resize(lab.patterns, (kept.sum(), *SHAPE)), changes)
    return make_result(lab, [write_phase(lab, 225)], None, **settings)


@pytest.mark.parametrize("trimmed", [False, True])
def test_a_hexagonal_map_stays_so_or_is_resampled(lab, trimmed):
    result = hexagonal_result(lab, trimmed)
    text = export(lab, "map.ang").read_text()
    assert "HexGrid" in text and f"NCOLS_ODD: 7\n# NCOLS_EVEN: {7 - trimmed}\n# NROWS: 8" in text
    places = np.stack([result["x"], result["y"]], 1)
    assert np.loadtxt(lab.folder / "map.ang")[:, 3:5] == pytest.approx(places)
    assert "--square" in lab.refusal("export", "result.h5", "-o", "map.ctf")
    assert load(lab, "map.ctf", "--square").shape == (7, 7)
    table = read_csv(export(lab, "map.csv", "--square"))
    assert np.array_equal([table["y"], table["x"]], np.divmod(np.arange(49), 7))
    distances = np.hypot(table["x"][:, None] - result["x"], table["y"][:, None] - result["y"])
    copied = (table["phi1"][:, None] == result["phi1"]).argmax(1)
    assert distances[np.arange(49), copied] == pytest.approx(distances.min(1))
    export(lab, "dp.h5", "--emsoft", "--square")
    for name in ("map.ang", "map.ctf", "dp.h5"):
        assert_equal_maps(lab, name, "result.h5")


@pytest.mark.parametrize("region", [[1, 2, 4, 5], [2, 1, 3, 3]])
@pytest.mark.parametrize("hexagonal", [False, True])
def test_a_region_becomes_a_map_of_its_own(lab, region, hexagonal):
    if hexagonal:
        result = hexagonal_result(lab, True, scan__region=region)
    else:
        result = make_result(lab, [write_phase(lab, 225)], (8, 7), scan__region=region)
    count, rows = len(result["x"]), np.loadtxt(export(lab, "map.ang"))
    assert rows[0, 3:5].tolist() == [0, 0]
    assert (rows[:-count, 6] == -1).all()
    offsets = np.stack([result["x"], result["y"]], 1) - rows[-count:, 3:5]
    assert np.ptp(offsets, axis=0).max() < 1e-5
    assert assert_equal_maps(lab, "result.h5", "map.ang")["points"] == count
    assert assert_equal_maps(lab, "map.ang", "result.h5")["points"] == count
    export(lab, "map.ctf", "--square")
    assert_equal_maps(lab, "map.ctf", "result.h5")


@pytest.mark.parametrize("shape", [(1, 7), (7, 1), (40, 3)])
def test_lines_and_fine_steps(lab, shape):
    make_result(lab, [write_phase(lab, 225)], shape, scan__step_um=0.00123456)
    for name in ("map.ang", "map.ctf"):
        assert load(lab, name).shape == tuple(side for side in shape if side > 1)
        assert_equal_maps(lab, "result.h5", name)


def test_names_stay_plain_text(lab):
    names = ["α-Ti\tx\n# Phase 9", "EMsoft ACOM Phases", "=1+1", "11"]
    phases = [write_phase(lab, n, name=name) for n, name in zip(CELLS, names, strict=False)]
    make_result(lab, phases)
    expected = ["α-Ti x _ Phase 9", "emsoft acom phases", "_=1+1", "11"]
    for name, blank in [("map.ang", "_"), ("map.ctf", " ")]:
        loaded = load(lab, name)
        assert [loaded.phases[i + 1].name for i in range(4)] == [
            n.replace(" ", blank) for n in expected
        ]
        assert loaded.phase_id[:3].tolist() == [3, -1, 1]
        assert compare(lab, "result.h5", name)["phase_agreement"] == 1


def test_refusals(lab):
    make_result(lab, [write_phase(lab, 225), write_phase(lab, 229)])
    export(lab, "old.ang")
    for arguments, word in [
        ("result.h5 -o map.txt", ".ang, .ctf or .csv"),
        ("result.h5 -o map.ang --emsoft", "HDF5"),
        ("result.h5 -o dp.h5 --emsoft", "several phases"),
        ("result.h5 -o old.ang", "--overwrite"),
        ("result.h5 -o result.h5 --emsoft --overwrite", "input"),
        ("result.h5 -o scan.h5 --emsoft --overwrite", "input"),
        ("scan.h5 -o map.ang", "not a result"),
        ("result.h5 -o map.ang --sample-rotation 0,0,90", "0,0,1,90"),
        ("result.h5 -o map.ang --sample-rotation 0,0,z,90", "0,0,1,90"),
        ("result.h5 -o map.ang --sample-rotation 0,0,0,90", "no axis"),
    ]:
        assert word in lab.refusal("export", *arguments.split()), arguments


def test_no_input_of_the_run_is_replaced(lab):
    (lab.folder / "angles.csv").write_text("eu\n2\n0 0 0\n10 20 30\n")
    (lab.folder / "maps").mkdir()
    Image.new("L", (4, 3), 255).save(lab.folder / "maps/phase.png")
    with h5py.File(lab.folder / "raw.h5", "w") as file:
        file["patterns"] = lab.patterns
    lab.edit("scan.h5", {PATTERNS: h5py.ExternalLink("raw.h5", "patterns")})
    lab.index(phase__0__orientations="angles.csv", scan__points="maps/phase.png")
    for command in [
        "export result.h5 -o angles.csv",
        "export result.h5 -o raw.h5 --emsoft",
        "report result.h5 -o page.html --images maps",
    ]:
        assert "is an input" in lab.refusal(*command.split(), "--overwrite")
    (lab.folder / "scan.h5").rename(lab.folder / "moved.h5")
    assert "is an input" in lab.refusal(
        "export", "result.h5", "-o", "moved.h5", "--emsoft", "--overwrite"
    )


def test_the_last_column_of_a_trimmed_hexagonal_map(lab):
    patterns = (lab.patterns * 255 / lab.patterns.max()).astype("u1")
    vendors.edax_up(lab.folder / "a.up1", patterns[:11], hexagonal=1)
    detector = {"pc": PC, "sample_tilt": 70, "tilt": TILT}
    settings = {"scan__file": "a.up1", "detector": detector}
    assert "scan.region" in lab.refusal(**settings, scan__region=[1, 3, 1, 1])
    lab.index(**settings, scan__region=[1, 3, 2, 1])
    assert "Wrote 1 points" in lab.run("export", "result.h5", "-o", "a.csv").stdout


@pytest.mark.parametrize(("number", "said"), [(12, True), (2, False), (194, False)])
def test_a_monoclinic_ang_says_that_mtex_needs_the_ctf(lab, number, said):
    make_result(lab, [write_phase(lab, 225), write_phase(lab, number)])
    messages = lab.run("export", "result.h5", "-o", "map.ang").stderr
    assert ("MTEX needs the .ctf" in messages) == said
    assert ("For MTEX, use the .ctf" in (lab.folder / "map.ang").read_text()) == said
    assert "MTEX" not in lab.run("export", "result.h5", "-o", "map.ctf").stderr


# What EMsoft 5's readEBSDDotProductFile reads without asking whether it is there.
EMSOFT_WORDS = """HDFstrings angfile anglefile ctffile datafile energyfile eulerfile exptfile
inputtype maskfile maskpattern masterfile scalingmode spatialaverage tmpfile"""
EMSOFT_NUMBERS = """L axisangle beamcurrent binning delta devid dwelltime energyaverage energymax
energymin gammavalue hipassw ipf_ht ipf_wd maskradius ncubochoric nnav nnk nosm nregions nthreads
numdictsingle numexptsingle numsx numsy omega platid thetac xpc ypc"""


def test_emsofts_reader_finds_the_settings_that_it_needs(lab):
    lab.index(search__keep=3, scan__region=[0, 1, 2, 3])
    with h5py.File(export(lab, "dp.h5", "--emsoft")) as file:
        group = file["NMLparameters/EBSDIndexingNameListType"]
        for name in EMSOFT_WORDS.split():
            assert h5py.check_string_dtype(group[name].dtype) == ("ascii", None), name
        assert (len(group["HDFstrings"]), len(group["axisangle"])) == (10, 4)
        values = {name: group[name][0] for name in EMSOFT_NUMBERS.split()}
        lines = file["NMLfiles/EBSDDictionaryIndexingNML"].asstr()[()]
        assert file["Scan 1/EBSD/Header/Sample Tilt"][0] == 70
    expected = dict(ipf_ht=2, ipf_wd=3, nnk=3, numsy=SHAPE[0], numsx=SHAPE[1], thetac=TILT)
    expected |= dict(xpc=(0.5 - PC[0]) * SHAPE[1], ypc=(0.5 - PC[1]) * SHAPE[0], ncubochoric=40)
    expected["L"] = PC[2] * SHAPE[0] * values["delta"]
    assert {name: values[name] for name in expected} == pytest.approx(expected)
    assert (lines[0], lines[-1]) == (" &EBSDIndexingdata", " /")
    text = dict(line.strip(" ,").split(" = ") for line in lines[1:-1])
    assert {name: float(text[name]) for name in expected} == pytest.approx(expected)
    # EMsoftOO parses the text, and stops without these.
    assert (text["masterfile"], text["exptfile"]) == ("'master.h5'", "'scan.h5'")
    assert (text["exptnumsy"], text["exptnumsx"]) == tuple(map(str, SHAPE))


def test_an_ang_header_ends_with_the_last_phase_that_was_found(lab):
    """MTEX would otherwise count the phases from 0; tests/mtex shows that."""
    made_up_result(lab, (2, 2), [225, 194, 229], best_phase_id=1, status=[1, 0, 0, 0])
    lab.run("export", "result.h5", "-o", "map.ang")
    lines = (lab.folder / "map.ang").read_text().splitlines()
    assert [line for line in lines if line.startswith("# Phase ")] == ["# Phase 2", "# Phase 1"]
    assert np.loadtxt(lines)[:, 7].tolist() == [0, 2, 2, 2]

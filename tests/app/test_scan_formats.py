"""Each vendor's scans: their pixels, their places on the map and their geometry."""

import struct
from functools import partial

import h5py
import numpy as np
import pytest
import vendors
from lab import HEADER, PC, SHAPE, TILT
from model import apart_deg, unit_rows
from PIL import Image
from scans import TILTS, bytes_of, identify, inspect, pixels_in
from vendors import COLUMN, ROW, STEP_X, STEP_Y

EDAX = {"pc": vendors.EDAX_PC, "pc_convention": "edax", **TILTS}
OXFORD = {"pc": vendors.OXFORD_PC, "pc_convention": "oxford", **TILTS}
GRID = {"map_shape": [3, 4], "step_um": [STEP_Y, STEP_X]}


@pytest.fixture
def patterns(lab):
    return bytes_of(lab)


@pytest.mark.parametrize(
    ("name", "write", "scan", "detector"),
    [
        ("a.oh5", vendors.edax_h5, {}, {}),
        ("a.h5oina", vendors.h5oina, {}, {}),
        ("no ending", vendors.bruker, {}, {}),
        ("a.h5", vendors.emebsd, GRID, {"sample_tilt": 70}),
        ("a.h5", partial(vendors.emebsd, version=4), GRID, {"sample_tilt": 70}),
        ("A.UP2", vendors.edax_up, {}, EDAX),
        ("renamed.bin", vendors.ebsp, {}, OXFORD),
        ("Pattern.dat", vendors.nordif, {"step_um": [STEP_Y, STEP_X]}, {"pc": PC}),
        ("a.pat", vendors.thermo_pat, {"step_um": [STEP_Y, STEP_X]}, {"pc": PC, **TILTS}),
        ("array", vendors.npy, {"step_um": [STEP_Y, STEP_X]}, {"pc": PC, **TILTS}),
        ("folder", vendors.images, GRID, {"pc": PC, **TILTS}),
    ],
)
def test_each_format_gives_the_truth(lab, patterns, name, write, scan, detector):
    write(lab.folder / name, patterns)
    result = lab.index(scan={"file": name, **scan}, detector=detector, refine__mode="orientation")
    assert apart_deg(result.orientations, lab.truth).max() < 0.5
    assert result["x"] == pytest.approx(COLUMN * STEP_X)
    assert result["y"] == pytest.approx(ROW * STEP_Y)
    assert "warning" not in result.run.stderr


@pytest.mark.parametrize(
    ("write", "kind", "kv"),
    [
        (vendors.edax_h5, "edax-h5", None),
        (vendors.h5oina, "oxford-h5oina", vendors.KV),
        (vendors.bruker, "bruker-h5", vendors.KV),
    ],
)
def test_inspect_gives_the_geometry_in_our_conventions(lab, patterns, write, kind, kv):
    write(lab.folder / "a.h5", patterns)
    facts = inspect(lab, "a.h5")
    assert (facts["format"], facts["points"], facts["kv"]) == (kind, 12, kv)
    assert (facts["pattern_shape"], facts["map_shape"]) == (list(SHAPE), [3, 4])
    assert [*facts["pc"], facts["sample_tilt"], facts["tilt"]] == pytest.approx([*PC, 70, TILT])
    assert "26 x 33" in lab.run("inspect", "a.h5").stdout


@pytest.mark.parametrize("version", range(5))
@pytest.mark.parametrize("name", ["a.up1", "a.up2"])
def test_up_versions(lab, patterns, name, version):
    vendors.edax_up(lab.folder / name, patterns, version)
    assert identify(lab, patterns, name)["number"] == list(range(12))
    assert inspect(lab, name)["map_shape"] == ([3, 4] if version > 1 else None)


@pytest.mark.parametrize("version", range(7))
def test_ebsp_versions_with_missing_and_unordered_records(lab, patterns, version):
    stored = patterns.astype("<u2") * 256 if version % 2 else patterns
    vendors.ebsp(lab.folder / "a.ebsp", stored, version, order=[7, 2, 10, 1, 3, 9, 4, 6, 8])
    result = identify(lab, patterns, "a.ebsp")
    assert result["number"] == [-1, 1, 2, 3, 4, -1, 6, 7, 8, 9, 10, -1]
    assert result["y"] == pytest.approx(ROW * STEP_Y if version else 0 * ROW)


@pytest.mark.parametrize("shape", [(37, 64), (64, 37), (1, 12), (12, 1), (1, 1)])
def test_the_shape_of_an_ebsp_map_follows_from_its_positions(lab, shape):
    tiny = np.ones((shape[0] * shape[1], 2, 3), "u1")
    vendors.ebsp(lab.folder / "a.ebsp", tiny, version=2, columns=shape[1])
    assert inspect(lab, "a.ebsp")["map_shape"] == list(shape)


@pytest.mark.parametrize("place", ["SEM/", "/Scan 0/SEM/SEM "])
def test_a_bruker_region_with_holes(lab, patterns, place):
    order = [9, 2, 7, 0, 11, 5, 4]
    cells = {f"{place}IX": COLUMN[order] + 20, f"{place}IY": ROW[order] + 7, "Header/NROWS": 99}
    vendors.bruker(lab.folder / "a.h5", patterns[order], cells)
    result = identify(lab, patterns, "a.h5")
    assert result["number"] == [point if point in order else -1 for point in range(12)]
    assert result["status"].tolist() == [0 if point in order else 2 for point in range(12)]


def test_edax_points_that_are_invalid_or_out_of_order(lab, patterns):
    x = np.where(ROW == 0, -1111111, COLUMN * STEP_X)
    vendors.edax_h5(lab.folder / "a.h5", patterns, {"Data/X Position": x})
    assert identify(lab, patterns, "a.h5")["number"] == [-1] * 4 + list(range(4, 12))
    vendors.edax_h5(lab.folder / "a.h5", patterns, {"Data/Y Position": -ROW * STEP_Y})
    assert identify(lab, patterns, "a.h5")["number"] == list(range(12))
    snake = [0, 1, 2, 3, 7, 6, 5, 4, 8, 9, 10, 11]
    x = {"Data/X Position": COLUMN[snake] * STEP_X}
    vendors.edax_h5(lab.folder / "a.h5", patterns[snake], x)
    assert identify(lab, patterns, "a.h5")["number"] == list(range(12))


def test_edax_counts_that_overflow_a_signed_type(lab, patterns):
    vendors.edax_h5(lab.folder / "a.h5", (patterns.astype("u2") * 256).view("i2"))
    assert identify(lab, patterns, "a.h5")["number"] == list(range(12))


@pytest.mark.parametrize("trimmed", [False, True])
@pytest.mark.parametrize("name", ["a.h5", "a.up1", "folder"])
def test_hexagonal_grids_and_their_resolved_config(lab, patterns, name, trimmed):
    kept = [point for point in range(12) if not (trimmed and point == 7)]
    x, y = (COLUMN + ROW % 2 / 2)[kept] * STEP_X, ROW[kept] * STEP_Y
    if name == "a.h5":
        changes = {"Data/X Position": x, "Data/Y Position": y, "Header/Grid Type": "HexGrid"}
        vendors.edax_h5(lab.folder / name, patterns[kept], changes)
    elif name == "a.up1":
        vendors.edax_up(lab.folder / name, patterns[kept], extra=not trimmed, hexagonal=1)
    else:
        names = [f"40X_x{a * 100:.0f}y{b * 17.3:.0f}.bmp" for a, b in zip(x, y, strict=True)]
        vendors.images(lab.folder / name, patterns[kept], names)
    result = identify(lab, patterns, name, scan__step_um=[STEP_Y, STEP_X])
    assert result["number"] == kept
    assert (result["x"], result["y"]) == (pytest.approx(x), pytest.approx(y))
    (lab.folder / "run.toml").write_text(result.attributes["config"])
    assert np.array_equal(lab.index()["x"], result["x"])
    assert lab.index(scan__step_um=2)["y"] == pytest.approx(ROW[kept] * np.sqrt(3))


def test_an_h5oina_line_in_any_direction_and_an_irregular_area(lab, patterns):
    line = {"Header/X Cells": 12, "Header/Y Cells": 1, "Header/Y Step": 0}
    line |= {"Data/X": np.arange(12) * 0.2, "Data/Y": np.arange(12) * 0.15}
    vendors.h5oina(lab.folder / "a.h5oina", patterns, line)
    assert identify(lab, patterns, "a.h5oina")["x"] == pytest.approx(np.arange(12) * STEP_X)
    inside = np.where(COLUMN > ROW, np.nan, 1)
    area = {"Data/X": inside * COLUMN * STEP_X, "Data/Pattern Center X": inside * (0.4 + ROW / 100)}
    vendors.h5oina(lab.folder / "a.h5oina", patterns, area)
    facts = inspect(lab, "a.h5oina")
    assert (facts["points"], facts["map_shape"], facts["pc_varies"]) == (6, [3, 4], True)
    assert facts["pc"][0] == pytest.approx(0.4 + 0.08 / 6)


def test_processed_patterns_never_lose_a_background_again(lab, patterns):
    background = np.random.default_rng(1).integers(0, 999, SHAPE, "i2")
    both = {
        "Data/Processed Patterns": patterns[::-1],
        "Header/Unprocessed Static Background": background,
    }
    both["Header/Processed Static Background"] = background
    vendors.h5oina(lab.folder / "a.h5oina", patterns + background, both)
    static = [{"stage": "static_background"}]
    assert identify(lab, patterns, "a.h5oina", preprocess=static)["number"] == list(range(12))
    processed = {"scan__file": "a.h5oina", "scan__patterns": "processed"}
    result = lab.index(**processed)
    assert "static_background" not in result.attributes["config"]
    assert apart_deg(result.orientations, lab.truth[::-1]).max() < 3
    Image.fromarray(patterns[0]).save(lab.folder / "b.png")
    message = lab.refusal(**processed, scan__background="b.png", output__file="new.h5")
    assert "removed the background from these patterns already" in message
    both["Data/Processed Patterns"] = patterns + background
    both["Header/Static Background Correction"] = False
    vendors.h5oina(lab.folder / "a.h5oina", patterns, both)
    assert "static_background" in lab.index(**processed).attributes["config"]


def test_a_stored_background_is_removed_only_from_patterns_that_show_it(lab, patterns):
    background = np.outer(np.hanning(SHAPE[0]), np.hanning(SHAPE[1])) * 900 + 500
    lab.write_scan(patterns, (3, 4), static_background=background)
    result = lab.index()
    assert apart_deg(result.orientations, lab.truth).max() < 3
    assert "static_background" not in result.attributes["identity"]
    assert "removed already" in result.run.stderr
    lab.write_scan(patterns + background, (3, 4), static_background=background)
    assert "static_background" in lab.index().attributes["identity"]
    lab.edit("scan.h5", {f"{HEADER}/static_background": background * 256})
    assert "scaled by 0.004" in lab.index().run.stderr


def test_the_background_as_an_image_or_the_mean(lab, patterns):
    static = [{"stage": "static_background"}]
    background = np.random.default_rng(1).uniform(0, 999, SHAPE).astype("f4")
    raw = patterns + background
    lab.write_scan(raw[:, ::-1], (3, 4))
    Image.fromarray(background[::-1]).save(lab.folder / "b.tif")
    settings = {"preprocess": static, "scan__flip": "vertical"}
    for name, left in [("b.tif", patterns), ("Mean", raw - raw.mean(0))]:
        result = identify(lab, left, "scan.h5", scan__background=name, **settings)
        assert result["number"] == list(range(12))
    assert "only 12 patterns" in result.run.stderr
    assert "not used" in identify(lab, raw[:, ::-1], "scan.h5", scan__background="mean").run.stderr


@pytest.mark.parametrize(
    ("name", "mode"), [("m.png", "1"), ("m.png", "RGBA"), ("m.bmp", "1"), ("m.tif", "1")]
)
def test_a_mask_image_picks_the_pixels(lab, patterns, name, mode):
    used = np.random.default_rng(1).random(SHAPE) < 0.4
    Image.fromarray(used).convert(mode).save(lab.folder / name)
    lab.write_scan(np.where(used, patterns, patterns[::-1]), (3, 4))
    assert identify(lab, patterns, "scan.h5", detector__mask=name)["number"] == list(range(12))


@pytest.mark.parametrize("key", ["detector__mask", "scan__background"])
def test_an_image_must_fit_and_is_never_the_output(lab, key):
    Image.new("L", SHAPE, 9).save(lab.folder / "m.png")
    message = lab.refusal(**{key: "m.png"})
    assert all(word in message for word in ["33 x 26", "26 x 33", key.replace("__", ".")])
    Image.new("L", SHAPE[::-1], 9).save(lab.folder / "m.png")
    settings = {key: "m.png", "output__file": "m.png"}
    assert "input" in lab.refusal("index", "run.toml", "--overwrite", **settings)


@pytest.mark.parametrize(
    ("name", "mode", "options"),
    [
        ("a.png", "L", {}),
        ("a.png", "I;16", {}),
        ("a.png", "P", {}),
        ("a.png", "RGB", {}),
        ("a.bmp", "L", {}),
        ("a.bmp", "RGB", {}),
        ("a.bmp", "RGBA", {}),
        ("a.tif", "L", {"compression": "tiff_lzw"}),
        ("a.tif", "I;16B", {}),
        ("a.tif", "I", {"compression": "tiff_adobe_deflate"}),
        ("a.tif", "F", {}),
        ("a.tif", "RGB", {}),
        ("a.jpg", "L", {"quality": 100}),
        ("a.jpg", "RGB", {"quality": 100, "progressive": True}),
    ],
)
def test_one_image_of_each_kind(lab, patterns, name, mode, options):
    Image.fromarray(patterns[5]).convert(mode).save(lab.folder / name, **options)
    (lab.folder / name).rename(lab.folder / "image")
    assert identify(lab, patterns, "image")["number"] == [5]


def test_a_folder_as_people_keep_it(lab, patterns):
    names = [
        f"{'pP'[number % 2]} {number + 3}.{['png', 'TIF'][number % 2]}" for number in range(12)
    ]
    vendors.images(lab.folder / "f", patterns, names)
    Image.new("L", (5, 5)).save(lab.folder / "f/background.png")
    (lab.folder / "f/._p 3.png").write_text("a resource fork")
    (lab.folder / "f/notes.txt").write_text("notes")
    first = identify(lab, patterns, "f")
    assert first["number"] == list(range(12))
    assert "background.png" in first.run.stderr
    settings = {"scan__file": "f", "detector": EDAX, "output__file": "f/p 5.png"}
    assert "input" in lab.refusal("index", "run.toml", "--overwrite", **settings)

    (lab.folder / "f/p 5.png").unlink()
    (lab.folder / "f" / names[-1]).write_bytes(b"II*\0")
    second = identify(lab, patterns, "f")
    assert second["number"] == [0, 1, *range(3, 11)]
    assert "P 6.TIF follows P 4.TIF" in second.run.stderr
    assert "P 14.TIF is cut off" in second.run.stderr
    assert first.attributes["fingerprint.scan.file"] != second.attributes["fingerprint.scan.file"]
    Image.new("L", (5, 5)).save(lab.folder / "f/p 5.png")
    assert "p 5.png: it has 5 x 5" in lab.refusal(
        scan__file="f", output__file="new.h5", detector=EDAX
    )


@pytest.mark.parametrize("form", ["s_x{x}y{y}.png", "Y={y}, X={x}.png"])
def test_images_are_placed_by_their_names(lab, patterns, form):
    kept = [0, 1, 2, 3, 4, 6, 7, 8, 9, 11]
    names = [form.format(x=COLUMN[point] * 7.5 - 7.5, y=ROW[point] * 50) for point in kept]
    vendors.images(lab.folder / "f", patterns[kept], names)
    assert identify(lab, patterns, "f")["number"] == [0, 1, 2, 3, 4, -1, 6, 7, 8, 9, -1, 11]


@pytest.mark.parametrize("first", [0, 1])
def test_dashes_in_names_are_separators(lab, patterns, first):
    names = [f"p_x-{x + first}_y-{y + first}.png" for x, y in zip(COLUMN, ROW, strict=True)]
    vendors.images(lab.folder / "f", patterns, names)
    result = identify(lab, patterns, "f")
    assert result["number"] == list(range(12))
    assert ("minus signs" in result.run.stderr) == (first == 1)


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text.upper(),
        lambda text: text.replace("\t", "  ").replace("\n", "\n\n"),
        lambda text: text.replace(".", ",").replace("\n", "\r"),
        lambda text: text.replace("3x4", "4 x 3").strip(),
        lambda text: '"' + text.replace("\t", '";"').replace("\n", '"\n"') + '"',
    ],
)
def test_nordif_settings_as_people_save_them(lab, patterns, change):
    vendors.nordif(lab.folder / "Pattern.dat", patterns)
    expected = inspect(lab, "Pattern.dat")
    assert (expected["step_um"], expected["kv"]) == ([STEP_X, STEP_X], vendors.KV)
    (lab.folder / "Setting.txt").unlink()
    assert "Setting.txt" in lab.refusal("inspect", "Pattern.dat")
    (lab.folder / "SETTING.TXT").write_bytes(change(vendors.NORDIF_SETTINGS).encode())
    assert inspect(lab, ".") == expected


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.up2", vendors.edax_up),
        ("a.ebsp", partial(vendors.ebsp, order=range(12))),
        ("Pattern.dat", vendors.nordif),
        ("a.pat", vendors.thermo_pat),
        ("a.npy", vendors.npy),
    ],
)
def test_a_file_cut_short_gives_what_is_there_and_says_so(lab, patterns, name, write):
    write(lab.folder / name, patterns)
    whole = (lab.folder / name).read_bytes()
    for length in [*range(0, 140, 7), 800]:
        (lab.folder / name).write_bytes(whole[:length])
        assert name in lab.refusal("inspect", name)
    (lab.folder / name).write_bytes(whole[: len(whole) * 15 // 24])
    result = identify(lab, patterns, name)
    assert result["number"] == list(range(7)) + [-1] * 5
    assert "cut off" in result.run.stderr


@pytest.mark.parametrize("name", ["a.png", "a.bmp", "a.tif", "a.jpg"])
def test_an_image_cut_short_is_refused(lab, patterns, name):
    Image.fromarray(patterns[0]).save(lab.folder / name)
    whole = (lab.folder / name).read_bytes()
    for length in [*range(0, 60, 9), *range(60, len(whole) - 30, 97)]:
        (lab.folder / name).write_bytes(whole[:length])
        assert name in lab.refusal("inspect", name)


def ebsp_header(*words):
    return struct.pack("<2q4i", -2, 16, *words)


@pytest.mark.parametrize(
    ("name", "start", "word"),
    [
        ("a.up1", struct.pack("<4i", 1, 2**30, 2**30, 16), "8192"),
        ("a.up1", struct.pack("<4i", 1, 4, 4, -16), "header"),
        ("a.ebsp", ebsp_header(0, 9000, 9000, 81000000), "8192"),
        ("a.ebsp", ebsp_header(1, 4, 4, 16), "compressed"),
        ("a.ebsp", ebsp_header(0, 4, 4, 17), "17 bytes"),
        ("a.ebsp", struct.pack("<q", -7), "versions 0 to 6"),
        ("a.ebsp", struct.pack("<2q", -2, 3), "table"),
        ("a.pat", struct.pack("<5I", 1, 4, 3, 2**31, 4), "8192"),
        ("a.pat", b"GIMP pattern", "Thermo Fisher"),
        ("a.npy", b"\x93NUMPY\x02\0" + struct.pack("<I", 2**31), "header"),
        ("a.bmp", b"BM" + struct.pack("<8x4i2H", 54, 40, 2**30, -(2**31), 1, 8), "limit"),
    ],
)
def test_an_impossible_header_is_refused(lab, name, start, word):
    (lab.folder / name).write_bytes(start + bytes(500))
    assert word in lab.refusal("inspect", name)


@pytest.mark.parametrize(
    ("write", "dataset", "fix"),
    [
        (vendors.edax_h5, "Data/Pattern", ".up2"),
        (vendors.h5oina, "Data/Unprocessed Patterns", "AZtec"),
        (vendors.bruker, "Data/RawPatterns", ".bcf"),
    ],
)
def test_a_file_without_patterns_says_how_to_get_them(lab, patterns, write, dataset, fix):
    write(lab.folder / "a.h5", patterns, {dataset: None})
    message = lab.refusal(scan__file="a.h5")
    assert "no patterns" in message
    assert fix in message


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("a.edaxh5", ["APEX", ".up2"]),
        ("a.OSC", ["OIM", ".ang"]),
        ("a.crc", ["Oxford", ".ctf"]),
        ("a.bcf", ["Bruker", "HDF5"]),
        ("a.sdf5", ["MapSweeper", "CIF"]),
    ],
)
def test_a_format_that_is_not_read_is_named_with_what_to_export(lab, name, words):
    if name.endswith("5"):
        vendors.write_tree(lab.folder / name, {"Project/spectra": np.zeros((3, 4, 100))})
    else:
        (lab.folder / name).write_bytes(bytes(range(256)))
    for message in [lab.refusal(scan__file=name), lab.refusal("inspect", name)]:
        assert all(word in message for word in words)


def test_pat_records_in_any_order_with_holes_and_a_background(lab, patterns):
    background = np.random.default_rng(1).integers(0, 999, SHAPE)
    order = [6, 2, 5, 0, 4, 1]
    vendors.thermo_pat(lab.folder / "a.pat", patterns + background, order, background)
    result = identify(lab, patterns, "a.pat", preprocess=[{"stage": "static_background"}])
    assert result["number"] == [point if point in order else -1 for point in range(12)]
    vendors.thermo_pat(lab.folder / "a.pat", patterns, order, is_scan=False)
    assert identify(lab, patterns, "a.pat")["number"] == order
    vendors.thermo_pat(lab.folder / "a.pat", patterns, [3, 4, 3])
    assert "repeat" in lab.refusal("inspect", "a.pat")


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("shape", [(3, 4), (12,), ()])
def test_npy_arrays_of_each_rank_and_order(lab, patterns, shape, order):
    stored = patterns.reshape(*shape, *SHAPE) if shape else patterns[0]
    np.save(lab.folder / "a.npy", np.asarray(stored, "u2", order=order))
    assert np.array_equal(pixels_in(lab, "a.npy").reshape(stored.shape), stored)
    assert inspect(lab, "a.npy")["map_shape"] == {2: [3, 4], 1: None, 0: [1, 1]}[len(shape)]
    if len(shape) == 2:
        assert identify(lab, patterns, "a.npy", scan__region=[1, 1, 2, 2])["number"] == [
            5,
            6,
            9,
            10,
        ]


@pytest.mark.parametrize(
    "dtype", ["?", "i1", "<i2", ">u2", ">i4", "<u4", "<i8", ">u8", "<f2", ">f2", ">f4", "<f8"]
)
def test_npy_numbers_of_each_type(lab, dtype):
    values = np.random.default_rng(1).normal(size=(2, 5, 7)) * 30
    if "f" in dtype:
        values *= np.logspace(-8, 2, 7)
    stored = (values > 0 if dtype == "?" else abs(values) if "u" in dtype else values).astype(dtype)
    with (lab.folder / "a.npy").open("wb") as file:
        np.lib.format.write_array(file, stored, version=(1 + len(dtype) % 3, 0))
    assert np.array_equal(pixels_in(lab, "a.npy"), stored.astype("f4"))


@pytest.mark.parametrize(
    ("array", "word"),
    [
        (np.zeros((3, 4, 4), "c8"), "astype"),
        (np.zeros((3, 4, 4), [("a", "u1")]), "astype"),
        (np.zeros((3, 4, 4), object), "astype"),
        (np.zeros(9), "(N, H, W)"),
        (np.zeros((0, 4, 4)), "from 1 to"),
    ],
)
def test_an_npy_array_that_is_no_scan_is_refused(lab, array, word):
    np.save(lab.folder / "a.npy", array)
    assert word in lab.refusal("inspect", "a.npy")


def test_a_map_far_larger_than_its_patterns_is_refused(lab):
    lab.edit("scan.h5", {f"{HEADER}/n_rows": 60000, f"{HEADER}/n_columns": 60000})
    assert "only 12 patterns" in lab.refusal()


def test_the_old_kikuchipy_pattern_centre_is_not_trusted(lab):
    old = {f"{HEADER}/pc{axis}": None for axis in "xyz"} | {f"{HEADER}/grid_type": "square"}
    lab.edit("scan.h5", old | {f"{HEADER}/{axis}pc": 0.4 for axis in "xyz"})
    assert "detector.pc" in lab.refusal(detector__fit_pc=False)
    assert apart_deg(lab.index(detector__pc=PC).orientations, lab.truth).max() < 3


@pytest.mark.parametrize(
    "name",
    [
        "edax/patterns.h5",
        "edax/edax_binary.up1",
        "oxford/patterns.ebsp",
        "nordif",
        "bruker/patterns.h5",
    ],
)
def test_the_real_nickel_patterns_in_each_layout(lab, data, name):
    with h5py.File(data / "scans/nickel.h5") as file:
        nickel = file["Scan 1/EBSD/Data/patterns"][()]
    assert (unit_rows(nickel) @ unit_rows(nickel).T)[~np.eye(9, dtype=bool)].max() < 0.9999
    lab.truth = lab.truth[:9]
    assert identify(lab, nickel, str(data / "formats" / name))["number"] == list(range(9))


@pytest.mark.parametrize(
    ("name", "points", "pattern_shape", "map_shape"),
    [
        ("edax/edax_binary.up2", 10, [60, 60], None),
        ("bruker/patterns_roi.h5", 6, [60, 60], [3, 2]),
        ("oxford/patterns.h5oina", 9, [60, 60], [3, 3]),
        ("emsoft/EBSD_TEST_Ni.h5", 1, [480, 640], None),
        ("images", 6, [480, 480], [2, 3]),
    ],
)
def test_other_programs_samples(lab, data, name, points, pattern_shape, map_shape):
    facts = inspect(lab, data / "formats" / name)
    assert [facts["points"], facts["pattern_shape"], facts["map_shape"]] == [
        points,
        pattern_shape,
        map_shape,
    ]


@pytest.mark.parametrize(
    ("name", "kind", "space_group"),
    [
        ("crystals/Mg.cif", "crystal", 194),
        ("crystals/Ni.xtal", "crystal", 225),
        ("sht/Ni*", "master", 225),
    ],
)
def test_inspect_knows_crystals_and_harmonics(lab, data, name, kind, space_group):
    facts = inspect(lab, next(data.glob(name)))
    assert (facts["kind"], facts["space_group"]) == (kind, space_group)


def test_inspect_knows_the_other_files(lab):
    lab.index(scan__region=[1, 0, 2, 3])
    facts = inspect(lab, "result.h5")
    assert (facts["kind"], facts["points"], facts["region"]) == ("result", 6, [1, 0, 2, 3])
    assert facts["phases"] == [{"name": "master", "point_group": "m-3m", "points": 6}]
    facts = inspect(lab, "master.h5")
    assert (facts["kind"], facts["space_group"], facts["lengths_angstrom"]) == (
        "master",
        225,
        [4] * 3,
    )
    lab.write_dictionary(lab.patterns, lab.truth)
    facts = inspect(lab, "stored.h5")
    assert (facts["kind"], facts["points"], facts["map_shape"]) == ("dictionary", 12, None)
    (lab.folder / "list").write_text("EU\r\n2\r\n1 2 3\r\n4,5,6\r\n", "utf-8-sig")
    assert inspect(lab, "list")["orientations"] == 2
    (lab.folder / "a.nml").write_text("&DIdata\n nnk = 5, ROI = 1 2 3 4\n/\n")
    assert inspect(lab, "a.nml")["entries"] == {"nnk": ["5"], "roi": ["1", "2", "3", "4"]}


@pytest.mark.parametrize(
    ("name", "shape"), [("edax/EdaxAngOnly.h5", [151, 186]), ("oxford/Alumin.h5oina", [200, 200])]
)
def test_a_vendors_file_without_patterns_is_a_map(lab, data, name, shape):
    facts = inspect(lab, data / "formats" / name)
    assert (facts["kind"], facts["map_shape"]) == ("map", shape)
    assert "no patterns" in lab.refusal(scan__file=str(data / "formats" / name))

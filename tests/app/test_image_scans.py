"""Scans that are images: their depth, their names, TIFF's pages and AZtec's tag."""

import struct
import tomllib
import zlib

import numpy as np
import pytest
import tifffile
import vendors
from lab import PC, SHAPE
from model import apart_deg, from_bunge
from PIL import Image
from scans import GEOMETRY, bytes_of, identify, inspect, pixels_in
from scipy.spatial.transform import Rotation
from vendors import COLUMN, ROW

IN_ORDER = list(range(12))


@pytest.fixture
def patterns(lab):
    return bytes_of(lab)


def levels(*shape, below=65536, dtype="u2"):
    return np.random.default_rng(1).integers(1, below, shape).astype(dtype)


@pytest.mark.parametrize(
    "layout",
    [{}, {"rowsperstrip": 5, "compression": "zlib"}, {"tile": (16, 16)}, {"byteorder": ">"}],
    ids=str,
)
@pytest.mark.parametrize("planes", ["contig", "separate"])
@pytest.mark.parametrize(
    ("photometric", "channels"),
    [("miniswhite", 1), ("minisblack", 2), ("miniswhite", 2), ("rgb", 3), ("rgb", 4)],
)
def test_a_tiff_of_16_bits_keeps_them_in_every_layout(lab, photometric, channels, planes, layout):
    stored = levels(channels, *SHAPE)
    expected = stored[:3].mean(0) if photometric == "rgb" else stored[0]
    if photometric == "miniswhite":
        expected = 65535 - expected
    options = {"photometric": photometric, **layout}
    if channels % 2 == 0:
        stored[-1, 3, 4] = expected[3, 4] = 0
        options["extrasamples"] = ["unassalpha"]
    if channels > 1:
        options["planarconfig"] = planes
    data = stored if planes == "separate" else np.moveaxis(stored, 0, -1)
    tifffile.imwrite(lab.folder / "a.tif", data.squeeze(), **options)
    assert pixels_in(lab, "a.tif") == pytest.approx(expected, rel=1e-6)


def test_deep_tiffs_of_other_colours_and_numbers(lab):
    def read(stored, **options):
        tifffile.imwrite(lab.folder / "a.tif", stored, **options)
        return pixels_in(lab, "a.tif")

    for dtype, size in [("u1", 256), ("u2", 65536)]:
        palette, indices = levels(3, size, below=1000), levels(*SHAPE, below=size, dtype=dtype)
        expected = palette.mean(0)[indices]
        assert read(indices, photometric="palette", colormap=palette) == pytest.approx(expected)
    inks = levels(*SHAPE, 4)
    light = 1 - inks / 65535
    expected = 65535 * light[..., :3].mean(-1) * light[..., 3]
    assert read(inks, photometric="separated") == pytest.approx(expected, rel=1e-6)
    dim = levels(*SHAPE, below=200, dtype="u4")
    assert np.array_equal(read(2**32 - 1 - dim, photometric="miniswhite"), dim)
    floats = (levels(*SHAPE, 3) / 65536).astype("f4")
    assert read(floats, photometric="rgb") == pytest.approx(floats.mean(-1), rel=1e-6)
    assert read(floats[..., 0], photometric="miniswhite") == pytest.approx(1 - floats[..., 0])
    for dtype in ["f2", "i8", "u8"]:
        stored = levels(*SHAPE, below=2000, dtype=dtype)
        assert np.array_equal(read(stored), stored)


@pytest.mark.parametrize("white_is_zero", [False, True])
@pytest.mark.parametrize("bits", [6, 10, 12, 14])
def test_a_tiff_whose_samples_are_packed(lab, bits, white_is_zero):
    stored = levels(*SHAPE, below=2**bits)
    digits = (stored[..., None] >> np.arange(bits)[::-1]) & 1
    data = np.packbits(digits.reshape(SHAPE[0], -1).astype("u1"), axis=1).tobytes()
    tags = {256: SHAPE[1], 257: SHAPE[0], 258: bits, 262: 1 - white_is_zero, 273: 8, 279: len(data)}
    entries = b"".join(struct.pack("<2H2I", tag, 4, 1, value) for tag, value in tags.items())
    start, count = struct.pack("<I", 8 + len(data)), struct.pack("<H", len(tags))
    (lab.folder / "a.tif").write_bytes(b"II*\0" + start + data + count + entries + bytes(4))
    expected = 2**bits - 1 - stored if white_is_zero else stored
    assert np.array_equal(pixels_in(lab, "a.tif"), expected)


@pytest.mark.parametrize(("colour_type", "channels"), [(0, 1), (4, 2), (2, 3), (6, 4)])
def test_a_png_of_16_bits_keeps_them(lab, colour_type, channels):
    def chunk(name, data):
        return (
            struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))
        )

    stored = levels(*SHAPE, channels, dtype=">u2")
    header = struct.pack(">2I5B", SHAPE[1], SHAPE[0], 16, colour_type, 0, 0, 0)
    rows = zlib.compress(b"".join(b"\0" + row.tobytes() for row in stored))
    chunks = chunk(b"IHDR", header) + chunk(b"IDAT", rows) + chunk(b"IEND", b"")
    (lab.folder / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + chunks)
    expected = stored[..., : 1 if channels < 3 else 3].mean(-1)
    assert pixels_in(lab, "a.png") == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize(
    "options", [{}, {"bigtiff": True, "compression": "zlib"}, {"imagej": True, "byteorder": ">"}]
)
def test_the_pages_of_a_tiff_are_a_scan(lab, patterns, options):
    tifffile.imwrite(lab.folder / "a.tif", patterns.astype("u2"), **options)
    assert identify(lab, patterns, "a.tif")["number"] == IN_ORDER
    part = identify(lab, patterns, "a.tif", scan__map_shape=[3, 4], scan__region=[1, 1, 2, 2])
    assert part["number"] == [5, 6, 9, 10]
    assert "12 pages" in lab.refusal(detector__mask="a.tif", output__file="new.h5")


def test_previews_are_no_pages_and_other_sizes_are_refused(lab, patterns):
    def write(*pages):
        with tifffile.TiffWriter(lab.folder / "a.tif") as file:
            for page, preview in pages:
                file.write(page, subfiletype=preview, metadata=None)

    small = patterns[0, :9, :9]
    write((small, 1), (patterns[3], 0), (small, 1), (patterns[1], 0), (small, 0))
    assert identify(lab, patterns, "a.tif")["number"] == [3, 1]
    write((patterns[3], 0), (small, 0), (patterns[1], 0))
    assert "page 2 has 9 x 9" in lab.refusal("inspect", "a.tif")
    tifffile.imwrite(lab.folder / "a.tif", patterns, imagej=True, truncate=True)
    assert "BigTIFF" in lab.refusal("inspect", "a.tif")


def test_a_stack_cut_short_gives_its_whole_pages(lab, patterns):
    first, *others = map(Image.fromarray, patterns)
    first.save(lab.folder / "a.tif", save_all=True, append_images=others)
    with tifffile.TiffFile(lab.folder / "a.tif") as file:
        ends = [file.pages[7].offset + 9, file.pages[7].dataoffsets[0] + 99]
    whole = (lab.folder / "a.tif").read_bytes()
    for end in ends:
        (lab.folder / "a.tif").write_bytes(whole[:end])
        result = identify(lab, patterns, "a.tif")
        assert result["number"] == list(range(7))
        assert "cut off" in result.run.stderr


def write_named(lab, patterns, form, kept=IN_ORDER, first=0, step=1, ending=".png"):
    rows, columns = ROW * step + first, COLUMN * step + first
    names = [form.format(r=rows[point], c=columns[point]) + ending for point in kept]
    vendors.images(lab.folder / "f", patterns[kept], names)


@pytest.mark.parametrize(
    ("form", "first", "step"),
    [
        ("{c}_{r}", 0, 1),
        ("{r}_{c}", 0, 1),
        ("p-{c}-{r}", 1, 1),
        ("40X map2 ({c:03}, {r:03})", 8, 1),
        ("{c}.{r}", 9, 1),
        ("{c}_{r}", -20, 15),
        ("p_{c}_{r}", 0, 0.25),
    ],
)
def test_the_shape_decides_which_bare_number_is_the_row(lab, patterns, form, first, step):
    write_named(lab, patterns, form, first=first, step=step)
    result = identify(lab, patterns, "f", scan__map_shape=[3, 4])
    assert result["number"] == IN_ORDER
    stored = tomllib.loads(result.attributes["config"])["scan"]
    assert stored.get("name_order") == (None if form == "{r}_{c}" else "column_row")


@pytest.mark.parametrize("form", ["{c}_{r}", "{r}_{c}"])
@pytest.mark.parametrize("kept", [[0, 1, 2, 3, 4, 6, 8, 9, 11], [0, 1, 2, 3, 4, 5]])
def test_missing_images_leave_holes_among_bare_numbers(lab, patterns, form, kept):
    write_named(lab, patterns, form, kept)
    result = identify(lab, patterns, "f", scan__map_shape=[3, 4])
    assert result["number"] == [point if point in kept else -1 for point in range(12)]


def test_the_order_is_asked_for_where_the_shape_cannot_decide(lab, patterns):
    square = [point for point in range(12) if COLUMN[point] < 3]
    write_named(lab, patterns, "{c}_{r}", square)
    for shape in [{}, {"map_shape": [3, 3]}, {"map_shape": [3, 4]}]:
        assert "scan.name_order" in lab.refusal(scan={"file": "f", **shape}, detector=GEOMETRY)
    assert "3 x 3" in lab.refusal(scan={"file": "f", "map_shape": [2, 5]}, detector=GEOMETRY)
    assert "name_order" in lab.run("init", "f").stderr
    assert "leave it out" in lab.refusal(scan__name_order="row_column")

    def numbers(order, **settings):
        return identify(lab, patterns, "f", scan__name_order=order, **settings)["number"]

    assert numbers("column_row") == square
    assert numbers("row_column") == numbers("sequence") == [0, 4, 8, 1, 5, 9, 2, 6, 10]
    wider = numbers("column_row", scan__map_shape=[3, 4])
    assert wider == [point if point in square else -1 for point in range(12)]


def test_the_map_of_the_metadata_decides_too(lab, patterns):
    write_named(lab, patterns, "{c}_{r}")
    lab.index(output__exports=["f.ang"])
    assert identify(lab, patterns, "f", scan__metadata="f.ang")["number"] == IN_ORDER
    assert "name_order" not in lab.run("init", "f").stdout


@pytest.mark.parametrize("form", ["c{c}r{r}", "Row_{r}_Col_{c}", "map column {c} row {r}"])
def test_names_may_say_which_number_is_the_row(lab, patterns, form):
    write_named(lab, patterns, form)
    assert inspect(lab, "f")["map_shape"] == [3, 4]
    assert identify(lab, patterns, "f")["number"] == IN_ORDER


def test_a_running_number_beside_another_is_no_place(lab, patterns):
    vendors.images(lab.folder / "f", patterns, [f"p{n}_{n * 7 % 5}.png" for n in range(12)])
    assert identify(lab, patterns, "f", scan__map_shape=[3, 4])["number"] == IN_ORDER


def write_aztec(path, pattern, **tag):
    Image.fromarray(pattern).save(path, tiffinfo={51122: vendors.aztec_tag(**tag)})


def test_aztecs_tag_gives_the_whole_geometry(lab):
    euler = (1.8438, 104.6036, 2.5)
    # The Bunge rotation takes the detector's axes to the microscope's, about whose x it is tilted.
    mount = Rotation.from_euler("ZXZ", euler, degrees=True)
    upright = Rotation.from_euler("X", -90, degrees=True) * mount
    tilt, azimuthal, twist = upright.as_euler("XYZ", degrees=True) * [1, -1, -1]
    pattern = lab.simulate(lab.truth[:1], tilt=tilt, azimuthal=azimuthal, twist=twist)[0]
    write_aztec(lab.folder / "a.tiff", pattern.astype("f4"), euler=euler)
    facts = inspect(lab, "a.tiff")
    assert [*facts["pc"], facts["sample_tilt"], facts["kv"]] == pytest.approx([*PC, 70, vendors.KV])
    assert abs(facts["tilt"] - tilt) < 1e-6
    assert [facts["azimuthal"], facts["twist"]] == pytest.approx([azimuthal, twist])
    result = lab.index(scan__file="a.tiff", refine__mode="orientation", preprocess=[])
    assert apart_deg(result.orientations, lab.truth[:1]).max() < 0.3


def test_each_image_of_aztecs_folder_has_its_own_pc(lab):
    (lab.folder / "f").mkdir()
    aspect = SHAPE[0] / SHAPE[1]
    for point in range(12):
        x, y, z = PC[0] + 0.02 * COLUMN[point], PC[1] + 0.02 * ROW[point], PC[2]
        pattern = lab.crystal.patterns(lab.truth[[point]], SHAPE, (x, y, z), tilt=vendors.TILT)[0]
        path = lab.folder / f"f/{COLUMN[point]}_{ROW[point]}.tiff"
        write_aztec(path, pattern.astype("f4"), pc=(x, (1 - y) * aspect, z * aspect))
    assert inspect(lab, "f")["pc_varies"]
    result = lab.index(scan={"file": "f", "map_shape": [3, 4]}, refine__mode="orientation")
    assert apart_deg(result.orientations, lab.truth).max() < 0.5


def test_aztecs_tag_when_it_is_unusual(lab, patterns):
    (lab.folder / "f").mkdir()
    write_aztec(lab.folder / "f/p1.tif", patterns[0], axis="Y")
    write_aztec(lab.folder / "f/p2.tif", patterns[1], euler=(0, 99, 0))
    warnings = lab.run("inspect", "f").stderr
    assert "tilt axis" in warnings
    assert "pattern 2 was recorded at different angles" in warnings
    write_aztec(lab.folder / "a.tif", patterns[0], pc=(0, 0, 0), euler=("", "NaN", 0))
    facts = inspect(lab, "a.tif")
    assert (facts["pc"], facts["tilt"], facts["sample_tilt"]) == (None, None, 70)
    Image.fromarray(patterns[0]).save(
        lab.folder / "a.tif", tiffinfo={51122: vendors.aztec_tag()[:-30]}
    )
    assert "tag is damaged" in lab.run("inspect", "a.tif").stderr


def test_a_real_tiff_of_aztecs_calibrates_to_aztecs_orientation(lab, data):
    """The reference is the mean of AZtec's map of the same wafer, silicon.ctf."""
    rows = np.loadtxt(data / "formats/oxford/silicon.ctf", skiprows=16)
    theirs = from_bunge(np.radians(rows[rows[:, 0] == 2, 5:8] + [90, 0, 0]))
    theirs = theirs[apart_deg(theirs, theirs[[0] * len(theirs)]) < 2]
    (lab.folder / "run.toml").write_text(
        f'[scan]\nfile = "{data}/formats/oxford/silicon.tiff"\n[[phase]]\ncrystal = "silicon"\n'
        '[compute]\nbackend = "cpu"\n[output]\nfile = "result.h5"\n'
    )
    lab.run("calibrate", "run.toml", "-o", "fitted.toml")
    (lab.folder / "fitted.toml").replace(lab.folder / "run.toml")
    ours = lab.index().orientations
    assert np.median(apart_deg(theirs, ours[[0] * len(theirs)])) < 1.2

"""Masters simulated from crystal structures, and read from .sht files."""

import json
import struct

import h5py
import numpy as np
import pytest
from crystals import DIRECTIONS, NAME, cif, correlation, sample, simulate, squares
from lab import write_crystal
from model import apart_deg, unit_rows
from PIL import Image
from scipy.ndimage import gaussian_filter
from scipy.spatial.transform import Rotation
from scipy.special import sph_harm_y

CUBE = (3.524, 3.524, 3.524, 90, 90, 90)
NICKEL = ["Ni1 Ni 0 0 0"]
OLIVINE = [
    "Mg1 Mg2+ 0 0 0",
    "Mg2 Mg2+ 0.9917(2) 0.2774(1) 0.25",
    "Si Si4+ 0.4265 0.0940 0.25",
    "O1 O2- 0.7659 0.0916 0.25",
    "O2 O2- 0.2216 0.4471 0.25",
    "O3 O2- 0.2775 0.1631 0.0330",
]
OPERATOR = "_symmetry_equiv_pos_as_xyz '{}'\n"


def likeness(first, second, rotation):
    """Blurred by a texel, as two frames' grids hit different fine lines."""
    first, second = (gaussian_filter(master, (0, 1, 1)) for master in (first, second))
    return correlation(sample(first, DIRECTIONS), sample(second, DIRECTIONS @ rotation.T))


@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_a_cif_may_have_any_line_ends(lab, end):
    text = "# A comment\n" + cif(CUBE, NAME.format("F m -3 m"), NICKEL)
    (lab.folder / "x.cif").write_text(text, newline=end)
    assert json.loads(lab.run("inspect", "x.cif", "--json").stdout)["space_group"] == 225


def test_each_way_to_state_the_symmetry_gives_one_master(lab):
    expected = simulate(lab, cif(CUBE, NAME.format("F m -3 m"), NICKEL))
    for symmetry in [
        NAME.format("Fm3m"),
        "_space_group_IT_number 225\n",
        "_space_group_name_Hall '-F 4 2 3'\n",
    ]:
        assert np.allclose(simulate(lab, cif(CUBE, symmetry, NICKEL)), expected, rtol=1e-3)


@pytest.mark.parametrize("symbol", ["Q 9", f"-F 4 2 3 (0 0 {2**32})"])
def test_an_unreadable_hall_symbol_gives_way_to_the_name_with_a_warning(lab, symbol):
    symmetry = NAME.format("F m -3 m") + f"_space_group_name_Hall '{symbol}'\n"
    (lab.folder / "x.cif").write_text(cif(CUBE, symmetry, NICKEL))
    run = lab.run("inspect", "x.cif", "--json")
    assert json.loads(run.stdout)["space_group"] == 225
    assert f"'{symbol}' is not a valid Hall symbol" in run.stderr


def test_both_origins_of_silicon_give_one_master(lab):
    cell, name = (5.431, 5.431, 5.431, 90, 90, 90), NAME.format("F d -3 m")
    first = simulate(lab, cif(cell, name, ["Si1 Si 0 0 0"]))
    second = simulate(lab, cif(cell, name, ["Si1 Si 0.125 0.125 0.125"]))
    assert np.allclose(first, second, rtol=1e-3)


def test_pbnm_olivine_is_pnma_olivine_on_the_users_axes(lab):
    pbnm = simulate(lab, cif((4.7534, 10.1902, 5.9783, 90, 90, 90), NAME.format("Pbnm"), OLIVINE))
    atoms = [" ".join(np.array(line.split())[[0, 1, 3, 4, 2]]) for line in OLIVINE]
    pnma = simulate(lab, cif((10.1902, 5.9783, 4.7534, 90, 90, 90), NAME.format("Pnma"), atoms))
    assert likeness(pbnm, pnma, np.eye(3)[[1, 2, 0]]) > 0.9
    assert likeness(pbnm, pnma, np.eye(3)) < 0.1
    # Both grids have a texel exactly on each axis.
    on_axes = pbnm[0, [200, 400, 200], [400, 200, 200]]
    assert pnma[0, [200, 200, 400], [200, 400, 200]] == pytest.approx(on_axes, rel=1e-4)


def cell_of(axes):
    a, b, c = unit_rows(axes, centre=False)
    return [*np.linalg.norm(axes, axis=1), *np.degrees(np.arccos([b @ c, a @ c, a @ b]))]


def frame_of(axes):
    """Rows x, y and z of the crystal frame, for a cell whose rows are a, b and c."""
    x, z = unit_rows([axes[0], np.cross(axes[0], axes[1])], centre=False)
    return np.array([x, np.cross(z, x), z])


@pytest.mark.parametrize("case", ["C -1", "R -3 m"])
def test_a_centred_cell_is_its_primitive_cell_in_another_frame(lab, case):
    if case == "C -1":
        centred = np.array([[4.1, 0, 0], [0.4, 5.0, 0], [-0.7, 0.3, 3.1]])
        primitive = np.array([[0.5, -0.5, 0], [0.5, 0.5, 0], [0, 0, 1]]) @ centred
        first = simulate(lab, cif(cell_of(centred), NAME.format(case), NICKEL))
        second = simulate(lab, cif(cell_of(primitive), NAME.format("P -1"), NICKEL))
        rotation = frame_of(primitive)
    else:  # Rhombohedral axes are always converted to the obverse hexagonal ones.
        centred = np.array([[3, 0, 0], [-1.5, 1.5 * 3**0.5, 0], [0, 0, 5.0]])
        primitive = np.array([[2, 1, 1], [-1, 1, 1], [-1, -2, 1]]) / 3 @ centred
        first = simulate(lab, cif(cell_of(centred), NAME.format(case), NICKEL))
        second = simulate(lab, cif(cell_of(primitive), NAME.format(case), NICKEL))
        rotation = np.eye(3)
    assert likeness(first, second, rotation) > 0.95


def test_gallium_arsenide_has_no_centre_of_symmetry(lab):
    atoms = ["Ga Ga 0 0 0", "As As 0.25 0.25 0.25"]
    north, south = simulate(lab, cif((5.65,) * 3 + (90,) * 3, NAME.format("F -4 3 m"), atoms))
    assert np.allclose(north, south[::-1], rtol=1e-4)  # A rotation by 180 degrees about x.
    assert np.std(north - south[::-1, ::-1]) > 0.01 * north.std()


def test_a_crystal_is_simulated_once_and_indexes_its_own_master(lab):
    lab.run("master", "nickel", "-o", "nickel.h5", "--min-spacing=0.8", "--image", "nickel.png")
    assert Image.open(lab.folder / "nickel.png").size == (802, 401)
    common = ["run.toml", "--set=phase=[{master='nickel.h5'}]", "--set=detector.shape=[50,50]"]
    (lab.folder / "scan.h5").unlink()
    geometry = ["pc=[0.5,0.3,0.6]", "tilt=0", "sample_tilt=70"]
    options = ["--set=scan.map_shape=[2,3]", *(f"--set=detector.{line}" for line in geometry)]
    lab.run("simulate", *common, *options, "-o", "scan.h5")
    settings = dict(scan__kv=20, compute__cache="own-cache")
    stored = lab.index(phase=[dict(master="nickel.h5")], **settings)
    first, second = (
        lab.index(phase=[dict(crystal="Nickel", min_spacing=0.8)], **settings) for _ in range(2)
    )
    assert "simulating" in first.run.stderr
    assert "simulating" not in second.run.stderr
    assert first.same_as(second)
    assert apart_deg(first.orientations, stored.orientations).max() < 0.01


@pytest.mark.parametrize(
    ("text", "named"),
    [
        (cif(CUBE, NAME.format("P 1"), []), "no atoms"),
        (cif(CUBE, NAME.format("P 1"), ["Q1 Qq 0 0 0"]), "'Qq' for atom 1"),
        (cif((3, 3, 3, 150, 150, 150), NAME.format("P 1"), NICKEL), "impossible cell"),
        (cif((3, 3, 4, 90, 90, 90), NAME.format("P m -3 m"), NICKEL), "lacks the symmetry"),
        (cif(CUBE, "", NICKEL), "'P 1' if every atom is listed"),
        (cif(CUBE, OPERATOR.format(f"-z,+{'5' * 30}x,-y"), NICKEL), "write an operator as in"),
        (cif(CUBE, OPERATOR.format(f"x,y,z+1/{2**32 + 1}"), NICKEL), "write an operator as in"),
        (cif(CUBE, NAME.format("P 1"), [*NICKEL, "Fe1 Fe 0.01 0 0"]), "angstroms apart"),
        (cif((400, 400, 400, 90, 90, 90), NAME.format("P 1"), NICKEL), "fits with min_spacing"),
    ],
)
def test_a_bad_cif_is_refused_by_its_cause(lab, text, named):
    (lab.folder / "x.cif").write_text(text)
    assert named in lab.refusal("master", "x.cif", "-o", "x.h5")


@pytest.mark.parametrize(
    ("cell", "symmetry", "atoms", "said"),
    [
        (CUBE, NAME.format("C -1") + "_space_group_name_Hall '-P 1'\n", NICKEL, "or centring"),
        ((4, 5, 6, 90, "?", 90), NAME.format("P 1 2/m 1"), NICKEL, "_cell_angle_beta is not given"),
        (CUBE, NAME.format("P m -3 m"), ["HO1 ? 0 0 0"], "HO1 as Ho"),
        (
            (4, 5, 6, "?", 99, "?"),
            NAME.format("P 2/m") + "_space_group_name_Hall '-P 2y'\n",
            NICKEL,
            "",
        ),
    ],
)
def test_what_is_doubtful_in_a_cif_is_said(lab, cell, symmetry, atoms, said):
    (lab.folder / "x.cif").write_text(cif(cell, symmetry, atoms))
    heard = lab.run("inspect", "x.cif").stderr
    assert said in heard if said else "warning" not in heard


def sht_bytes(harmonics, bandwidth):
    """A triclinic crystal of one atom, with no simulation record and no packing."""
    head = b"*sht\1\1\0\0" + b"test".ljust(8, b"\0") + struct.pack("<b3x3f4x2h", 1, 20, 70, 0, 0, 0)
    head += struct.pack("<bB4bh", 1, 1, 1, 112, 1, 1, 0)
    cell = (0.4, 0.4, 0.4, 90, 90, 90)
    head += struct.pack("<B3b14f6h", 1, 1, 1, 1, 0, 0, 0, *cell, 1, 0, 0, 0, 1, 1, 0, 0, 0, 0, 0)
    head += struct.pack("<6f4xb3x", 0, 0, 0, 1, 0, 0.005, 28)
    values = np.array([harmonics[m, n] for m in range(bandwidth) for n in range(m, bandwidth)])
    body = head + struct.pack("<h2bi", bandwidth, 1, 0, 2 * len(values)) + values.tobytes()
    crc = 0xFFFFFFFF
    for byte in body:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0x1EDC6F41 if crc & 1 else 0)
    return body + struct.pack("<I", crc ^ 0xFFFFFFFF)


def test_an_sht_master_is_the_sum_of_its_harmonics(lab):
    bandwidth, rng = 9, np.random.default_rng(1)
    harmonics = rng.normal(size=(bandwidth, bandwidth, 2)) @ [1, 1j]
    harmonics[0] = harmonics[0].real

    def intensity(directions):
        x, y, z = np.moveaxis(directions, -1, 0)
        polar, azimuth = np.arccos(np.clip(z, -1, 1)), np.arctan2(y, x)
        return sum(
            (2 if m else 1) * (harmonics[m, n] * sph_harm_y(n, m, polar, azimuth)).real
            for n in range(bandwidth)
            for m in range(n + 1)
        )

    whole = sht_bytes(harmonics, bandwidth)
    (lab.folder / "x.sht").write_bytes(whole)
    options = ["--set=phase=[{master='x.sht'}]", "--set=search.cubochoric_steps=1"]
    lab.run("dictionary", "run.toml", *options, "-o", "patterns.h5")
    with h5py.File(lab.folder / "patterns.h5") as file:
        found = file["EMData/EBSD/EBSDPatterns"][()]
        orientations = Rotation.from_euler("ZXZ", file["EMData/EBSD/EulerAngles"][()]).inv()
    lab.crystal.intensity = intensity
    expected = lab.simulate(orientations)
    assert (unit_rows(found) * unit_rows(expected)).sum(1).min() > 0.999

    for content, named in [(whole[:300], "coefficients"), (whole[:-1] + b"?", "checksum")]:
        (lab.folder / "x.sht").write_bytes(content)
        assert named in lab.refusal(phase=[dict(master="x.sht")])


def test_a_structure_without_atoms_cannot_be_simulated(lab):
    with h5py.File(lab.folder / "bare.xtal", "w") as file:
        write_crystal(file, 225)
    assert "no atoms" in lab.refusal("master", "bare.xtal", "-o", "x.h5")


def test_nickel_is_like_emsofts(lab, data):
    lab.run("master", data / "masters/nickel.h5", "-o", "x.h5")
    ours, theirs = squares(lab.folder / "x.h5"), squares(data / "masters/nickel.h5")
    assert correlation(sample(ours, DIRECTIONS), sample(theirs, DIRECTIONS)) > 0.93

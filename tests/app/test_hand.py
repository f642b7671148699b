"""The hand and polarity of masters and dictionaries, for crystals without a centre of symmetry."""

import shutil

import h5py
import numpy as np
import pytest
from crystals import NAME, cif, correlation, sample, simulate
from lab import assignments
from model import Crystal, apart_deg, point_group, random_orientations
from multislice import emitted_pattern
from scipy.spatial.transform import Rotation

MASTER = "EMData/EBSDmaster"
COUNTS = "EMData/MCOpenCL/accum_e"
REVISION = "kikudex_simulation_revision"
SPHALERITE = cif(
    (5.41,) * 3 + (90,) * 3, NAME.format("F -4 3 m"), ["Zn Zn 0 0 0", "S S 1/4 1/4 1/4"]
)


def wurtzite(rise):
    return [(1 / 3, 2 / 3, rise), (2 / 3, 1 / 3, rise + 0.5)]


def screw(x, y, z):
    """The general position of P 31 2 1. The first three are all there is of a site on an axis."""
    first = [(x, y, z), (-y, x - y, z + 1 / 3), (y - x, -x, z + 2 / 3)]
    return first + [(v, u, -w) for u, v, w in first]


# The space group, a, c, the axis of the view, and the positions of each element in the cell.
HEXAGONAL = {
    "gallium nitride": ("P 63 m c", 3.189, 5.185, 0, {"Ga": wurtzite(0), "N": wurtzite(0.377)}),
    "quartz": (
        "P 31 2 1",
        4.913,
        5.405,
        1,
        {"Si": screw(0.47, 0, 1 / 3)[:3], "O": screw(0.414, 0.268, 0.2145)},
    ),
}
ATOMIC_NUMBERS = {"N": 7, "O": 8, "Si": 14, "Ga": 31}


@pytest.mark.parametrize("name", HEXAGONAL)
def test_the_hand_is_that_of_waves_that_leave_the_atoms(lab, name):
    group, a, c, axis, atoms = HEXAGONAL[name]
    sites = ["{0} {0} {1} {2} {3}".format(element, *atoms[element][0]) for element in atoms]
    master = simulate(lab, cif((a, a, c, 90, 90, 120), NAME.format(group), sites), spacing=1.0)

    # The cell with right angles holds each atom twice. Its axes are cycled to put the view along z.
    numbers = 2 * [ATOMIC_NUMBERS[element] for element in atoms for _ in atoms[element]]
    u, v, w = np.vstack(list(atoms.values())).T
    positions = np.column_stack([u - v / 2, v / 2, w])
    positions = np.roll(np.vstack([positions, positions + (0.5, 0.5, 0)]), 2 - axis, axis=1)
    box = np.roll([a, a * np.sqrt(3), c], 2 - axis)
    directions, outwards = emitted_pattern(box, numbers, positions)
    # The inverted crystal has along d the yield that this one has along -d.
    _, opposite = emitted_pattern(box, numbers, -positions)
    directions = np.roll(directions, axis - 2, axis=1)

    ours, our_opposite = sample(master, directions), sample(master, -directions)
    assert correlation(outwards, ours) > max(0.6, correlation(outwards, our_opposite))
    # The wrong hand would change the sign of this. The two models' atoms differ, so it is not 1.
    assert correlation(outwards - opposite, ours - our_opposite) > 0.4


def test_measured_tellurium_has_its_published_hand(lab, data):
    (lab.folder / "images").mkdir()
    shutil.copy(data / "patterns/tellurium.png", lab.folder / "images")
    phases = [
        dict(crystal=str(data / f"crystals/Te-{group}.cif"), min_spacing=1.2)
        for group in ["P3221", "P3121"]
    ]
    result = lab.index(
        scan=dict(file="images", kv=15, map_shape=[1, 1]),
        detector=dict(pc=[0.4752, 0.2097, 0.8293], sample_tilt=70, tilt=0),
        phase=phases,
        search={},
        refine={},
    )
    assert result["best_phase_id"][0] == 1


def as_first_version(path):
    """Version 0.1.0 set no mark, and stored at each direction the yield of the opposite one."""
    with h5py.File(path, "r+") as file:
        for group in [MASTER, "CrystalData"]:
            del file[group].attrs[REVISION]
        north, south = file[MASTER]["mLPNH"], file[MASTER]["mLPSH"]
        north[...], south[...] = south[()][..., ::-1, ::-1], north[()][..., ::-1, ::-1]


def projected(lab, master):
    settings = assignments(dict(phase=[dict(master=master)], search__cubochoric_steps=2))
    run = lab.run("dictionary", "run.toml", *settings, "-o", "patterns.h5", "--overwrite")
    with h5py.File(lab.folder / "patterns.h5") as file:
        return file["EMData/EBSD/EBSDPatterns"][()], run.stderr


def test_only_a_master_of_the_first_version_is_inverted_on_reading(lab):
    simulate(lab, SPHALERITE)
    right, said = projected(lab, "x.h5")
    assert "polarity" not in said

    as_first_version(shutil.copy(lab.folder / "x.h5", lab.folder / "old.h5"))
    corrected, said = projected(lab, "old.h5")
    assert (corrected == right).all()
    assert "version 0.1.0" in said

    energies = 6
    for sign_of_emsoft in [
        {"EMheader/EBSDmaster/Version": "5_0_3_0"},
        {COUNTS: np.ones((3, 3, energies), "i4")},
        {COUNTS: None},
    ]:
        shutil.copy(lab.folder / "old.h5", lab.folder / "other.h5")
        lab.edit("other.h5", sign_of_emsoft)
        as_stored, said = projected(lab, "other.h5")
        assert "version 0.1.0" not in said
        with h5py.File(lab.folder / "other.h5", "r+") as file:
            file[MASTER].attrs[REVISION] = 2
        assert (as_stored == projected(lab, "other.h5")[0]).all()
        assert not np.allclose(as_stored, right, rtol=0.01)


@pytest.mark.parametrize(("space_group", "level"), [(186, "warning"), (152, "note"), (194, None)])
def test_the_doubt_about_another_programs_master_is_said(lab, space_group, level):
    lab.write_master(Crystal(space_group))
    lines = projected(lab, "master.h5")[1].splitlines()
    said = [line.partition(":")[0] for line in lines if "inverted crystal" in line]
    assert said == ([level] if level else [])


def write_inverted_dictionary(lab, space_group):
    """Of the scan's own orientations and of some others, as version 0.1.0 would have written it."""
    crystal, inverted = Crystal(space_group), Crystal(space_group)
    inverted.poles = -inverted.poles
    lab.write_scan(lab.simulate(lab.truth, crystal), (3, 4))
    # In -43m, a rotation by 90 degrees about z looks like the inversion.
    quarter = Rotation.from_euler("z", 90, degrees=True)
    entries = Rotation.concatenate([lab.truth, quarter * lab.truth, random_orientations(20, 2)])
    phases = lab.write_dictionary(lab.simulate(entries, inverted), entries)
    operators = [np.column_stack([m, np.zeros(3)]) for m in point_group(space_group)]
    changes = {"SpaceGroupNumber": [space_group], "SymmetryOperators": operators}
    lab.edit("stored.h5", {f"CrystalData/{name}": value for name, value in changes.items()})
    return dict(phase=phases, search__keep=1, preprocess=[])


def test_a_polar_dictionary_of_the_first_version_gives_the_true_polarity(lab):
    settings = write_inverted_dictionary(lab, 215)
    result = lab.index(**settings)
    assert apart_deg(result.orientations, lab.truth, 215).max() < 0.1
    assert "orientations are corrected" in result.run.stderr

    # EMsoft's dictionaries have no operators, and are taken as they are.
    lab.edit("stored.h5", {"CrystalData/SymmetryOperators": None})
    assert apart_deg(lab.index(**settings).orientations, lab.truth, 215).min() > 89


def test_a_chiral_dictionary_of_the_first_version_gets_a_warning(lab):
    result = lab.index(**write_inverted_dictionary(lab, 195))
    assert "other enantiomorph" in result.attributes["warnings"]


def test_a_new_dictionary_is_taken_as_it_is(lab):
    simulate(lab, SPHALERITE)
    projected(lab, "x.h5")
    result = lab.index(phase=[dict(dictionary="patterns.h5")])
    with h5py.File(lab.folder / "patterns.h5") as file:
        assert (result["dictionary/euler"] == file["EMData/EBSD/EulerAngles"]).all()
    assert "version 0.1.0" not in result.run.stderr


def test_a_result_with_the_first_versions_hand_is_not_complete(lab):
    simulate(lab, SPHALERITE)
    as_first_version(lab.folder / "x.h5")
    for phase in [dict(master="x.h5"), dict(crystal="x.cif", min_spacing=1)]:
        settings = dict(phase=[phase], scan__kv=20, search__cubochoric_steps=5)
        lines = lab.index(**settings).attributes["identity"].splitlines(keepends=True)
        resume = ["index", "run.toml", "--resume"]
        assert "complete already" in lab.run(*resume, *assignments(settings)).stdout
        with h5py.File(lab.folder / "result.h5", "r+") as file:
            file["run"].attrs["identity"] = "".join(s for s in lines if "the hand of" not in s)
        assert "the wrong hand" in lab.refusal(*resume, **settings)

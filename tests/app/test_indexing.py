"""Orientations, scores and geometry against the independent model, and against real scans."""

import numpy as np
import pytest
from lab import PC, SHAPE
from model import Crystal, apart_deg, from_bunge, proper_rotations, random_orientations, unit_rows
from orix.quaternion.symmetry import C1
from orix.sampling import get_sample_fundamental
from scipy.spatial.transform import Rotation

# The lab's 40 steps put entries 3 degrees apart, and up to twice that across a face of the zone.
LIMIT_DEG = 2.5

# One space group for each of the 32 point groups, and for each second setting.
GROUPS = [1, 2, 4, 9, 14, 19, 33, 62, 76, 82, 88, 92, 99, 113, 119, 139, 144, 148, 151, 152]
GROUPS += [156, 157, 162, 164, 173, 174, 176, 180, 186, 187, 189, 194, 198, 205, 211, 216, 225]
# These have a mirror or a rotoinversion but no centre, so EMsoft's masters of them get a warning.
WITH_POLARITY = [9, 33, 82, 99, 113, 119, 156, 157, 174, 186, 187, 189, 216]


@pytest.mark.parametrize("space_group", GROUPS)
def test_every_point_group_is_indexed_into_its_zone(lab, space_group):
    crystal = Crystal(space_group)
    lab.write_master(crystal)
    lab.write_scan(lab.simulate(lab.truth, crystal))
    result = lab.index()
    assert apart_deg(result.orientations, lab.truth, space_group).max() < LIMIT_DEG
    smallest = apart_deg(result.orientations, Rotation.identity(12), space_group)
    assert np.degrees(result.orientations.magnitude()) == pytest.approx(smallest)
    assert len(result["phases/0/rotations"]) == len(proper_rotations(space_group))
    warnings = [line for line in result.run.stderr.splitlines() if "warning" in line]
    assert len(warnings) == (space_group in WITH_POLARITY)
    assert all("polarity may be reversed" in line for line in warnings)


def test_phases_are_told_apart(lab, backend):
    hexagonal = Crystal(194)
    lab.write_master(hexagonal, "second.h5")
    lab.patterns[::3] = lab.simulate(lab.truth[::3], hexagonal)
    lab.write_scan(lab.patterns)
    result = lab.index(phase__1__master="second.h5", compute__backend=backend)
    assert result["phase_id"].tolist() == result["best_phase_id"].tolist() == [1, 0, 0] * 4
    assert (result["dictionary/phase_id"][result["matches/index"][:, 0]] == [1, 0, 0] * 4).all()
    assert apart_deg(result.orientations[::3], lab.truth[::3], 194).max() < LIMIT_DEG
    assert backend in result.attributes["device"].lower()


@pytest.mark.parametrize("mode", ["mean", "none"])
def test_the_score_is_that_of_the_final_orientation(lab, mode):
    result = lab.index(preprocess=[], refine__mode=mode)
    expected = (unit_rows(lab.simulate(result.orientations)) * unit_rows(lab.patterns)).sum(1)
    assert result["score"] == pytest.approx(expected, abs=2e-3)  # The master is interpolated.
    best = from_bunge(result["dictionary/euler"][result["matches/index"][:, 0]])
    mean = from_bunge(result["vmf/euler"])
    assert apart_deg(result.orientations, mean if mode == "mean" else best).max() < 1e-3
    assert apart_deg(mean, lab.truth).mean() < 0.6 * apart_deg(best, lab.truth).mean()


@pytest.mark.parametrize("metric", ["ncc", "ndp"])
@pytest.mark.parametrize("count", [1301, 3])
def test_top_matches_are_those_of_float64(lab, backend, metric, count):
    entries = np.random.default_rng(1).uniform(0, 255, (count, *SHAPE)).astype("u1")
    result = lab.index(
        phase=lab.write_dictionary(entries, random_orientations(count)),
        preprocess=[],
        detector__mask="circle",
        search={"keep": 5, "metric": metric},
        compute__backend=backend,
    )
    row, column = np.indices(SHAPE) + 0.5
    inside = np.hypot(row - SHAPE[0] / 2, column - SHAPE[1] / 2) <= min(SHAPE) / 2
    left, right = (unit_rows(each[:, inside], metric == "ncc") for each in (lab.patterns, entries))
    order = np.argsort(-left @ right.T)[:, :5]
    assert (result["matches/index"][:, :count] == order).all()
    assert (result["matches/index"][:, count:] == -1).all()
    expected = np.take_along_axis(left @ right.T, order, 1)
    assert result["matches/score"][:, :count] == pytest.approx(expected, abs=2e-6)
    assert (result["score"] == result["matches/score"][:, 0]).all()


def test_all_four_angles_count_and_the_config_beats_the_file(lab):
    angles = dict(sample_tilt=65, tilt=-9, azimuthal=7, twist=11)
    patterns = lab.simulate(lab.truth, **angles)
    lab.write_scan(patterns, sample_tilt=-65, elevation_angle=-9, azimuth_angle=7, twist_angle=11)
    from_file = lab.index()
    assert apart_deg(from_file.orientations, lab.truth).max() < LIMIT_DEG
    lab.write_scan(patterns, pcx=0.6, azimuth_angle=0)
    assert lab.index(detector={"pc": PC, **angles}).same_as(from_file)


@pytest.mark.parametrize("convention", ["edax", "oxford", "emsoft4", "emsoft5"])
def test_each_vendors_pattern_centre_means_the_same(lab, convention):
    rows, columns = SHAPE
    left, top, distance = PC[0] * columns, PC[1] * rows, PC[2] * rows  # In pixels.
    pc = {
        "edax": [left / columns, (rows - top) / rows, distance / min(SHAPE)],
        "oxford": [left / columns, (rows - top) / columns, distance / columns],
        "emsoft4": [left - columns / 2, rows / 2 - top, distance * 70],
        "emsoft5": [columns / 2 - left, rows / 2 - top, distance * 70],
    }[convention]
    result = lab.index(detector={"pc": pc, "pc_convention": convention, "pixel_size_um": 70})
    assert apart_deg(result.orientations, lab.index().orientations).max() < 1e-3


def test_a_pattern_centre_for_each_point_is_averaged(lab):
    expected = lab.index()
    lab.write_scan(
        lab.patterns,
        (3, 4),
        pcx=[PC[0] - 0.1, np.nan, 0, PC[0] + 0.1],
        pcz=[PC[2], PC[2], 0, PC[2]],
    )
    assert apart_deg(lab.index().orientations, expected.orientations).max() < 1e-3


@pytest.mark.parametrize(
    ("flip", "axes"), [("vertical", -2), ("horizontal", -1), ("both", (-2, -1))]
)
def test_flip_mirrors_patterns_and_background(lab, flip, axes):
    background = np.random.default_rng(1).uniform(0, 300, SHAPE)
    lab.write_scan(lab.patterns + background, static_background=background)
    upright = lab.index()
    assert apart_deg(upright.orientations, lab.truth).max() < LIMIT_DEG
    flipped = np.flip(lab.patterns + background, axes)
    lab.write_scan(flipped, static_background=np.flip(background, axes))
    assert lab.index(scan__flip=flip).same_as(upright)


def test_emsofts_preprocessing_after_an_uneven_bin(lab):
    shape = (83, 99)
    glow = 1 + np.linspace(0, 3, shape[1])
    lab.write_scan((5 + lab.simulate(lab.truth, shape=shape)) * glow)
    stages = [{"stage": "bin", "factor": 4}, {"stage": "high_pass"}]
    stages.append({"stage": "equalize", "regions": 3})
    result = lab.index(preprocess=stages, detector__mask="circle")
    assert apart_deg(result.orientations, lab.truth).max() < LIMIT_DEG


def test_unusable_patterns_get_no_phase_and_harm_no_other(lab, backend):
    background = np.random.default_rng(1).uniform(0, 9, SHAPE)
    patterns = lab.patterns + background
    lab.write_scan(patterns, static_background=background)
    stages = [{"stage": "static_background"}, {"stage": "dynamic_background"}]
    clean = lab.index(compute__backend=backend, preprocess=stages, detector__fit_pc=False)
    patterns[1], patterns[4], patterns[6, 3, 3], patterns[7, 0, 0] = 0, 255, np.nan, np.inf
    patterns[9, 2:], patterns[10] = 255, background
    lab.write_scan(patterns, static_background=background)
    bad = np.isin(np.arange(12), [1, 4, 6, 7, 9, 10])
    assert (lab.index(compute__backend=backend)["status"] == 2 * bad).all()
    result = lab.index(compute__backend=backend, preprocess=stages, detector__fit_pc=False)
    assert (result["status"] == 2 * bad).all()
    for name in ["phase_id", "best_phase_id", "matches/index"]:
        assert (result[name][bad] == -1).all()
    for name in ["score", "kappa", "vmf/euler", "matches/score"]:
        assert np.isnan(result[name][bad]).all()
        assert (result[name][~bad] == clean[name][~bad]).all()
    assert (result["Phi"][bad] == 0).all()
    assert "6 points (50.0%) had no usable pattern" in result.run.stderr


def test_threads_and_memory_change_no_bit(lab):
    noise = np.random.default_rng(1).normal(size=(70 * 130, *SHAPE)).astype("f4")
    lab.write_scan(noise + np.resize(lab.patterns, noise.shape), (70, 130))
    whole = lab.index(search__cubochoric_steps=15, compute__threads=3)
    tight = {"backend": "cpu", "threads": 1, "memory_gib": 0.22}
    assert lab.index(search__cubochoric_steps=15, compute=tight).same_as(whole)
    assert np.median(apart_deg(whole.orientations, lab.truth[np.arange(9100) % 12])) < 8  # A step.
    assert "coarse" in whole.run.stderr


def test_the_grid_is_orixs(lab):
    lab.write_master(Crystal(1))
    ours = from_bunge(lab.index(search__cubochoric_steps=5)["dictionary/euler"]).as_quat()
    theirs = get_sample_fundamental(point_group=C1, method="cubochoric", semi_edge_steps=5)
    closest = abs(np.roll(theirs.data, -1, 1) @ ours.T).max(1)
    assert len(ours) == 1000
    assert closest == pytest.approx(1, abs=1e-9)


@pytest.mark.parametrize(
    ("name", "master", "mask", "steps", "limit_deg", "share"),
    [("nickel", "nickel", "none", 100, 1, 1), ("steel", "ferrite", "circle", 60, 3, 0.95)],
)
def test_real_scans_agree_with_kikuchipy(lab, data, name, master, mask, steps, limit_deg, share):
    result = lab.index(
        scan__file=str(data / f"scans/{name}.h5"),
        phase__0__master=str(data / f"masters/{master}.h5"),
        detector__mask=mask,
        search__cubochoric_steps=steps,
    )
    table = np.loadtxt(data / f"scans/{name}_reference.csv", delimiter=",", skiprows=1)
    assert np.mean(apart_deg(result.orientations, from_bunge(table[:, :3])) < limit_deg) >= share


def test_a_pattern_that_emsoft_simulated_gives_emsofts_angles(lab, data):
    simulated = data / "formats/emsoft/EBSD_TEST_Ni.h5"
    geometry = {"pc": [20, 20, 15000], "pc_convention": "emsoft4", "pixel_size_um": 50}
    result = lab.index(
        scan={"file": str(simulated), "dataset": "/EMData/EBSD/EBSDPatterns"},
        detector={**geometry, "sample_tilt": 70, "tilt": 10},
        phase__0__master=str(data / "masters/nickel.h5"),
        preprocess=[{"stage": "bin", "factor": 8}],
        search__cubochoric_steps=60,
    )
    assert apart_deg(result.orientations, from_bunge(np.radians([[120, 45, 60]])))[0] < 0.7

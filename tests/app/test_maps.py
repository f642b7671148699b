"""Quality maps, grains, pattern averaging, chosen points and starts."""

import h5py
import numpy as np
import pytest
from grain_map import COLUMNS, ROWS
from model import apart_deg, from_bunge, random_orientations, to_bunge, unit_rows
from PIL import Image
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

NLPAR = [{"stage": "nlpar"}, {"stage": "dynamic_background"}]


def neighbour_pairs(result, step):
    places = np.stack([result["y"], result["x"]], -1) / step
    return KDTree(places).query_pairs(1.01, output_type="ndarray")


def mean_over_pairs(pairs, values, count):
    with np.errstate(invalid="ignore"):
        return np.bincount(pairs.T.ravel(), np.tile(values, 2), count) / np.bincount(
            pairs.ravel(), minlength=count
        )


def assert_neighbour_maps(result, patterns, step, threshold=5):
    count = len(patterns)
    pairs = neighbour_pairs(result, step)
    pairs = pairs[(result["status"][pairs] < 2).all(1)]
    a, b = pairs.T
    rows = unit_rows(patterns)
    dots = np.einsum("ij,ij->i", rows[a], rows[b])
    np.testing.assert_allclose(result["adp"], mean_over_pairs(pairs, dots, count), atol=1e-5)
    matches = result["matches/index"]
    shared = (matches[a][:, :, None] == matches[b][:, None]).sum((1, 2))
    np.testing.assert_allclose(result["osm"], mean_over_pairs(pairs, shared, count), atol=1e-5)

    apart = apart_deg(result.orientations[a], result.orientations[b])
    apart[(result["phase_id"][pairs] < 0).any(1)] = np.inf
    kam = mean_over_pairs(pairs[apart < 5], apart[apart < 5], count)
    np.testing.assert_allclose(result["kam_deg"], kam, atol=1e-3)
    links = pairs[apart < threshold]
    labels = connected_components(coo_array((np.ones(len(links)), links.T), (count, count)))[1]
    indexed = result["phase_id"] >= 0
    expected = np.unique(labels[indexed], return_inverse=True)[1]
    np.testing.assert_array_equal(result["grain_id"][indexed], expected)
    assert (result["grain_id"][~indexed] == -1).all()
    np.testing.assert_array_equal(result["grains/points"], np.bincount(expected))


def test_neighbour_maps_cross_tile_edges_and_skip_holes(lab, scan):
    scan.write(0.5)
    # Three tiles by two, with grains that run across their edges.
    rows, columns = np.indices((70, 135)).reshape(2, -1)
    patterns = scan.patterns[rows % ROWS * COLUMNS + columns % COLUMNS].astype("f4")
    patterns[[200, 63 * 135 + 64]] = 1
    lab.write_scan(patterns[:-3], (70, 135))
    result = lab.index(preprocess=[], search__mode="fast")
    assert np.sum(result["status"] == 2) == 5
    with np.errstate(invalid="ignore"):
        assert_neighbour_maps(result, patterns, [0.5, 0.25])


@pytest.mark.parametrize("mode", ["fast", "exhaustive"])
def test_neighbour_maps_on_a_hexagonal_grid(lab, scan, mode):
    scan.write(0.5)
    lines = ["# GRID: HexGrid", "# XSTEP: 1", "# YSTEP: 0.866025", "# NROWS: 6"]
    lines += [f"# NCOLS_ODD: {COLUMNS}", f"# NCOLS_EVEN: {COLUMNS}"]
    lines += ["# Phase 1", "# MaterialName x", "# Symmetry 43"]
    lines += ["# LatticeConstants 4 4 4 90 90 90"]
    lines += [
        f"0 0 0 {c + r % 2 / 2} {r * 0.866025} 1 1 0" for r in range(6) for c in range(COLUMNS)
    ]
    (lab.folder / "grid.ang").write_text("\n".join(lines) + "\n")
    source = {"file": "scan.h5", "dataset": "/plain", "metadata": "grid.ang"}
    patterns = scan.patterns[5 * COLUMNS : 11 * COLUMNS].astype("f4")
    lab.edit("scan.h5", {"plain": patterns})
    detector = {"pc": [0.45, 0.27, 0.55], "sample_tilt": 70, "tilt": 6}
    search = {"mode": mode, "cubochoric_steps": 40}
    result = lab.index(scan=source, detector=detector, preprocess=[], search=search)
    assert np.bincount(neighbour_pairs(result, 1).ravel()).max() == 6
    assert_neighbour_maps(result, patterns, 1)


def test_a_grain_has_its_mean_and_concentration_across_the_zone_boundary(lab, scan):
    edge = Rotation.from_rotvec([0, 0, 45], degrees=True)
    scatter = np.random.default_rng(1).normal(size=(90, 3))
    scan.unrelated(90).orientations = Rotation.from_rotvec(0.8 * scatter, degrees=True) * edge
    scan.write(0.7)
    result = lab.index()
    assert result["grains/points"].tolist() == [90]
    assert result["grains/phase_id"].tolist() == [0]
    mean = scan.orientations.mean()
    assert apart_deg(from_bunge(result["grains/euler"]), Rotation.concatenate([mean])) < 0.03
    half_angles = (scan.orientations * mean.inv()).magnitude() / 2
    assert result["grains/kappa"][0] == pytest.approx(3 / np.mean(half_angles**2), rel=0.05)
    assert len(lab.index(output__grain_threshold_deg=0.5)["grains/points"]) > 70


def test_image_quality_is_the_inertia_of_the_power_spectrum(lab, scan):
    scan.unrelated(60).write(np.linspace(0.05, 0.95, 60))
    power = abs(np.fft.fft2(unit_rows(scan.patterns).reshape(scan.patterns.shape))) ** 2
    down, across = (np.fft.fftfreq(side) for side in scan.patterns.shape[1:])
    squares = down[:, None] ** 2 + across**2
    expected = 1 - (power * squares).sum((1, 2)) / power.sum((1, 2)) / squares.mean()
    found = lab.index(preprocess=[])["image_quality"]
    np.testing.assert_allclose(found, expected, atol=0.015)
    assert found[-1] > found[0] + 0.3


def test_averaging_sharpens_orientations_and_keeps_the_error_bar_honest(lab, scan):
    scan.write(0.25)
    plain = scan.errors(lab.index())
    result = lab.index(preprocess=NLPAR)
    errors = scan.errors(result)
    assert np.median(errors) < 0.5 * np.median(plain)
    assert np.mean(errors < 2) > 0.98
    assert np.median(result["precision_deg"] / errors) == pytest.approx(1.1, abs=0.35)
    part = lab.index(preprocess=NLPAR, scan__region=[5, 7, 9, 11], compute__threads=1)
    inside = np.arange(ROWS * COLUMNS).reshape(ROWS, COLUMNS)[5:14, 7:18].ravel()
    np.testing.assert_array_equal(part["score"], result["score"][inside])


def test_averaged_noise_is_not_indexed(lab, scan):
    assert "radius" in lab.refusal(preprocess=[{"stage": "nlpar", "radius": 0}])
    scan.write(0.0)
    assert np.mean(lab.index(preprocess=NLPAR, search__mode="fast")["status"] == 0) < 0.04


def test_only_chosen_points_are_indexed(lab, scan):
    scan.write(0.5)
    chosen = np.random.default_rng(1).random((ROWS, COLUMNS)) < 0.1
    Image.fromarray(255 * chosen.astype("u1")).save(lab.folder / "points.png")
    result = lab.index(scan__points="points.png")
    np.testing.assert_array_equal(result["status"], np.where(chosen.ravel(), 0, 3))
    assert scan.errors(result)[chosen.ravel()].max() < 1
    assert np.isnan(result["score"][~chosen.ravel()]).all()
    assert "warning" not in result.run.stderr


def test_good_starts_are_refined_and_bad_ones_searched(lab, scan):
    scan.unrelated(120).write(0.5)
    lab.index()
    starts = Rotation.from_rotvec([0.3, 0.2, 0], degrees=True) * scan.orientations[:120]
    twin = Rotation.from_rotvec(60 * np.ones(3) / np.sqrt(3), degrees=True)
    starts[:20] = random_orientations(20, seed=2)
    starts[20:40] = twin * starts[20:40]
    (lab.folder / "result.h5").rename(lab.folder / "start.h5")
    with h5py.File(lab.folder / "start.h5", "r+") as file:
        for name, angles in zip(["phi1", "Phi", "phi2"], to_bunge(starts).T, strict=True):
            file[f"crystal_map/data/{name}"][...] = angles
    result = lab.index(search__start="start.h5")
    assert scan.errors(result).max() < 0.6
    assert (result["source"][:40] != 3).all()
    assert np.mean(result["source"][40:] == 3) > 0.9
    assert "exhaustive" in lab.refusal(search={"start": "start.h5", "mode": "exhaustive"})


def test_an_angle_list_is_the_dictionary(lab):
    listed = Rotation.concatenate([random_orientations(30, seed=3), lab.truth])
    lines = ["eu", "42", *(" ".join(map(str, row)) for row in np.degrees(to_bunge(listed)))]
    (lab.folder / "angles.txt").write_text("\n".join(lines))
    result = lab.index(phase__0__orientations="angles.txt", search={}, refine__mode="none")
    np.testing.assert_array_equal(result["matches/index"][:, 0], np.arange(30, 42))
    assert len(result["dictionary/euler"]) == 42


def test_exports_are_written_with_the_sample_rotation(lab):
    output = {"file": "result.h5", "exports": ["map.csv", "page.html"]}
    result = lab.index(output={**output, "sample_rotation": [0, 0, 1, 90]})
    table = np.genfromtxt(lab.folder / "map.csv", delimiter=",", names=True)
    exported = from_bunge(np.stack([table["phi1"] - np.pi / 2, table["Phi"], table["phi2"]], -1))
    assert apart_deg(exported, result.orientations).max() < 0.01
    assert "page.html" in result.run.stdout
    first = (lab.folder / "map.csv").read_text()
    lab.run("export", "result.h5", "-o", "later.csv")
    assert (lab.folder / "later.csv").read_text() == first
    resume = ["index", "run.toml", "--resume", "--set=output.exports=['later.csv']"]
    assert "Export" not in lab.run(*resume).stdout
    lab.run(*resume, "--overwrite")
    lab.run("export", "result.h5", "-o", "plain.csv", "--sample-rotation=0,0,1,0")
    assert (lab.folder / "later.csv").read_text() == (lab.folder / "plain.csv").read_text() != first
    (lab.folder / "result.h5").unlink()
    assert "map.csv" in lab.refusal(output=output)
    assert ".ang" in lab.refusal(output__exports=["map.txt"])

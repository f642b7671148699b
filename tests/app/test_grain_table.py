"""`export --grains` and `--grain-threshold`, against SciPy."""

import shutil

import numpy as np
import pytest
from lab import ROOT, Result
from made_up import made_up_result
from model import apart_deg, from_bunge, proper_rotations, random_orientations
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation


def table(lab, *options):
    lab.run("export", "result.h5", "-o", "table.csv", "--overwrite", *options)
    return np.atleast_1d(np.genfromtxt(lab.folder / "table.csv", delimiter=",", names=True))


def means_in(grains):
    return from_bunge(np.stack([grains[name] for name in ["phi1", "Phi", "phi2"]], -1))


def polycrystal(lab, hexagonal):
    """Twelve grains with some scatter, each point in a random one of its equivalent forms."""
    rng, shape = np.random.default_rng(4), (30, 40)
    places = np.indices(shape).reshape(2, -1).T
    seed_of = cKDTree(rng.random((12, 2)) * shape).query(places)[1]
    scatter = Rotation.from_rotvec(rng.normal(0, 0.4, (len(places), 3)), degrees=True)
    near = scatter * random_orientations(12)[seed_of]
    forms = Rotation.from_matrix(proper_rotations(225)[rng.integers(24, size=len(places))])
    status = (rng.random(len(places)) < 0.03).astype(int)
    result = made_up_result(
        lab, shape, hexagonal=hexagonal, orientations=forms * near, status=status
    )
    return result, near


def expected_ids(result, threshold, hexagonal):
    places = np.stack([result["x"], result["y"]], -1) / ([1, 1] if hexagonal else [0.25, 0.5])
    a, b = cKDTree(places).query_pairs(1.01, output_type="ndarray").T
    indexed = result["status"] == 0
    close = apart_deg(result.orientations[a], result.orientations[b]) < threshold
    linked = close & indexed[a] & indexed[b]
    graph = coo_array((np.ones(linked.sum()), (a[linked], b[linked])), (len(places),) * 2)
    ids = np.full(len(places), -1)
    ids[indexed] = np.unique(connected_components(graph)[1][indexed], return_inverse=True)[1]
    return ids


@pytest.mark.parametrize("hexagonal", [False, True])
def test_every_column_is_right(lab, hexagonal):
    result, near = polycrystal(lab, hexagonal)
    ids = expected_ids(result, 5, hexagonal)
    grains = table(lab, "--grains", "--grain-threshold=5")
    assert grains["grain_id"].tolist() == list(range(ids.max() + 1)) and len(grains) >= 12
    assert grains["points"].tolist() == np.bincount(ids[ids >= 0]).tolist()
    area = grains["points"] * (np.sqrt(0.75) if hexagonal else 0.5 * 0.25)
    np.testing.assert_allclose(grains["area_um2"], area, rtol=1e-6)
    np.testing.assert_allclose(np.pi * grains["diameter_um"] ** 2 / 4, area, rtol=1e-5)
    grid = ids.reshape(30, 40)
    edge = np.isin(grains["grain_id"], [*grid[[0, -1]].ravel(), *grid[:, [0, -1]].ravel()])
    assert (grains["on_edge"] == edge).all() and not edge.all()

    # Fine samples of the plane give each grain's true shape, as the union of its points' cells.
    step = np.array([1, np.sqrt(0.75)] if hexagonal else [0.25, 0.5])
    samples = (np.indices((390, 290)).reshape(2, -1).T + 0.5) / 10 * step
    owner = ids[cKDTree(np.stack([result["x"], result["y"]], -1)).query(samples)[1]]
    for grain, mean in zip(grains, means_in(grains), strict=True):
        own = near[ids == grain["grain_id"]]
        assert apart_deg(Rotation.concatenate([mean]), Rotation.concatenate([own.mean()])) < 0.001
        spread = np.degrees((own * own.mean().inv()).magnitude()).mean()
        assert grain["spread_deg"] == pytest.approx(spread, abs=0.001)
        if not grain["on_edge"]:
            short, long = np.linalg.eigvalsh(np.cov(samples[owner == grain["grain_id"]].T))
            assert grain["aspect_ratio"] == pytest.approx(np.sqrt(long / short), rel=0.01)


@pytest.mark.parametrize("threshold", [1, 40])
def test_another_threshold_renumbers_the_points_of_a_csv(lab, threshold):
    result, _ = polycrystal(lab, False)
    ids = expected_ids(result, threshold, False)
    assert (table(lab, f"--grain-threshold={threshold}")["grain_id"] == ids).all()
    assert len(table(lab, "--grains", f"--grain-threshold={threshold}")) == ids.max() + 1


def test_the_table_follows_the_sample_rotation_and_a_region(lab):
    result = lab.index(scan__region=[1, 1, 2, 3])
    grains = table(lab, "--grains", "--sample-rotation=0,0,1,90")
    angles = result["grains/euler"] + [np.pi / 2, 0, 0]
    assert apart_deg(means_in(grains), from_bunge(angles)).max() < 0.001
    assert grains["on_edge"].all() and grains["aspect_ratio"] == pytest.approx([2] * 6)


def test_points_that_were_left_out_are_an_edge(lab):
    status = np.zeros((5, 5), int)
    status[2, 2], status[1, 1] = 3, 1
    made_up_result(lab, (5, 5), status=status.ravel())
    grains = table(lab, "--grains")
    assert grains["grain_id"][grains["on_edge"] == 0].tolist() == [8, 16, 18]


def test_only_the_ends_of_a_line_are_its_edge(lab):
    made_up_result(lab, (1, 4))
    assert table(lab, "--grains")["on_edge"].tolist() == [1, 0, 0, 1]


def test_a_result_of_version_0_1_0_gives_grains_and_figures(lab):
    shutil.copy(ROOT / "tests/compatibility/0.1.0/result.h5", lab.folder)
    old = Result(lab.folder / "result.h5")
    for options in [], ["--grain-threshold=5"]:
        grains = table(lab, "--grains", *options)
        assert grains["points"].tolist() == old["grains/points"].tolist()
        assert apart_deg(means_in(grains), from_bunge(old["grains/euler"]), 194).max() < 0.001
    assert table(lab, "--grains", "--grain-threshold=100")["points"].tolist() == [12]
    lab.run("report", "result.h5", "-o", "r.html", "--figures=figures", "--grain-threshold=100")
    assert "12 points in 1 grain<" in (lab.folder / "figures/pole_figures.svg").read_text()
    assert "boundary-legend" in (lab.folder / "figures/image_quality.svg").read_text()


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ("--grains -o g.ang", "end its name in .csv"),
        ("--grains --square -o g.csv", "not to the table of grains"),
        ("--grains -o g.csv --grain-threshold 2,5", "from 0 to 180, with a decimal point"),
        ("--grains -o g.csv --grain-threshold nan", "from 0 to 180"),
    ],
)
def test_bad_options_are_refused(lab, options, complaint):
    lab.index()
    assert complaint in lab.refusal("export", "result.h5", *options.split())

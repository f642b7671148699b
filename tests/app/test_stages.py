"""`kikudex run` against NumPy and SciPy, on each back end."""

import functools
import itertools
import re

import numpy as np
import pytest
import staging
from lab import ROOT
from model import apart_deg, from_bunge, proper_rotations, random_orientations, to_bunge, unit_rows
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import ndimage, signal, special
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation
from staging import hexagonal_points, normal, stage, write_job

X = normal(5, 3, 11, 19)
LUMA = np.array([0.299, 0.587, 0.114])


@pytest.fixture
def run(lab, backend):
    return functools.partial(staging.run, lab, backend=backend)


def close(found, expected, tolerance=2e-5):
    assert found.shape == np.shape(expected)
    assert_allclose(found, expected, rtol=tolerance, atol=tolerance)


def blocks(x, size):
    rows, columns = x.shape[2] // size, x.shape[3] // size
    return x[:, :, : rows * size, : columns * size].reshape(*x.shape[:2], rows, size, columns, size)


def resized(x, rows, columns):
    fine = x.repeat(rows, -2).repeat(columns, -1)
    return fine.reshape(*x.shape[:-2], rows, x.shape[-2], columns, x.shape[-1]).mean((-3, -1))


def test_stages_of_one_value(run):
    stages = [stage("scale", factor=2, offset=0.5), stage("leaky_relu"), stage("clip", high=3)]
    stages += [stage("gamma", exponent=0.6, maximum=3), stage("invert", maximum=3, alpha=True)]
    x = 3 * (np.clip(2 * X + 0.5, 0, 3) / 3) ** 0.6
    x[:, :2] = 3 - x[:, :2]
    close(run(X, *stages, stage("identity")), x, 1e-4)
    close(run(X, stage("leaky_relu"), stage("invert")), 255 - np.where(X > 0, X, X / 100))
    x = special.expit(np.maximum(-X, 0) ** 2)
    close(run(X, *map(stage, ["negate", "relu", "square", "sigmoid"])), x)


def test_operands_broadcast_through_many_batches(run):
    x = normal(41, 3, 50, 61)
    whole, each = normal(*x.shape, seed=2), normal(41, 1, 1, 1)
    plane, channel, cycle = normal(50, 61), normal(3, 1, 1), normal(1001)
    found = run(
        x,
        stage("add", other=whole, factor=0.5),
        stage("multiply", other=each),
        stage("subtract", other=plane),
        stage("multiply", other=channel.tolist(), factor=2),
        stage("add", other=cycle, cycle=True),
        stage("subtract", other=1),
    )
    close(found, ((x + whole / 2) * each - plane) * 2 * channel + np.resize(cycle, x.shape) - 1)
    assert_array_equal(run(X, stage("equal", other=X[2])).sum((1, 2, 3)), [0, 0, X[2].size, 0, 0])


@pytest.mark.parametrize(
    ("mode", "keys"),
    [
        ("same", {}),
        ("full", {"offset": [0, 0], "shape": [14, 20]}),
        ("valid", {"offset": [3, 1], "shape": [8, 18]}),
    ],
)
def test_convolution_of_channels(run, mode, keys):
    weights = normal(3, 2, 4, 2)
    expected = [
        [sum(signal.convolve2d(x[c], weights[c, o], mode) for c in range(3)) for o in range(2)]
        for x in X
    ]
    close(run(X, stage("convolve", weights=weights, **keys)), expected)


def test_dilated_correlation_of_an_expanded_image(run):
    weights, spread, expanded = normal(3, 2, 3, 3), np.zeros((3, 2, 7, 7)), np.zeros((5, 3, 22, 38))
    spread[..., ::3, ::3], expanded[..., ::2, ::2] = weights, X
    expected = [
        [o + sum(signal.correlate2d(x[c], spread[c, o], "same") for c in range(3)) for o in (0, 1)]
        for x in expanded
    ]
    layer = stage("correlate", weights=weights, bias=[0, 1], dilation=3, expansion=2)
    close(run(X, layer), expected)


def test_pooling(run):
    x = X.copy()
    x[0, 0, :3, :3] = np.nan
    expected = blocks(x, 3).min((3, 5)).repeat(2, 2).repeat(2, 3)
    close(run(x, stage("min_pool", size=3, repeat=2)), expected)
    close(run(X, stage("average_pool", size=4)), blocks(X, 4).mean((3, 5)))


def test_products_and_groups(run):
    matrix, weights, bias = normal(19, 7), normal(X[0].size, 5) / 20, normal(5)
    close(run(X, stage("matrix_product", other=matrix)), X @ matrix)
    expected = special.softmax(X.reshape(5, 1, 1, -1) @ weights + bias, -1)
    close(run(X, stage("dense", weights=weights, bias=bias), stage("softmax")), expected)
    x = np.concatenate([X, np.full_like(X[:1], 0.1)])
    expected = (X - X.mean((1, 2, 3), keepdims=True)) / X.std((1, 2, 3), keepdims=True)
    close(run(x, stage("standardize")), np.concatenate([expected, 0 * X[:1]]))


def test_rearranging(run):
    close(run(X, stage("repeat", factors=[2, 1])), X.repeat(2, 2))
    close(run(X, stage("tile", factors=[2, 1])), np.tile(X, (2, 1)))
    both = [stage("repeat", factors=[2, 1, 3]), stage("tile", factors=[3, 2, 1])]
    close(run(X, *both), np.tile(X.repeat(2, 1).repeat(3, 3), (3, 2, 1)))
    expected = resized(np.einsum("ncyx,c->nyx", X, LUMA), 4, 30).reshape(5, 2, 6, 10)
    stages = [stage("grey"), stage("resize", shape=[4, 30]), stage("reshape", shape=[2, 6, 10])]
    close(run(X, *stages), expected)
    close(
        run(X, stage("blur", sigma=1.3)), ndimage.gaussian_filter(X, (0, 0, 1.3, 1.3), truncate=7)
    )


def test_sums(run):
    for over, axes in [("image", (1, 2, 3)), ("row", 3), ("channels", 1)]:
        close(run(X, stage("sum", over=over)), X.sum(axes, keepdims=True))
    x = normal(300, 31, 50)
    close(run(x, stage("mean", over="stack"), stage("negate")), -x.mean(0, keepdims=True))
    assert (
        run(x, stage("fill", value=2**16), stage("sum"), stage("sum", over="stack")) == x.size << 16
    )


@pytest.mark.parametrize("half_width", [0, 2])
def test_histogram_windows_are_even_and_reach_the_last_bin(run, half_width):
    events = np.random.default_rng(1).integers(-3, 19, (7, 1, 300))
    expected = (abs(events[..., None] - np.arange(16)) <= half_width).sum(2)
    assert_array_equal(run(events, stage("histogram", bins=16, half_width=half_width)), expected)


def test_agreement_thresholds_on_a_share_of_the_largest_and_sees_dropouts(run):
    reference = np.array([100, 50, 50, 5, 50, 50, 0])
    candidate = np.array([100.5, 52, 0, 7, np.nan, 49.9, 0])
    keys = dict(other=reference, tolerance=0.01, floor=0.1)
    assert run(candidate, stage("agreement", **keys)).tolist() == [[[2, 4, 1, 1]]]
    assert run(candidate, stage("agreement", relative_floor=True, **keys)).tolist() == [
        [[1, 3, 1, 1]]
    ]


def test_cosine_distance_is_a_distance_even_for_zero_vectors(run):
    x = normal(150, 31, 33)
    x[3], x[4], x[5] = 0, 2 * x[6], -x[6]
    expected = np.nan_to_num(cdist(x.reshape(150, -1), x.reshape(150, -1), "cosine"), nan=1)
    np.fill_diagonal(expected, 0)
    (found,) = run(x, stage("cosine_distance"))
    close(found, expected)
    assert_array_equal(found, found.T)
    assert not found.diagonal().any() and 0 <= found.min() <= found.max() <= 2


def test_match(run):
    x, entries = normal(9, 13, 7), normal(37, 13, 7, seed=2)
    scores = unit_rows(x) @ unit_rows(entries).T
    expected = np.stack([np.argsort(-scores)[:, :3], -np.sort(-scores)[:, :3]], 1)
    close(run(x, stage("match", other=entries, keep=3)), expected)


def test_noise_is_gaussian_and_follows_the_seed(run):
    x = np.zeros((90, 40, 50))
    noise = run(x, stage("noise", sigma=3))
    assert abs(noise.std() - 3) < 0.03 and abs(noise.mean()) < 0.03
    assert abs(np.corrcoef(noise.reshape(90, -1)) - np.eye(90)).max() < 0.12
    assert not np.array_equal(noise, run(x, stage("noise", sigma=3, seed=2)))


def test_mean_orientation_of_scattered_equivalents(run):
    truth, symmetry = random_orientations(4), Rotation.from_matrix(proper_rotations(225))
    spread = Rotation.from_rotvec(0.01 * normal(24, 3))
    angles = np.stack([to_bunge(symmetry * spread * mean) for mean in truth])
    angles[0, 0] = angles[3] = np.nan
    found = run(angles, stage("mean_orientation", space_group=225))[:, 0]
    assert apart_deg(from_bunge(found[:3, :3]), truth[:3]).max() < 0.4
    assert_allclose(found[:3, 3], 4 / 0.01**2, rtol=0.6)
    assert np.isnan(found[3]).all()


def test_scattered_gradient_is_exact_at_edges_holes_and_doubled_points(run):
    points = np.delete(hexagonal_points(9, 8), [20, 21, 40], 0) - (30, 7)
    points = np.concatenate([points, points[:1], [[50, 50], [50, 51]]])
    values = points @ (0.3, -2)
    found = run(values, stage("scattered_gradient", points=points, radius=1.5))[0, :, 0].T
    close(found[:-2], np.tile((0.3, -2), (len(points) - 2, 1)), 1e-4)
    assert np.isnan(found[-2:]).all()


def test_scattered_gradient_with_the_interior_weight(run):
    points, values = hexagonal_points(6, 6), normal(36)
    offsets = points[None] - points[:, None]
    apart = np.linalg.norm(offsets, axis=2) + 9 * np.eye(36)
    weights = np.maximum(0, 2.1 / apart - 1)
    terms = weights * (values[None] - values[:, None]) / apart**2
    expected = 2 / weights[14].sum() * np.einsum("ij,ijk->ki", terms, offsets)
    keys = dict(points=points, radius=2.1, normalization="interior")
    close(run(values, stage("scattered_gradient", **keys))[0, :, 0], expected)


def test_seam_costs_and_the_best_order(run):
    x = normal(2, 3, 11, 19)
    tiles = np.einsum("ncyx,c->nyx", x, LUMA)[:, :10, :18].reshape(2, 2, 5, 3, 6)
    tiles = resized(tiles.transpose(0, 1, 3, 2, 4).reshape(2, 6, 5, 6), 64, 64)
    beside = ((tiles[:, :, None, :, -1] - tiles[:, None, :, :, 0]) ** 2).sum(-1)
    above = ((tiles[:, :, None, -1] - tiles[:, None, :, 0]) ** 2).sum(-1)
    seams = stage("seam_costs", grid=[2, 3])
    close(run(x, seams), np.stack([beside, above], 1))

    orders = np.reshape(list(itertools.permutations(range(6))), (-1, 2, 3))
    totals = beside[:, orders[..., :-1], orders[..., 1:]].sum((2, 3))
    best = orders[(totals + above[:, orders[:, 0], orders[:, 1]].sum(2)).argmin(1)]
    assert_array_equal(run(x, seams, stage("arrange", grid=[2, 3]))[:, 0], best)

    expected = x.copy()
    for n, row, column in np.ndindex(best.shape):
        r, c = divmod(best[n, row, column], 3)
        source = x[n, :, 5 * r : 5 * r + 5, 6 * c : 6 * c + 6]
        expected[n, :, 5 * row : 5 * row + 5, 6 * column : 6 * column + 6] = source
    assert_array_equal(run(x, stage("reassemble", grid=[2, 3])), expected)
    assert_array_equal(run(x, stage("reassemble", grid=[2, 3], order=best[0]))[0], expected[0])


def test_threads_and_memory_change_no_bit(lab):
    x = normal(500, 30, 41)
    stages = [stage("noise", sigma=1), stage("softmax"), stage("mean", over="stack")]
    one, many = (
        staging.run(lab, x, *stages, compute=dict(backend="cpu", threads=count, memory_gib=gib))
        for count, gib in [(1, 0.01), (5, 2)]
    )
    assert_array_equal(one, many)


def test_a_scan_brings_its_background_and_an_image_comes_out_as_png(lab):
    background = 1 + abs(normal(*lab.patterns.shape[1:]))
    lab.write_scan(lab.patterns, (3, 4), static_background=background)
    found = staging.run(lab, {"file": "scan.h5"}, stage("static_background"))
    close(found, lab.patterns - background, 1e-4)

    grey = np.arange(60, dtype="u1").reshape(6, 10)
    Image.fromarray(grey).save(lab.folder / "in.png")
    output = {"file": "out.png", "range": [0, 255]}
    lab.run("run", write_job(lab, {"file": "in.png"}, [stage("invert")], output=output))
    assert_array_equal(Image.open(lab.folder / "out.png").convert("L"), 255 - grey)


@pytest.mark.parametrize(
    ("table", "parts"),
    [
        (stage("softmx"), ["stages.1.stage", "'softmax'"]),
        (stage("relu", slope=1), ["stages.1.slope", "not a known key"]),
        (stage("min_pool"), ["stages.1.size is missing"]),
        (stage("min_pool", size=12), ["stages.1", "12 x 12", "11 x 19"]),
        (stage("add", other=[1, 2]), ["stages.1", "of 2,", "3 channels of 11 x 19"]),
        (stage("add", other=normal(4, 3, 11, 19)), ["4 x 3 x 11 x 19", "a stack of 5"]),
        (stage("add", other=[]), ["other is empty"]),
        (stage("add", other=np.zeros((0, 3))), ["0 x 3", "must hold numbers"]),
        (stage("add", other={"file": "input.h5", "dataset": "x"}), ["no such dataset", "values"]),
        (stage("convolve", weights=[[1, 2], [3]]), ["weights.1", "a list of 2"]),
        (stage("convolve", weights=normal(2, 1, 3, 3)), ["2 x 1 x 3 x 3", "3 channels"]),
        (stage("correlate", weights=normal(3, 3, 3)), ["3 x 3 x 3", "(Kh, Kw)"]),
        (stage("correlate", weights=normal(3, 2, 1, 1), bias=[[1, 2]]), ["1 x 2", "a list of 2"]),
        (stage("correlate", weights=[[1]], dilation=0), ["dilation", "from 1"]),
        (stage("correlate", channels=4), ["weights is missing", "kikudex train"]),
        (stage("matrix_product", other=normal(11, 2)), ["11 x 2", "19 rows"]),
        (stage("softmax", group=4), ["groups of 4"]),
        (stage("tile", factors=[100000, 100000]), ["1100000 x 1900000", "limit"]),
        (stage("reassemble", grid=[4, 4]), ["16 tiles", "limit is 12"]),
        (stage("reassemble", grid=[1, 2], order=[1, 1]), ["each of 0 to 1"]),
        (stage("network", file="input.h5"), ["stages.1", "not a trained network"]),
        (stage("nlpar"), ["only under [[preprocess]]"]),
    ],
)
def test_what_does_not_fit_is_refused_before_anything_is_written(lab, table, parts):
    message = lab.refusal("run", write_job(lab, X, [stage("relu"), table]))
    assert all(part in message for part in parts), message


def test_no_input_is_overwritten_and_no_memory_overrun(lab):
    job = write_job(lab, X, [stage("add", other=X)])
    for name in ["input.h5", "other0.h5"]:
        assert "input" in lab.refusal("run", job, "--overwrite", output__file=name)
    assert "5 x 3 x 11 x 19" in lab.refusal("run", job, output__file="out.png")
    job = write_job(lab, normal(2000, 2, 2), [stage("cosine_distance")])
    assert "1 x 2000 x 2000" in lab.refusal("run", job, compute__memory_gib=0.01)


def test_the_manual_lists_every_stage_with_its_parameters(lab):
    manual = (ROOT / "docs/stages.md").read_text().split("## Training")[0]
    rows = re.findall(r"^\| `(\w+)` \|(.*)", manual, re.MULTILINE)
    listed = re.findall(r"^(\w+) (.*)((?:\n    .*)*)", lab.run("stages").stdout, re.MULTILINE)
    assert {name for name, _ in rows} == {name for name, _, _ in listed}
    for name, summary, keys in listed:
        assert all(f"`{key}`" in dict(rows)[name] for key in re.findall(r"\n    (\w+)", keys)), name
        assert ("whole stack" in summary) == (name == "cosine_distance")

"""The pipelines in examples/stages, run as its README says."""

import shutil

import numpy as np
import pytest
from lab import PATTERNS, ROOT, Lab
from model import proper_rotations, random_orientations, to_bunge, unit_rows
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import ndimage
from scipy.spatial.transform import Rotation
from staging import hexagonal_points, normal, read


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    """With the noisy scan, the clean one, and both without their background."""
    lab = Lab(tmp_path_factory.mktemp("examples"))
    shutil.copytree(ROOT / "examples/stages", lab.folder, dirs_exist_ok=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KIKUDEX_CACHE", str(tmp_path_factory.getbasetemp() / "cache"))
        simulate(lab, "", "--set=scan.map_shape=[20, 25]")
        lab.run("run", "target.toml", "--set=input.file=noisy.h5", "--set=output.file=input.h5")
        yield lab


def simulate(lab, prefix, *settings):
    for name, correlation in [("noisy", 0.45), ("clean", 1)]:
        file = f"{prefix}{name}.h5"
        own = [f"--set=simulate.correlation={correlation}", f"--set=scan.file={file}"]
        lab.run("simulate", "nickel.toml", "-o", file, *own, *settings)
    own = [f"--set=input.file={prefix}clean.h5", f"--set=output.file={prefix}target.h5"]
    lab.run("run", "target.toml", *own)


def correlation(a, b):
    return (unit_rows(a) * unit_rows(b)).sum(1).mean()


def blurred(images, sigma):
    return ndimage.gaussian_filter(images, (0, sigma, sigma))


def best_blur(noisy, clean):
    return max(correlation(blurred(noisy, sigma), clean) for sigma in np.arange(0.5, 2, 0.05))


def test_the_denoiser_beats_the_best_blur_on_orientations_that_it_never_saw(examples):
    examples.run("train", "denoiser.toml", "--set=train.steps=800")
    simulate(examples, "new-", "--set=simulate.seed=2", "--set=scan.map_shape=[10, 10]")
    for job, name in [("denoise.toml", "denoised.h5"), ("target.toml", "new-input.h5")]:
        examples.run("run", job, "--set=input.file=new-noisy.h5", f"--set=output.file={name}")
    clean = read(examples, "new-target.h5")
    blur = best_blur(read(examples, "new-input.h5"), clean)
    assert correlation(read(examples, "denoised.h5"), clean) > blur + 0.01


def test_evolution_finds_a_filter_as_good_as_a_scan_of_blurs(examples):
    examples.run("train", "filter.toml")
    found = '--set=stages=[{stage="network", file="filter.h5"}]'
    examples.run("run", "denoise.toml", found, "--set=output.file=filtered.h5")
    clean = read(examples, "target.h5")
    blur = best_blur(read(examples, "input.h5")[:200], clean[:200])
    assert correlation(read(examples, "filtered.h5")[:200], clean[:200]) > blur - 0.005


def test_near_duplicates_in_a_dictionary(examples):
    examples.run(
        "dictionary", "nickel.toml", "-o", "dictionary.h5", "--set=search.cubochoric_steps=20"
    )
    examples.run("run", "duplicates.toml")
    rows = unit_rows(read(examples, "dictionary.h5", "EMData/EBSD/EBSDPatterns").astype(float))
    fewest, most = ((rows @ rows.T > limit).sum(1) - 1 for limit in (0.95001, 0.94999))
    counts = read(examples, "duplicates.h5", "counts").ravel()
    assert fewest.any() and (fewest <= counts).all() and (counts <= most).all()


def test_two_results_compared(lab):
    scores = lab.index(search__cubochoric_steps=30)["score"]
    lab.patterns[:5] += lab.patterns.std() * normal(5, *lab.patterns.shape[1:])
    lab.write_scan(lab.patterns, (3, 4))
    lab.index(search__cubochoric_steps=30, output__file="other.h5")
    assert (abs(read(lab, "other.h5", "crystal_map/data/score") - scores) > 0.01).sum() == 5
    shutil.copy(ROOT / "examples/stages/agreement.toml", lab.folder)
    lab.run("run", "agreement.toml")
    assert read(lab, "agreement.h5", "counts").ravel().tolist() == [5, 12, 0, 0]


def test_a_detectors_histogram(examples):
    examples.run("run", "histogram.toml")
    expected = np.bincount(read(examples, "noisy.h5", PATTERNS).ravel(), minlength=256)
    assert_array_equal(read(examples, "histogram.h5", "counts").ravel(), expected)


def test_curvature_of_two_bent_grains_on_a_hexagonal_map(examples):
    points = hexagonal_points(10, 12)
    bend = np.array([[4, -2, 1], [0, 3, -5]]) * 1e-3
    grain = (points[:, 0] > 5.7).astype(int)
    lattices = Rotation.from_rotvec(points @ bend) * random_orientations(2)[grain].inv()
    symmetry = Rotation.from_matrix(proper_rotations(225)[np.arange(120) % 24])
    lines = ["# Phase 1", "# MaterialName Ni", "# Symmetry 43"]
    lines += ["# LatticeConstants 3.52 3.52 3.52 90 90 90", "# GRID: HexGrid", "# XSTEP: 1"]
    lines += ["# YSTEP: 0.866025", "# NCOLS_ODD: 12", "# NCOLS_EVEN: 12", "# NROWS: 10"]
    for point, angles in enumerate(to_bunge(symmetry * lattices.inv())):
        values = " ".join(f"{value:.6f}" for value in [*angles, *points[point]])
        lines += [f"{values} 100 {-1 if point == 50 else 0.5} 0 0 1.5"]
    (examples.folder / "map.ang").write_text("\n".join(lines) + "\n")
    examples.run("run", "curvature.toml")
    (found,) = read(examples, "curvature.h5", "radians_per_um")
    assert np.isnan(found[50]).all()
    # Rotations about different axes add up only to first order.
    assert_allclose(np.delete(found, 50, 0), np.tile(bend.ravel(), (119, 1)), atol=2e-4)


def test_a_shuffled_montage_comes_back_with_its_leftover_edges(examples):
    smooth = ndimage.gaussian_filter(normal(122, 151, 3), (5, 5, 0))
    picture = np.interp(smooth, [smooth.min(), smooth.max()], [0, 255]).astype("u1")
    tiles = picture[:120, :150].reshape(3, 40, 3, 50, 3).swapaxes(1, 2).reshape(9, 40, 50, 3)
    shuffled = picture.copy()
    mixed = tiles[[5, 2, 8, 0, 7, 3, 1, 6, 4]].reshape(3, 3, 40, 50, 3)
    shuffled[:120, :150] = mixed.swapaxes(1, 2).reshape(120, 150, 3)
    Image.fromarray(shuffled).save(examples.folder / "shuffled.png")
    examples.run("run", "montage.toml")
    assert_array_equal(Image.open(examples.folder / "montage.png").convert("RGB"), picture)

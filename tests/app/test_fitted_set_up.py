"""With default settings, `index` fits its set-up and names no phase that is not there."""

import tomllib

import numpy as np
import pytest
from grain_map import COLUMNS, ROWS, SIZE, WIDTH
from lab import HEADER, PATTERNS, PC, Result
from model import Crystal
from scipy.ndimage import gaussian_filter

ROW, COLUMN = np.indices(SIZE) + 0.5
RADIUS = np.hypot(ROW - SIZE[0] / 2, COLUMN - SIZE[1] / 2)


def raw(scan):
    """The scan's patterns as a camera gives them, with weak bands on a bright, uneven ground."""
    return (1 + 0.04 * scan.patterns / scan.patterns.std()) * 1000 * np.exp(-((RADIUS / 40) ** 2))


def share_right(scan, result):
    return np.mean((result["status"] == 0) & (scan.errors(result) < 1))


def stored_config(result):
    return tomllib.loads(result.attributes["config"])


@pytest.mark.parametrize("start", [[0.456, 0.27, 0.55], [0.47, 0.25, 0.57], [0.5, 0.5, 0.5]])
def test_a_wrong_or_missing_centre_is_fitted_and_the_stored_config_repeats_it(lab, scan, start):
    scan.write(0.6)
    lab.edit("scan.h5", {f"{HEADER}/pc{axis}": v for axis, v in zip("xyz", start, strict=True)})
    result = lab.index()
    assert np.median(scan.errors(result)) < 0.1
    assert "detector.pc" in result.attributes["fitted"]
    assert "fitted: detector.pc" in result.run.stderr
    detector = stored_config(result)["detector"]
    np.testing.assert_allclose(detector["pc"], PC, atol=0.001)
    assert detector["fit_pc"] is False
    (lab.folder / "again.toml").write_text(result.attributes["config"])
    assert "complete" in lab.run("index", "again.toml", "--resume").stdout
    assert "another run" in lab.refusal("index", "again.toml", "--resume", detector__pc=start)
    lab.run("index", "again.toml", "--set=output.file=again.h5")
    again = Result(lab.folder / "again.h5")
    for name in ["phi1", "Phi", "phi2", "score", "status", "precision_deg"]:
        np.testing.assert_array_equal(again[name], result[name])


def test_a_right_centre_is_kept_and_a_fixed_one_gets_a_warning(lab, scan):
    scan.write(0.6)
    assert "detector.pc" not in lab.index().attributes["fitted"]
    result = lab.index(detector={"pc": [0.46, 0.27, 0.55], "fit_pc": False})
    assert "pattern centre is off" in result.run.stderr
    assert np.median(scan.errors(result)) > 0.5


def test_shards_share_the_fit(lab, scan):
    scan.write(0.6)
    off = "--set=detector.pc=[0.46, 0.26, 0.55]"
    whole = lab.index(detector__pc=[0.46, 0.26, 0.55])
    whole.path.unlink()
    for shard in ["0/2", "1/2"]:
        lab.run("index", "run.toml", off, "--shard", shard)
    lab.run("merge", *sorted(lab.folder.glob("result*")), "-o", "merged.h5")
    merged = Result(lab.folder / "merged.h5")
    np.testing.assert_array_equal(merged["phi1"], whole["phi1"])
    assert merged.attributes["fitted"] == whole.attributes["fitted"]


@pytest.mark.parametrize("flaw", ["stuck", "cross", "hits", "round", "blemish"])
@pytest.mark.parametrize("grains", ["many", "one"])
def test_a_flawed_detector_costs_nothing(lab, scan, flaw, grains):
    if grains == "one":
        scan.grain[:] = 0
    patterns = raw(scan.write(0.6))
    rng = np.random.default_rng(3)
    if flaw == "stuck":
        patterns[:, [7, 30], [40, 11]] = 65535
    elif flaw == "cross":
        patterns[:, 24] = patterns[:, :, 28] = 0
    elif flaw == "hits":
        patterns[rng.random(patterns.shape) < 0.001] = 30000
    elif flaw == "round":
        patterns *= RADIUS < 25
    else:
        patterns *= 1 - 0.3 * np.exp(-((ROW - 15) ** 2 + (COLUMN - 35) ** 2) / 18)
    lab.edit("scan.h5", {PATTERNS: patterns.astype("u2")})
    assert share_right(scan, lab.index()) >= 0.99


def test_the_mask_is_exactly_the_pixels_that_see_nothing(lab, scan):
    patterns = raw(scan.write(0.6))
    patterns[:, 24] = 0
    patterns[:, 3, 5] = 4000
    lab.edit("scan.h5", {PATTERNS: patterns.astype("u2")})
    assert f"leaves out {SIZE[1] + 1} of" in lab.index().attributes["fitted"]
    assert "mask" not in lab.index(detector__mask="none").attributes["fitted"]


def test_a_background_that_all_patterns_share_is_removed_unless_stages_are_listed(lab, scan):
    scan.unrelated(120).write(0.6)
    flaws = 12 * scan.patterns.std() * np.random.default_rng(2).normal(size=SIZE)
    lab.edit("scan.h5", {PATTERNS: (scan.patterns + flaws).astype("f4")})
    result = lab.index()
    assert share_right(scan, result) >= 0.99
    assert stored_config(result)["scan"]["background"] == "shared"
    listed = lab.index(preprocess=[], search__check=False)
    assert stored_config(listed)["preprocess"] == []
    assert share_right(scan, listed) < 0.5


def test_the_mean_pattern_leaves_a_single_crystals_bands(lab, scan):
    scan.grain[:] = 0
    lab.edit("scan.h5", {PATTERNS: raw(scan.write(0.6)).astype("u2")})
    assert share_right(scan, lab.index(scan__background="mean")) >= 0.99


@pytest.mark.parametrize("settings", [{}, {"search__mode": "exhaustive"}])
def test_an_unlisted_phase_gets_status_4_but_faint_and_blurred_grains_do_not(lab, scan, settings):
    scan.crystals.append(Crystal(225, seed=5, width=WIDTH))
    scan.phases[[1, 5]] = 1
    patterns = scan.write(np.where(scan.grain == 2, 0.25, 0.7)).patterns
    patterns[scan.grain == 3] = gaussian_filter(patterns[scan.grain == 3], (0, 0.7, 0.7))
    lab.edit("scan.h5", {PATTERNS: patterns.astype("f4")})
    result = lab.index(output__exports=["a.ctf"], **settings)
    foreign = scan.phases[scan.grain] == 1
    assert np.mean(result["status"][foreign] == 0) <= 0.02
    # The others are no better than chance, since these made-up crystals share no bands.
    assert np.mean(result["status"][foreign] == 4) >= 0.8
    assert np.mean(result["status"][~foreign] == 0) >= 0.99
    assert (result["phase_id"][result["status"] == 4] == -1).all()
    assert (result["best_phase_id"] == 0).all()
    assert "no listed phase explains" in result.run.stderr
    lines = (lab.folder / "a.ctf").read_text().splitlines()[-ROWS * COLUMNS :]
    assert [line[0] == "0" for line in lines] == list(result["phase_id"] == -1)
    lab.run("report", "result.h5", "-o", "page.html")
    assert "no listed phase explains" in (lab.folder / "page.html").read_text()


@pytest.mark.parametrize("case", ["white", "phosphor", "nlpar"])
def test_precision_is_the_true_error(lab, scan, case):
    noise = np.random.default_rng(1).normal(size=(ROWS * COLUMNS, *SIZE))
    if case == "phosphor":
        noise = gaussian_filter(noise, (0, 0.7, 0.7))
    if case != "nlpar":
        scan.unrelated()
    scan.write(0.5, noise=noise)
    result = lab.index(**({"preprocess": [{"stage": "nlpar"}]} if case == "nlpar" else {}))
    ratio = np.median(result["precision_deg"]) / np.median(scan.errors(result))
    assert 0.75 < ratio < 1.35


def test_band_contrast_rises_with_the_bands_and_goes_into_the_exports(lab, scan):
    strength = np.linspace(0.3, 0.9, 9)[scan.grain]
    scan.write(strength)
    # The noise is the same everywhere, as it is on a camera.
    scan.patterns /= np.sqrt(1 - strength**2)[:, None, None]
    lab.edit("scan.h5", {PATTERNS: raw(scan).astype("u2")})
    result = lab.index(output__exports=["a.ang", "a.ctf"])
    contrast = result["band_contrast"]
    assert (np.diff([contrast[scan.grain == g].mean() for g in range(0, 9, 2)]) > 0).all()
    np.testing.assert_allclose(np.loadtxt(lab.folder / "a.ang")[:, 5], contrast, rtol=1e-3)
    rows = (lab.folder / "a.ctf").read_text().splitlines()[-ROWS * COLUMNS :]
    assert np.corrcoef(np.loadtxt(rows)[:, 9], contrast)[0, 1] > 0.99


def test_few_grains_of_real_nickel_do_not_pass_as_ferrite(lab, data):
    """At 13 kV and a PCz of 0.36, ferrite matches one of these grains as well as nickel does."""
    (lab.folder / "run.toml").write_text("output.file = 'result.h5'")
    settings = {"scan__file": str(data / "formats/edax/edax_binary.up1")}
    settings["detector"] = {"sample_tilt": 70, "tilt": 0}
    both = lab.index(phase=[{"crystal": "ferrite"}, {"crystal": "nickel"}], **settings)
    assert (both["phase_id"] == 1).all() and "scan.kv = 20;" in both.attributes["fitted"]
    wrong = lab.index(phase=[{"crystal": "ferrite"}], **settings)
    assert "check that the listed phase is right" in wrong.attributes["warnings"]

"""The files of versions from 0.2.0 on, whose runs are in `auto` mode."""

import json
import shutil

import h5py
import numpy as np
import orix.io
import pytest
from lab import ROOT, Result
from model import apart_deg, from_bunge

VERSIONS = sorted(path.parent for path in ROOT.glob("tests/compatibility/*/auto.h5"))
SAME_DEG = 0.05  # Another processor may stop refining a step sooner.


@pytest.fixture(params=VERSIONS, ids=lambda path: path.name)
def old(request, lab):
    shutil.copytree(request.param, lab.folder, dirs_exist_ok=True)
    return Result(lab.folder / "auto.h5")


def assert_alike(new, old):
    for name in ["phase_id", "status", "grain_id", "x", "y"]:
        assert (new[name] == old[name]).all(), name
    assert apart_deg(new.orientations, old.orientations).max() < SAME_DEG
    for name in ["score", "band_contrast", "image_quality", "adp", "virtual/top"]:
        np.testing.assert_allclose(new[name], old[name], atol=2e-3, err_msg=name)


def test_the_config_and_the_master_give_the_same_answers(lab, old, backend):
    with h5py.File(lab.folder / "scan.h5") as file:
        data = file["Scan 1/EBSD/CrystalMap/crystal_map/data"]
        truth = from_bunge(np.stack([data[name] for name in ["phi1", "Phi", "phi2"]], -1))
    assert apart_deg(old.orientations, truth).max() < 0.3
    new = lab.index(compute__backend=backend, output__file="result.h5")
    assert_alike(new, old)
    assert "warning" not in new.run.stderr


def test_the_result_opens_in_every_command(lab, old):
    assert "complete already" in lab.run("index", "run.toml", "--resume").stdout
    facts = json.loads(lab.run("inspect", "auto.h5", "--json").stdout)
    assert (facts["indexed"], facts["warnings"]) == (48, [])
    lab.run("report", "auto.h5", "-o", "report.html", "--figures=figures")
    assert "48 of 48 points indexed" in (lab.folder / "report.html").read_text()
    assert {"band_contrast", "virtual_top"} <= {path.stem for path in lab.folder.glob("figures/*")}
    lab.run("export", "auto.h5", "-o", "map.ang")
    exported = from_bunge(orix.io.load(str(lab.folder / "map.ang")).rotations.to_euler())
    assert apart_deg(exported, old.orientations).max() < 0.01
    lab.run("export", "auto.h5", "--grains", "-o", "grains.csv")
    points = np.genfromtxt(lab.folder / "grains.csv", delimiter=",", names=True)["points"]
    assert points.tolist() == old["grains/points"].tolist()


def test_the_shards_merge(lab, old):
    lab.run("merge", *lab.folder.glob("auto.shard-*.h5"), "-o", "merged.h5")
    merged = Result(lab.folder / "merged.h5")
    for name in ["phi1", "Phi", "phi2", "score", "matches/index", "dictionary/euler"]:
        assert merged[name].tobytes() == old[name].tobytes(), name
    assert_alike(merged, old)


def test_the_saved_progress_resumes(lab, old):
    run = lab.run("index", "run.toml", "--resume", "--set=output.file=stopped.h5")
    new = Result(lab.folder / "stopped.h5")
    same_search = new.attributes["identity"] == old.attributes["identity"]
    assert ("1 of 1 tiles were saved" if same_search else "searched again") in run.stderr
    assert_alike(new, old)


def test_the_dictionary_and_the_network_give_the_same_answers(lab, old):
    lab.run("index", "stored.toml", "--set=output.file=new.h5")
    assert_alike(Result(lab.folder / "new.h5"), Result(lab.folder / "matched.h5"))
    lab.run("run", "filter.toml", "--set=output.file=images.h5")
    with (
        h5py.File(lab.folder / "images.h5") as new,
        h5py.File(lab.folder / "filtered.h5") as before,
    ):
        images = before["images"][()]
        assert images.std() > 0.01
        np.testing.assert_allclose(new["images"], images, atol=1e-5 * abs(images).max())

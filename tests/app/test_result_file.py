"""The result as orix and h5py see it."""

import h5py
import numpy as np
import orix.io
import pytest
from lab import Result, write_crystal
from model import Crystal, apart_deg, from_bunge, point_group, proper_rotations
from scipy.spatial.transform import Rotation


def all_among(matrices, group):
    return all(abs(group - matrix).max((1, 2)).min() < 1e-9 for matrix in matrices)


def test_orix_reads_the_map(lab):
    lab.write_master(Crystal(194), "second.h5")
    lab.patterns[5] = 0
    lab.patterns[8] = lab.simulate(lab.truth[8:9], Crystal(194))
    lab.write_scan(lab.patterns, (3, 4))
    result = lab.index(phase__0__name="<b>first</b>, 'x'", phase__1__master="second.h5")
    loaded = orix.io.load(str(result.path))
    assert (loaded.shape, loaded.dy, loaded.dx, loaded.scan_unit) == ((3, 4), 0.5, 0.25, "um")
    assert loaded.phases.names == ["not_indexed", "<b>first</b>, 'x'", "second"]
    assert [loaded.phases[i].point_group.name for i in (0, 1)] == ["m-3m", "6/mmm"]
    assert loaded.phases[1].structure.lattice.abcABG() == pytest.approx([4, 4, 4, 90, 90, 120])
    assert loaded.phase_id.tolist() == [0] * 5 + [-1, 0, 0, 1, 0, 0, 0]
    assert loaded["second"].size == 1
    cubic = loaded.phase_id == 0
    assert apart_deg(from_bunge(loaded.rotations.to_euler()), lab.truth)[cubic].max() < 1.5
    assert loaded.score[cubic].min() > 0.5


@pytest.mark.parametrize(
    ("region", "shape"), [([1, 1, 2, 3], (2, 3)), ([2, 0, 1, 4], (4,)), ([0, 3, 3, 1], (3,))]
)
def test_orix_reads_regions_and_lines(lab, region, shape):
    assert orix.io.load(str(lab.index(scan__region=region).path)).shape == shape


def test_our_operators_and_those_that_orix_takes_are_right_for_all_space_groups(lab):
    for number in range(1, 231):
        with h5py.File(lab.folder / f"{number}.h5", "w") as file:
            file["EMData"] = h5py.ExternalLink("master.h5", "EMData")
            write_crystal(file, number)
    phases = [{"master": f"{number}.h5"} for number in range(1, 231)]
    result = lab.index(phase=phases, search__cubochoric_steps=1)
    with h5py.File(result.path, "r+") as file:  # orix drops the phases that no point has.
        for name, column in list(file["crystal_map/data"].items()):
            values = np.arange(230) if name == "phase_id" else np.resize(column, 230)
            del file["crystal_map/data"][name]
            file["crystal_map/data"][name] = values
    loaded = orix.io.load(str(result.path))
    for number in range(1, 231):
        ours = Rotation.from_quat(np.roll(result[f"phases/{number - 1}/rotations"], -1, 1))
        assert len(ours) == len(proper_rotations(number)), number
        assert all_among(proper_rotations(number), ours.as_matrix()), number
        theirs = loaded.phases[number - 1].point_group
        matrices = theirs.to_matrix() * np.where(theirs.improper, -1, 1)[:, None, None]
        assert all_among(matrices, point_group(number)), number


def test_every_dataset_has_units_and_a_description(lab):
    result = lab.index()
    with h5py.File(result.path) as file:
        for name in result:
            dataset = file.get(name) or file[f"crystal_map/data/{name}"]
            assert isinstance(dataset.attrs["units"], str), name
            assert dataset.attrs["description"], name
    assert result.attributes["format_version"] == 1
    assert result.attributes["program_version"] in lab.run("--version").stdout
    assert 0 < result.attributes["seconds.prepare"] < result.attributes["seconds.total"]
    size = (lab.folder / "scan.h5").stat().st_size
    assert result.attributes["fingerprint.scan.file"].startswith(f"{size}:")


@pytest.mark.parametrize("kind", ["u1", "u2", "f4"])
@pytest.mark.parametrize("mode", ["auto", "exhaustive"])
def test_virtual_detectors_are_the_means_of_the_raw_thirds(lab, kind, mode):
    levels = lab.patterns - lab.patterns.min()
    patterns = (levels / levels.max() * (250 if kind == "u1" else 60_000)).astype(kind)
    patterns[5] = 7
    lab.write_scan(patterns, (3, 4))
    result = lab.index(search__mode=mode, detector__mask="circle")
    for name, third in zip(
        ["top", "middle", "bottom"], np.split(patterns, [8, 17], 1), strict=True
    ):
        np.testing.assert_allclose(result[f"virtual/{name}"], third.mean((1, 2), float), rtol=1e-6)


def test_the_stored_config_repeats_the_run_from_anywhere(lab):
    name = 'α-Ti "x"\\'
    first = lab.index(phase__0__name=name, scan__region=[0, 1, 2, 2], search__keep=7)
    assert first["crystal_map/header/phases/0/name"][0].decode() == name
    assert "pc = [0.45, 0.27, 0.55]" in first.attributes["config"]
    (lab.folder / "elsewhere").mkdir()
    (lab.folder / "elsewhere/again.toml").write_text(first.attributes["config"])
    lab.run("index", "elsewhere/again.toml", "--set", "output.file=again.h5")
    assert Result(lab.folder / "again.h5").same_as(first)

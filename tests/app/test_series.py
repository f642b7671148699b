"""Several scans with one config, and what scripts read about a run."""

import json
import shutil
import signal
import subprocess

import pytest
from held_run import HeldRun
from lab import ONE_MACHINE, PROGRAM, ROOT, Result, assignments
from model import apart_deg, random_orientations

OUTPUT = assignments({"output": {"file": "{scan}-result.h5", "exports": ["{scan}.ang"]}})
SCANS = ["a.h5", "b 2.h5", "c.v1.h5"]


@pytest.fixture
def truths(lab):
    found = {}
    for seed, name in enumerate(SCANS):
        found[name] = random_orientations(12, seed)
        lab.write_scan(lab.simulate(found[name]), (3, 4))
        (lab.folder / "scan.h5").rename(lab.folder / name)
    return found


def index(lab, *arguments, **keywords):
    return lab.run("index", "run.toml", *OUTPUT, *arguments, **keywords)


def assert_right(lab, truths, names):
    for name in names:
        stem = name.removesuffix(".h5")
        result = Result(lab.folder / f"{stem}-result.h5")
        assert apart_deg(result.orientations, truths[name]).max() < 2
        assert (lab.folder / f"{stem}.ang").exists()


def test_each_result_is_that_of_a_run_of_its_own(lab, truths):
    index(lab, *SCANS)
    assert_right(lab, truths, SCANS)
    assert lab.index(scan__file=SCANS[2]).same_as(Result(lab.folder / "c.v1-result.h5"))


@pytest.mark.parametrize("devices", [[], ["--set=compute.device=[0, 0]"]])
def test_a_bad_scan_stops_no_other_and_resume_skips_the_finished(lab, truths, devices):
    good = (lab.folder / SCANS[1]).read_bytes()
    (lab.folder / SCANS[1]).write_bytes(good[:3000])
    run = index(lab, *SCANS, *devices, code=2)
    assert run.stderr.splitlines()[-1].endswith(
        f"scans failed, for the reasons above: {lab.folder / SCANS[1]}"
    )
    assert_right(lab, truths, SCANS[::2])

    (lab.folder / SCANS[1]).write_bytes(good)
    everything = sorted(lab.folder.glob("[abc]*.h5"))  # This finds the results too.
    lines = index(lab, *everything, "--resume", "--json").stdout.splitlines()
    assert [json.loads(line)["already_complete"] for line in lines] == [True, False, True]
    assert_right(lab, truths, SCANS)


def test_the_exit_code_is_the_worst(lab, truths):
    lab.write_scan(lab.simulate(truths["a.h5"])[:, ::-1], (3, 4))
    run = index(lab, "scan.h5", "a.h5", "--json", code=1)
    flipped, good = map(json.loads, run.stdout.splitlines())
    assert (flipped["exit_code"], good["exit_code"]) == (1, 0)
    assert "upside down" in flipped["error"]
    index(lab, "absent.h5", "scan.h5", code=2)


def test_phases_are_prepared_once_and_their_warnings_reach_every_result(lab, truths):
    lab.edit("master.h5", {"CrystalData/SpaceGroupNumber": [194]})
    lab.edit("master.h5", {"CrystalData/LatticeParameters": [0.4, 0.4, 0.6, 90, 90, 120]})
    run = index(lab, *SCANS[:2], "--quiet", "--set=search.check=false")
    for name in SCANS[:2]:
        assert (
            run.stderr.count(f"warning: {name[:-3]}: {lab.folder}/master.h5 lacks the symmetry")
            == 1
        )
        facts = json.loads(lab.run("inspect", name[:-3] + "-result.h5", "--json").stdout)
        assert sum("lacks the symmetry" in warning for warning in facts["warnings"]) == 1

    settings = {"phase": [{"crystal": "nickel", "min_spacing": 1}], "scan__kv": 20}
    settings |= {"compute__cache": "", "search__check": False, "search__cubochoric_steps": 5}
    first, second = index(lab, *SCANS[:2], "--overwrite", *assignments(settings)).stderr.split(
        "scan 2 of"
    )
    assert "simulating" in first and "simulating" not in second


@pytest.mark.parametrize(
    ("scans", "output", "complaint"),
    [
        (SCANS, {"file": "one.h5"}, "both be written to /one.h5; put {scan}"),
        (SCANS, {"file": "{scan}.r.h5", "exports": ["m.ctf"]}, "both be written to /m.ctf"),
        (["a.h5", "./a.h5"], {"file": "{scan}.r.h5"}, "both be written to /a.r.h5"),
        (["c", "c.v1.h5"], {"file": "{scan}.v1.h5"}, "would replace the scan /c.v1.h5"),
    ],
)
def test_names_that_clash_are_refused_before_any_work(lab, truths, scans, output, complaint):
    assert complaint in lab.refusal("index", "run.toml", *scans, "--overwrite", output=output)


def test_names_are_relative_to_where_they_were_written(lab, truths):
    (lab.folder / "configs").mkdir()
    text = 'phase = [{master = "../master.h5"}]\noutput.file = "out/{scan}/result.h5"'
    (lab.folder / "configs/run.toml").write_text(text)
    lab.run("index", "configs/run.toml", "a.h5")
    result = Result(lab.folder / "configs/out/a/result.h5")
    assert apart_deg(result.orientations, truths["a.h5"]).max() < 0.5
    assert "{scan}" not in result.attributes["config"]
    assert "after the config on the command line" in lab.refusal("index", "configs/run.toml")


def test_each_scan_can_have_its_own_starting_map(lab, truths):
    index(lab, *SCANS[:2])
    again = ["--set=search.mode=auto", "--set=output={file='{scan}-again.h5'}", "--overwrite"]
    assert "warning" not in index(lab, *SCANS[:2], *again, "--set=search.start={scan}.ang").stderr
    second = Result(lab.folder / "b 2-again.h5")
    assert (second["source"] == 3).any() and '/b 2.ang"' in second.attributes["config"]
    assert "for every scan" in index(lab, *SCANS[:2], *again, "--set=search.start=a.ang").stderr


def test_a_calibrated_config_still_serves_the_whole_series(lab, truths):
    (lab.folder / "fitted").mkdir()
    lab.run("calibrate", "run.toml", *OUTPUT, "--set=scan.file=a.h5", "-o", "fitted/run.toml")
    lab.run("index", "fitted/run.toml", *SCANS[1:])
    assert_right(lab, truths, SCANS[1:])


def test_python_names_the_output_after_a_file_but_not_after_an_array(lab, truths, kikudex):
    indexer = kikudex.Indexer("master.h5", output={"file": "{scan}/result.h5"})
    indexer.index("a.h5")
    assert apart_deg(Result(lab.folder / "a/result.h5").orientations, truths["a.h5"]).max() < 0.5
    with pytest.raises(kikudex.InputError, match="an array has none"):
        indexer.index(lab.patterns)


def test_a_signal_stops_the_whole_series(lab, truths):
    (lab.folder / "a.h5").rename(lab.folder / "result.hdf5")
    (lab.folder / SCANS[1]).rename(lab.folder / "second.hdf5")
    with HeldRun(lab, "result.hdf5", "second.hdf5", "--set=output.file={scan}.h5") as run:
        run.run_until("run")
        assert run.end_by(signal.SIGTERM) == 75
    assert not list(lab.folder.glob("second.h5*"))


def test_mpi_ranks_take_whole_scans(lab, truths):
    if not shutil.which("mpirun") or b"libmpi" not in subprocess.check_output(["ldd", PROGRAM]):
        pytest.skip("built without MPI")
    mpi = {"launcher": ["mpirun", "-n", "2"], "env": ONE_MACHINE}
    run = index(lab, "a.h5", "absent.h5", *SCANS[1:], code=2, **mpi)
    assert "1 of 4 scans failed" in run.stderr
    assert_right(lab, truths, SCANS)


def test_the_summary_as_json_has_the_counts_of_the_result(lab):
    lab.patterns[:2] = 0
    lab.write_scan(lab.patterns, (3, 4))
    summary = json.loads(lab.run("index", "run.toml", "--json", "--quiet").stdout)
    result = Result(lab.folder / "result.h5")
    assert summary["result"] == str(result.path) and summary["grains"] == 10
    assert (summary["points"], summary["indexed"], summary["no_usable_pattern"]) == (12, 10, 2)
    assert summary["phases"] == [{"name": "master", "points": 10}]
    assert summary["mean_score"] == pytest.approx(result["score"][2:].mean())
    assert summary["warnings"] == result.attributes["warnings"].splitlines() != []
    manual = (ROOT / "docs/series.md").read_text()
    assert all(f"`{key}`" in manual for key in summary)


def test_inspect_knows_shards_and_networks(lab):
    old = ROOT / "tests/compatibility/0.1.0"
    shards = [
        json.loads(lab.run("inspect", path, "--json").stdout)
        for path in sorted(old.glob("*shard*"))
    ]
    assert [(s["kind"], s["shard"], s["shards"]) for s in shards] == [
        ("shard", i, 2) for i in (0, 1)
    ]
    assert sum(shard["points"] for shard in shards) == 12 and shards[0]["map_shape"] == [3, 4]
    network = json.loads(lab.run("inspect", old / "network.h5", "--json").stdout)
    assert (network["kind"], network["weights"]) == ("network", 3 + 27 + 1 + 27)
    assert network["stages"] == ["standardize", "correlate", "leaky_relu", "correlate"]


def test_figures_of_several_results_are_refused(lab):
    lab.index()
    arguments = ["report", "result.h5", "result.h5", "-o", "r.html"]
    assert "take one result" in lab.refusal(*arguments, "--figures=figures")
    assert "scan.h5: this is not a result" in lab.refusal(*arguments, "scan.h5")
    shard = ROOT / "tests/compatibility/0.1.0/result.shard-0-of-2.h5"
    assert "shards among these files" in lab.run(*arguments, shard).stderr

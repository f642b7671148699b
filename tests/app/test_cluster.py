"""The same result however a run is cut up, stopped or killed."""

import contextlib
import shutil
import signal
import subprocess

import pytest
from held_run import HeldRun
from lab import ONE_MACHINE, PROGRAM, Lab, Result, assignments

CONFIG = """
scan = {{file = "{folder}/noisy.h5", map_shape = [100, 150], step_um = 1}}
detector = {{shape = [32, 32], pc = [0.45, 0.27, 0.55], sample_tilt = 70, tilt = 6}}
phase = [{{crystal = "nickel", min_spacing = 0.8}}]
search = {{mode = "fast"}}
simulate = {{correlation = 0.27}}
compute = {{backend = "cpu", cache = "{folder}/cache"}}
output = {{file = "result.h5"}}
"""


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    """Six tiles, noisy enough for neighbours to matter."""
    lab = Lab(tmp_path_factory.mktemp("cluster"))
    (lab.folder / "run.toml").write_text(CONFIG.format(folder=lab.folder))
    lab.run("simulate", "run.toml", "-o", "noisy.h5")
    result = lab.index()
    assert (result["source"] == 2).sum() > 500
    return result


@pytest.fixture
def job(lab, expected):
    shutil.copy(expected.path.parent / "run.toml", lab.folder)
    return lab


@contextlib.contextmanager
def held_after(lab, name, *arguments):
    """A run that stands still just after it has saved this file of its progress."""
    with HeldRun(lab, "--set=compute.threads=1", *arguments) as run:
        run.run_until(name)
        yield run


def is_right(lab, expected, name="result.h5"):
    return Result(lab.folder / name).same_as(expected) and not any(lab.folder.glob("*.progress"))


@pytest.mark.parametrize("how", [signal.SIGUSR1, signal.SIGTERM, signal.SIGINT])
def test_signals_are_heard_after_an_opencl_driver_has_been_loaded(job, how):
    with held_after(job, "run", "--set=compute.backend=auto") as run:
        assert run.end_by(how) == 75


@pytest.mark.parametrize("how", [signal.SIGUSR1, signal.SIGKILL])
def test_a_stopped_run_resumes_with_what_it_saved(job, expected, how):
    with held_after(job, "tile-1") as run:
        assert run.end_by(how) == (-how if how == signal.SIGKILL else 75)
    assert not (job.folder / "result.h5").exists()
    assert "--resume" in job.refusal()
    tile = job.folder / "result.h5.progress/tile-0"
    tile.write_bytes(tile.read_bytes()[:-100] + bytes(100))
    run = job.run("index", "run.toml", "--resume")
    assert "of 6 tiles were saved" in run.stderr
    assert is_right(job, expected)


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT])
def test_another_run_is_refused_before_the_first_tile(job, expected, how):
    with held_after(job, "run") as run:
        assert "another run is writing" in job.refusal("index", "run.toml", "--overwrite")
        assert run.end_by(how) == 75
    resume = ["index", "run.toml", "--resume"]
    assert "search.keep is 20 there and 7 here" in job.refusal(*resume, search__keep=7)
    scan = bytearray((expected.path.parent / "noisy.h5").read_bytes())
    (job.folder / "other.h5").write_bytes(scan + bytes(8))
    assert "scan.file is the file" in job.refusal(*resume, scan__file="other.h5")


def test_a_complete_result_is_left_alone_and_gets_its_missing_exports(job, expected):
    result = job.folder / "result.h5"
    shutil.copy(expected.path, result)
    shutil.copy(expected.path.parent / "noisy.h5", job.folder / "moved.h5")
    written = result.stat().st_mtime_ns
    resume = ["index", "run.toml", "--resume"]
    changes = assignments({"output__exports": ["map.ang"], "scan__file": "moved.h5"})
    assert "complete" in job.run(*resume, *changes).stdout
    assert (job.folder / "map.ang").exists()
    assert "refine.mode" in job.refusal(*resume, refine__mode="mean")
    assert result.stat().st_mtime_ns == written


def test_a_full_disk_loses_only_unsaved_tiles(job, expected):
    limited = ["prlimit", "--fsize=2000000"]
    assert "writing failed" in job.run("index", "run.toml", code=1, launcher=limited).stderr
    away = {"search__start": "unmounted/map.ang"}
    assert "unmounted" in job.refusal("index", "run.toml", "--resume", "--overwrite", **away)
    (job.folder / "result.h5.progress/run").write_bytes(b"")
    assert "6 of 6 tiles were saved" in job.run("index", "run.toml", "--resume").stderr
    assert is_right(job, expected)


def test_shards_merge_to_the_same_result(job, expected):
    exports = assignments({"output__exports": ["map.ctf"]})
    shards = [f"result.shard-{i}-of-7.h5" for i in range(7)]
    for i in range(7):  # One more than there are tiles.
        job.run("index", "run.toml", f"--shard={i}/7", "--resume", *exports)
    assert not (job.folder / "map.ctf").exists()

    def refusal(*names):
        return job.refusal("merge", *names, "-o", "merged.h5")

    assert "missing: 2, 6" in refusal(*shards[:2], *shards[3:6])
    assert "shard 3 is given twice" in refusal(*shards, shards[3])
    assert "not a shard" in refusal("scan.h5")
    other = assignments({"search__keep": 3, "output__file": "other.h5"})
    job.run("index", "run.toml", "--shard=0/7", *other)
    assert "search.keep" in refusal(*shards[1:], "other.shard-0-of-7.h5")
    assert "0 to N - 1" in job.refusal("index", "run.toml", "--shard=7/7")
    job.run("merge", *shards[::-1], "-o", "merged.h5")
    assert is_right(job, expected, "merged.h5")
    assert (job.folder / "map.ctf").exists()


def test_the_geometry_in_the_scans_file_is_part_of_the_run(lab):
    first = lab.index()
    assert "detector.tilt = 6" in first.attributes["identity"]
    (lab.folder / "stored.toml").write_text(first.attributes["config"])
    assert "complete" in lab.run("index", "stored.toml", "--resume").stdout


def test_exports_follow_shards_that_have_moved(lab):
    (lab.folder / "node").mkdir()
    output = {"file": "node/a.h5", "exports": ["node/a.ang"]}
    lab.run("index", "run.toml", "--shard=0/1", *assignments({"output": output}))
    (lab.folder / "node").rename(lab.folder / "home")
    lab.run("merge", "home/a.shard-0-of-1.h5", "-o", "home/a.h5")
    assert (lab.folder / "home/a.ang").exists()


def test_several_devices_in_one_process_share_the_tiles(job, expected):
    assert "each of 2 ranks" in job.index(compute__device=[0, 1]).run.stdout
    assert is_right(job, expected)


def test_mpi_ranks_go_on_from_a_plain_run(job, expected):
    if not shutil.which("mpirun") or b"libmpi" not in subprocess.check_output(["ldd", PROGRAM]):
        pytest.skip("built without MPI")
    with held_after(job, "tile-1") as run:
        run.end_by(signal.SIGKILL)
    mpi = {"launcher": ["mpirun", "-n", "3"], "env": ONE_MACHINE}
    run = job.run("index", "run.toml", "--resume", "--set=search.keep=7", code=2, **mpi)
    assert run.stderr.count("error: ") == 1
    run = job.run("index", "run.toml", "--resume", "--set=compute.cache=", **mpi)
    assert run.stdout.count("each of 3 ranks") == 1
    assert is_right(job, expected)

"""The Python package, on arrays and paths."""

import inspect
import logging
import signal
import subprocess
import sys
import threading
import tomllib
from concurrent.futures import ThreadPoolExecutor

import dask.array
import h5py
import numpy as np
import orix.io
import pytest
import zarr
from grain_map import COLUMNS, ROWS, SIZE, WIDTH
from lab import DETECTOR, PC, ROOT, TILT, Result
from model import Crystal, apart_deg, from_bunge, to_bunge, unit_rows

TILTS = {"sample_tilt": 70, "tilt": TILT}


@pytest.fixture
def patterns(scan):
    """The map's patterns in 8 bits, which the lab's scan then holds too."""
    values = scan.write(0.6).patterns
    values = np.round(127 * (values - values.min()) / np.ptp(values)).astype("u1")
    scan.lab.write_scan(values, (ROWS, COLUMNS))
    return values.reshape(ROWS, COLUMNS, *SIZE)


@pytest.fixture
def indexer(kikudex, scan):
    return kikudex.Indexer("master.h5", DETECTOR, compute={"backend": "cpu"})


def errors(xmap, scan):
    return apart_deg(from_bunge(xmap.rotations.to_euler()), scan.orientations[scan.grain])


def assert_same_maps(ours, theirs):
    detectors = {"virtual_top", "virtual_middle", "virtual_bottom"}
    assert set(ours.prop) == {*theirs.prop, "scores", *detectors}
    for name, values in theirs.prop.items():
        assert ours.prop[name].dtype == values.dtype
        np.testing.assert_array_equal(ours.prop[name], values, err_msg=name)
    np.testing.assert_allclose(ours.rotations.data, theirs.rotations.data, atol=1e-12)
    np.testing.assert_array_equal(ours.phase_id, theirs.phase_id)
    assert (ours.shape, ours.dx, ours.dy) == (theirs.shape, theirs.dx, theirs.dy)
    assert ours.scan_unit == theirs.scan_unit
    assert repr(ours.phases) == repr(theirs.phases)


def test_a_path_and_an_array_give_what_the_program_does(kikudex, lab, scan, patterns):
    off = {"pc": (0.46, 0.27, 0.55), **TILTS}
    expected = orix.io.load(str(lab.index(detector=off).path))
    settings = {"compute": {"backend": "cpu"}, "scan": {"step_um": (0.5, 0.25)}}
    for given in [lab.folder / "scan.h5", patterns]:
        xmap = kikudex.index(given, "master.h5", off, **settings)
        assert_same_maps(xmap, expected)
    assert np.median(errors(xmap, scan)) < 0.1
    np.testing.assert_array_equal(xmap.scores, xmap.score)


def test_every_layout_and_type_gives_the_same_scores_from_three_threads(lab, indexer, patterns):
    with h5py.File("flat.h5", "w") as file:
        file.create_dataset("a", data=patterns, chunks=(5, 7, *SIZE), compression="lzf")
    wider = np.zeros((ROWS, COLUMNS, SIZE[0], 2 * SIZE[1]), "u1")
    wider[..., ::2] = patterns
    frozen = patterns.copy()
    frozen.flags.writeable = False
    np.save("a.npy", patterns)
    with h5py.File("flat.h5") as file, ThreadPoolExecutor(3) as threads:
        others = [
            *(
                patterns.astype(dtype)
                for dtype in ["i1", "u2", ">u2", "i4", "u8", "f2", "f4", "f8"]
            ),
            np.asfortranarray(patterns),
            patterns[::-1, :, ::-1].copy()[::-1, :, ::-1],
            wider[..., ::2],
            frozen,
            np.load("a.npy", mmap_mode="r"),
            dask.array.from_array(patterns, (5, 5, 16, 60)),
            zarr.array(patterns, chunks=(7, 4, *SIZE)),
            file["a"],
        ]
        expected = indexer.index(patterns).score
        for xmap in threads.map(indexer.index, others):
            np.testing.assert_allclose(xmap.score, expected, atol=1e-4)


def test_a_stack_is_a_line_unless_it_is_given_a_shape(kikudex, scan, indexer, patterns):
    stack = patterns.reshape(-1, *SIZE)
    assert indexer.index(stack[:40]).shape == (40,)
    assert errors(indexer.index(stack[:1]), scan.unrelated(1)) < 0.5
    folded = kikudex.index(
        dask.array.from_array(stack, (50, -1, -1)),
        "master.h5",
        DETECTOR,
        scan={"map_shape": (ROWS, COLUMNS)},
    )
    np.testing.assert_allclose(folded.score, indexer.index(patterns).score, atol=1e-4)


class Repeated:
    """A lazy map of any size, which counts what is read of it."""

    def __init__(self, patterns, shape, fails_after=np.inf):
        self.patterns, self.fails_after = patterns, fails_after
        self.shape, self.dtype = (*shape, *SIZE), patterns.dtype
        self.counts, self.threads = [], set()

    def __getitem__(self, place):
        rows, columns = (np.arange(part.start, part.stop) for part in place)
        self.counts.append(rows.size * columns.size)
        self.threads.add(threading.get_ident())
        if len(self.counts) > self.fails_after:
            raise OSError("the disk is gone")
        return self.patterns[np.ix_(rows % ROWS, columns % COLUMNS)]


def test_a_map_of_24_gigabytes_is_read_a_block_at_a_time(kikudex, patterns):
    huge = Repeated(patterns, (3000, 3000))
    xmap = kikudex.index(huge, "master.h5", DETECTOR, scan={"region": (0, 0, 40, 70)})
    assert xmap.shape == (40, 70)
    assert xmap.is_indexed.all()
    assert max(huge.counts) <= 1024
    assert len(huge.counts) < 150
    assert huge.threads == {threading.get_ident()}


@pytest.mark.parametrize("good_reads", [0, 5, 40])
def test_an_exception_in_a_read_comes_out_and_harms_nothing(indexer, patterns, good_reads):
    with pytest.raises(OSError, match="the disk is gone"):
        indexer.index(Repeated(patterns, (320, 320), good_reads))
    assert indexer.index(patterns).is_indexed.all()


def test_masks_are_true_where_they_leave_out(kikudex, scan, indexer, patterns):
    points = np.eye(ROWS, COLUMNS, dtype=bool)
    pixels = np.zeros(SIZE, bool)
    pixels[:, :30] = True
    spoilt = np.where(pixels, np.random.default_rng(1).integers(0, 255, patterns.shape), patterns)
    xmap = indexer.index(spoilt, navigation_mask=points, signal_mask=pixels)
    np.testing.assert_array_equal(xmap.status, 3 * points.ravel())
    assert np.median(xmap.score[xmap.is_indexed]) > 0.5 > np.median(indexer.index(spoilt).score)
    for name, mask in [("navigation_mask", points), ("signal_mask", pixels)]:
        with pytest.raises(kikudex.InputError, match=f"{name} is .* give it the shape"):
            indexer.index(patterns, **{name: mask.T})
        with pytest.raises(kikudex.InputError, match=f"{name} leaves out everything"):
            indexer.index(patterns, **{name: mask | True})


def test_a_map_in_memory_serves_as_a_start(indexer, patterns):
    first = indexer.index(patterns)
    assert np.mean(indexer.index(patterns, start=first).source == 3) > 0.9


def test_phases_keep_their_numbers_when_some_do_not_occur(kikudex, lab, patterns):
    lab.write_master(Crystal(194, 5, width=WIDTH), "absent.h5")
    xmap = kikudex.index(patterns, ["absent.h5", {"master": "master.h5", "name": "né"}], DETECTOR)
    assert (xmap.phase_id == 1).all()
    assert xmap.phases[1].name == "né"
    with pytest.warns(UserWarning, match="no usable pattern") as caught:
        blank = kikudex.index(np.zeros((2, 3, *SIZE)), "master.h5", DETECTOR)
    assert caught[0].filename == __file__
    assert not blank.is_indexed.any()


def test_the_output_is_a_result_file_that_is_never_replaced_unasked(kikudex, lab, patterns):
    output = {"file": "r.h5", "exports": ["r.ang", "r.html"]}
    xmap = kikudex.index(patterns, "master.h5", DETECTOR, output=output)
    assert_same_maps(xmap, orix.io.load("r.h5"))
    assert Result("r.h5")["grains/points"].tolist() == [80] * 9
    assert "indexed from memory" in (lab.folder / "r.html").read_text()
    with pytest.raises(kikudex.InputError, match="overwrite=True"):
        kikudex.index(patterns, "master.h5", DETECTOR, output=output)
    kikudex.index(patterns[:5], "master.h5", DETECTOR, output=output, overwrite=True)
    assert len(np.loadtxt("r.ang")) == 5 * COLUMNS
    with pytest.raises(kikudex.InputError, match="an input"):
        kikudex.index("scan.h5", "master.h5", output={"file": "scan.h5"}, overwrite=True)


def test_simulated_patterns_are_those_of_the_model(kikudex, lab, scan, indexer):
    truth = scan.orientations[:3]
    expected = unit_rows(lab.simulate(truth, scan.crystals[0], SIZE))
    for given in [to_bunge(truth), orix.quaternion.Rotation.from_euler(to_bunge(truth))]:
        images = indexer.simulate(given, SIZE)
        assert images.shape == (3, *SIZE)
        assert (unit_rows(images) * expected).sum(1).min() > 0.99
    assert indexer.simulate(np.zeros((0, 3)), SIZE).shape == (0, *SIZE)
    for arguments in [(np.zeros(4), SIZE), (np.zeros(3), (1, 5)), (np.zeros(3), SIZE, 1)]:
        with pytest.raises(kikudex.InputError):
            indexer.simulate(*arguments)
    with pytest.raises(kikudex.InputError, match="detector.pc"):
        kikudex.Indexer("master.h5", TILTS).simulate(np.zeros(3), SIZE)


def test_calibrate_gives_a_dict_that_serves_as_a_detector(kikudex, scan, patterns):
    given = {"pc": (0.46, 0.72, 0.55), "pc_convention": "edax", "mask": "none", **TILTS}
    fitted = kikudex.calibrate(patterns, "master.h5", given)
    np.testing.assert_allclose(fitted["pc"], PC, atol=0.001)
    assert fitted["mask"] == "none"
    xmap = kikudex.index(patterns, "master.h5", fitted | {"fit_pc": False})
    assert np.median(errors(xmap, scan)) < 0.1
    assert kikudex.calibrate("scan.h5", "master.h5")["tilt"] == TILT


def test_a_wrong_set_up_raises_with_its_fix(kikudex, indexer, patterns):
    with pytest.raises(kikudex.SetUpError, match='flip = "vertical"'):
        indexer.index(patterns[:, :, ::-1])


CYCLE = {}
CYCLE["again"] = CYCLE


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (dict(patterns=np.zeros(SIZE)), r"shape \(48, 56\).*\(N, H, W\)"),
        (dict(patterns=np.zeros((1, 1, 1, *SIZE))), r"\(N, H, W\)"),
        (dict(patterns=np.zeros((0, *SIZE))), "at least one pattern"),
        (dict(patterns=np.float32(1)), r"\(N, H, W\)"),
        (dict(patterns=dask.array.zeros(5)), r"\(N, H, W\)"),
        (dict(patterns=np.zeros((2, 1, 60))), "1 x 60"),
        (dict(patterns=np.zeros((2, *SIZE), complex)), "complex128; give integers"),
        (dict(patterns=np.zeros((2, *SIZE), object)), "object; give integers"),
        (dict(patterns=None), "NoneType; give an array"),
        (dict(patterns=[[1], [2, 3]]), "equal lengths"),
        (dict(patterns="lost.h5"), "lost.h5"),
        (dict(phases=[]), "phase is empty"),
        (dict(phases="nickle"), "nickel"),
        (dict(phases=3), "int; give a built-in name"),
        (dict(phases={"mastr": "master.h5"}), "'master'"),
        (dict(detector=None), "detector.sample_tilt is missing"),
        (dict(detector=PC), "tuple; give a dict"),
        (dict(detector={**DETECTOR, "pc": (1, 2)}), "detector.pc"),
        (dict(search={"kep": 5}), "'keep'"),
        (dict(search={"keep": 10**30}), "too large"),
        (dict(search={"keep": print}), "search.keep is of the type"),
        (dict(search=5), "search"),
        (dict(search=CYCLE), "nested too deeply"),
        (dict(serach={}), "'search'"),
        (dict(scan={"file": "scan.h5"}), "pass the patterns"),
        (dict(scan={"group": "a"}), "a file only"),
        (dict(output={"exports": ["a.ang"]}), "output.file"),
        (dict(start=5), "give a CrystalMap"),
        (dict(progress="yes"), "progress must be"),
        (dict(signal_mask="circle"), "array of numbers"),
    ],
)
def test_bad_input_is_named_with_its_fix(kikudex, lab, arguments, words):
    usual = dict(patterns=lab.patterns, phases="master.h5", detector=DETECTOR)
    assert issubclass(kikudex.InputError, ValueError)
    with pytest.raises(kikudex.InputError, match=words):
        kikudex.index(**usual | arguments)


def test_progress_goes_to_a_callback_or_a_bar_and_notes_to_the_log(
    kikudex, indexer, patterns, capsys, caplog
):
    calls = []
    indexer.index(patterns, progress=lambda *counts: calls.append(counts))
    assert (calls[0], calls[-1]) == ((0, 720), (720, 720))
    assert calls == sorted(calls)
    with caplog.at_level(logging.INFO, "kikudex"):
        kikudex.index(patterns, "master.h5", TILTS)
    assert "fitted: detector.pc" in caplog.text
    assert capsys.readouterr() == ("", "")
    indexer.index(patterns, progress=True)
    assert "720/720" in capsys.readouterr().err
    with pytest.raises(ZeroDivisionError):
        indexer.index(patterns, progress=lambda *_: 1 / 0)


def test_ctrl_c_stops_a_search_and_other_threads_run_meanwhile(kikudex, lab, scan):
    script = f"""
import threading, numpy, kikudex
noise = numpy.random.default_rng(0).integers(0, 255, {(1, 300, *SIZE)}, "u1")
started = threading.Event()
threading.Thread(target=lambda: started.wait() and print(flush=True)).start()
try:
    kikudex.index(
        numpy.broadcast_to(noise, {(3000, 300, *SIZE)}), "master.h5", {DETECTOR},
        search=dict(mode="exhaustive"), output=dict(file="r.h5"), progress=lambda *_: started.set())
except KeyboardInterrupt:
    raise SystemExit(7)
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline() == b"\n"
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 7
        finally:
            process.kill()
    assert not any(lab.folder.glob("r.h5*"))


def test_h5py_works_as_before_and_no_other_package_is_imported(kikudex, lab, patterns):
    script = """
import sys, h5py, numpy, kikudex
with h5py.File("a.h5", "w") as file, h5py.File("scan.h5") as scan:
    file.create_dataset("a", data=scan["Scan 1/EBSD/Data/patterns"][:9], compression="lzf")
tilts = dict(sample_tilt=70, tilt=6)
assert kikudex.index("a.h5", "master.h5", tilts, scan=dict(dataset="a")).size == 9
with h5py.File("b.h5", "w") as file:
    data = file.create_dataset("b", data=numpy.zeros(10**5), compression="lzf")
    assert data.id.get_storage_size() < 10**5
assert not {"kikuchipy", "zarr", "hyperspy"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-W", "ignore", "-c", script], check=True)


def test_everything_public_has_hints_and_a_docstring(kikudex):
    calls = [kikudex.index, kikudex.calibrate, kikudex.master, kikudex.Indexer.index]
    for call in [*calls, kikudex.Indexer.simulate]:
        for name, parameter in inspect.signature(call).parameters.items():
            assert name == "self" or (
                name in call.__doc__ and parameter.annotation is not parameter.empty
            )
    assert all(getattr(kikudex, name).__doc__ for name in kikudex.__all__)
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert "kikuchipy" not in str(project["dependencies"])

"""The maps that `report --images` writes, and what the command refuses."""

import numpy as np
import pytest
from made_up import QUALITIES, made_up_result
from matplotlib import colormaps
from orix.plot import DirectionColorKeyTSL
from orix.quaternion import symmetry
from orix.vector import Vector3d
from PIL import Image
from scipy.spatial.transform import Rotation

REPORT = ["report", "result.h5", "-o", "report.html", "--images", "maps"]
LAUE_CLASSES = {
    2: symmetry.Ci,
    12: symmetry.C2h,
    62: symmetry.D2h,
    88: symmetry.C4h,
    139: symmetry.D4h,
    148: symmetry.S6,
    152: symmetry.D3d,
    162: symmetry.D3d,
    176: symmetry.C6h,
    194: symmetry.D6h,
    205: symmetry.Th,
    216: symmetry.Oh,
    225: symmetry.Oh,
}


def image(lab, name):
    return np.asarray(Image.open(lab.folder / "maps" / f"{name}.png")) / 255


def on_orix_axes(directions, space_group):
    """orix has 2/m only with its axis along z, and -3m only with two-fold axes along a."""
    if space_group == 12:
        directions = directions * np.sign(directions[:, 2:])
        directions[:, 1] = abs(directions[:, 1])
    if space_group == 205:  # orix leaves one direction in a thousand just outside this sector.
        directions = np.array([np.roll(d, 2 - d.argmax()) for d in abs(directions)])
    if space_group == 162:
        directions = Rotation.from_euler("z", -30, degrees=True).apply(directions)
    return directions


def test_ipf_colours_are_those_of_orix_for_every_laue_class(lab):
    result = made_up_result(lab, (50, 70), list(LAUE_CLASSES))
    lab.run(*REPORT)
    directions = np.stack([result.orientations.apply(axis) for axis in np.eye(3)])
    drawn = np.stack([image(lab, f"ipf_{axis}").reshape(-1, 4)[:, :3] for axis in "xyz"])
    for phase, (number, laue) in enumerate(LAUE_CLASSES.items()):
        own = result["phase_id"] == phase
        vectors = Vector3d(on_orix_axes(directions[:, own].reshape(-1, 3), number))
        expected = DirectionColorKeyTSL(laue).direction2color(vectors)
        # orix tabulates the hue in 1000 steps, and a channel changes 6 times as fast as the hue.
        assert abs(drawn[:, own].reshape(-1, 3) - expected).max() < 0.015, number


def test_each_map_has_a_pixel_for_each_point(lab):
    status = np.zeros((6, 9), int)
    status[1, 2:5] = 1, 2, 3
    score = np.linspace(0, 1, 54)
    score[12] = np.nan
    made_up_result(lab, (6, 9), status=status.ravel(), score=score)
    lab.run(*REPORT)
    names = [*QUALITIES, "ipf_x", "ipf_y", "ipf_z", "phase", "grain_id", "source"]
    names += ["phase_margin", "orientation_margin"]
    assert sorted(path.stem for path in (lab.folder / "maps").iterdir()) == sorted(names)
    assert {image(lab, name).shape for name in names} == {(6, 9, 4)}
    assert np.array_equal(image(lab, "ipf_z")[..., :3].max(-1) == 0, status > 0)
    assert len(np.unique(image(lab, "phase").reshape(-1, 4), axis=0)) == 4
    # Ours joins nine of viridis's colours by straight lines; both make NaN transparent.
    assert abs(image(lab, "score").reshape(-1, 4) - colormaps["viridis"](score)).max() < 0.07


def test_a_hexagonal_map_is_resampled_to_square_pixels(lab):
    row = np.arange(300) // 10
    made_up_result(lab, (30, 10), hexagonal=True, status=(row >= 15).astype(int))
    lab.run(*REPORT)
    black = image(lab, "ipf_z")[..., :3].max(-1) == 0
    assert black.shape == (26, 10)  # The last row is 29 x 0.866 steps down, and row 14.5 is 12.6.
    assert black[13:].all() and not black[:13].any()


def test_nothing_is_written_if_one_image_is_in_the_way(lab):
    lab.index()
    (lab.folder / "maps").mkdir()
    (lab.folder / "maps/score.png").write_text("mine")
    assert "score.png: this exists already" in lab.refusal(*REPORT)
    assert [path.read_text() for path in (lab.folder / "maps").iterdir()] == ["mine"]
    lab.run(*REPORT, "--overwrite")
    assert image(lab, "score").shape == (3, 4, 4)
    assert "report.html: this exists already" in lab.refusal(*REPORT)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("scan.h5 -o r.html", "scan.h5: this is not a result"),
        ("run.toml -o r.html", "run.toml: this is not a result"),
        ("absent.h5 -o r.html", "absent.h5: "),
        ("result.h5 -o scan.h5 --overwrite", "end the name in .html"),
        ("result.h5 -o absent/r.html", "cannot write there"),
        ("result.h5 -o r.html --images run.toml", "run.toml: cannot make this folder"),
    ],
)
def test_bad_arguments_are_refused(lab, arguments, complaint):
    lab.index()
    assert complaint in lab.refusal("report", *arguments.split())


@pytest.mark.parametrize(
    ("column", "values", "complaint"),
    [
        ("status", None, "lacks the points' status"),
        ("status", [7] * 12, "status is damaged"),
        ("phase_id", [1] * 12, "a phase that the file lacks"),
        ("score", [0.5], "score"),
    ],
)
def test_a_damaged_result_is_refused(lab, column, values, complaint):
    lab.index()
    lab.edit("result.h5", {f"crystal_map/data/{column}": values})
    assert complaint in lab.refusal(*REPORT)

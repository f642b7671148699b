"""The SVG files of `report --figures`, read back as a person would read them."""

import base64
import io
import re
from xml.etree import ElementTree

import h5py
import numpy as np
import pytest
from diffpy.structure import Lattice, Structure
from made_up import made_up_result
from matplotlib import colormaps
from model import apart_deg, from_bunge, proper_rotations, random_orientations, to_bunge
from orix.crystal_map import Phase
from orix.measure import pole_density_function
from orix.quaternion import Rotation as OrixRotation
from orix.vector import Miller, Vector3d
from PIL import Image
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

SVG = "{http://www.w3.org/2000/svg}"
TITANIUM = [0.295, 0.295, 0.468, 90, 90, 120]
DIOPSIDE = [0.975, 0.890, 0.525, 90, 105.6, 90]


def figure(lab, name, *options):
    lab.run("report", "result.h5", "-o", "r.html", "--figures=figures", "--overwrite", *options)
    return ElementTree.parse(lab.folder / f"figures/{name}.svg").getroot()


def of_class(element, name):
    return [part for part in element.iter() if name in part.get("class", "").split()]


def texts(element):
    return ["".join(text.itertext()) for text in element.iter(f"{SVG}text")]


def pixels(element):
    source = next(element.iter(f"{SVG}image")).get("{http://www.w3.org/1999/xlink}href")
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(source.split(",")[1]))))


def densities(root):
    """The values that the colours of the first phase's panels stand for."""
    highest = float(texts(of_class(root, "density-bar")[0])[-2])
    viridis = cKDTree(colormaps["viridis"](np.linspace(0, 1, 256))[:, :3])
    panels = of_class(root, "panel")[:3]
    return [highest * viridis.query(pixels(panel)[..., :3] / 255)[1] / 255 for panel in panels]


def textured(count):
    """Two components, which no symmetry of the sample relates."""
    rng = np.random.default_rng(5)
    scatter = Rotation.from_rotvec(rng.normal(0, 12, (count, 3)), degrees=True)
    return scatter * from_bunge([[0.4, 0.7, 1.1], [2.2, 1.3, 0.3]])[(rng.random(count) > 0.7) * 1]


def kernel_density(axes, directions):
    """That of the manual, by a plain sum."""
    k = np.radians(5) ** -2
    return k * np.exp(k * (abs(directions @ axes.T) - 1)).mean(1)


def on_disc(values, directions, x_on_map=1j):
    """Looks directions up in an equal-area projection, with sample x pointing up by default."""
    x, y, z = directions.T
    place = (x + 1j * y) / np.sqrt(1 + z) * x_on_map
    rows, columns = ((1 + np.array([-place.imag, place.real])) * len(values) / 2).astype(int)
    return values[rows, columns]


def upper_directions(count):
    directions = random_orientations(count, seed=9).apply([0, 0, 1])
    return directions * np.sign(directions[:, 2:])


@pytest.mark.parametrize(
    ("space_group", "point_group", "cell", "planes", "labels", "hexagonal"),
    [
        (225, "m-3m", None, [[1, 0, 0], [1, 1, 0], [1, 1, 1]], "{100} {110} {111}", False),
        (194, "6/mmm", TITANIUM, [[0, 0, 1], [1, 0, 0], [1, 1, 0]], "(0001) {1010} {1120}", True),
        (15, "121", DIOPSIDE, [[1, 0, 0], [0, 1, 0], [0, 0, 1]], "(100) (010) (001)", False),
    ],
)
def test_pole_densities_are_those_of_orix(
    lab, space_group, point_group, cell, planes, labels, hexagonal
):
    orientations = textured(6000)
    made_up_result(lab, (60, 100), [space_group], hexagonal, cell, orientations)
    root = figure(lab, "pole_figures")
    assert [texts(panel)[0] for panel in of_class(root, "panel")] == labels.split()
    lattice = Lattice(*(cell or [1, 1, 1, 90, 90, 90]))
    phase = Phase(point_group=point_group, structure=Structure(lattice=lattice))
    to_sample = ~OrixRotation.from_euler(to_bunge(orientations))
    directions = upper_directions(400)
    for hkl, drawn in zip(planes, densities(root), strict=True):
        normals = Vector3d(Miller(hkl=hkl, phase=phase).symmetrise(unique=True).data).unit
        poles = to_sample.outer(normals).flatten().data
        expected = kernel_density(poles, directions)
        # Reading a colour costs up to 2% of the bar, and the nearest pixel about as much.
        assert abs(on_disc(drawn, directions) - expected).max() < 0.05 * drawn.max() + 0.05

        # orix smooths in azimuth and polar angle, which is a round kernel only near the equator.
        both = Vector3d(np.concatenate([poles, -poles]))
        theirs, _ = pole_density_function(both, resolution=2, sigma=5, hemisphere="upper")
        azimuth = 2 * np.pi * (np.arange(theirs.shape[0]) + 0.5) / theirs.shape[0]
        z = 1 - (np.arange(theirs.shape[1]) + 0.5) / theirs.shape[1]
        middles = Vector3d.from_polar(*np.meshgrid(azimuth, np.arccos(z), indexing="ij"))
        ours = on_disc(drawn, middles.data.reshape(-1, 3))
        assert np.corrcoef(ours, theirs.ravel())[0, 1] > 0.97
        assert np.quantile(ours, 0.99) == pytest.approx(np.quantile(theirs.data, 0.99), rel=0.1)


@pytest.mark.parametrize(
    ("axes", "x_on_map"), [("x down, y right", -1j), ("x right, y up", 1), ("x left, y down", -1)]
)
def test_pole_figures_have_the_axes_of_the_map(lab, axes, x_on_map):
    one = from_bunge([[0.5, 0.9, 0.2]])
    made_up_result(lab, (2, 2), [194], cell=TITANIUM, orientations=one)
    with h5py.File(lab.folder / "result.h5", "r+") as file:
        file["run"].attrs["map_axes"] = axes
    root = figure(lab, "pole_figures")
    peak = on_disc(densities(root)[0], one.inv().apply([0, 0, 1]), x_on_map)
    assert peak == pytest.approx(np.radians(5) ** -2, rel=0.04)
    places = {
        t.text: complex(float(t.get("x")), -float(t.get("y"))) for t in root.iter(f"{SVG}text")
    }
    assert abs(places["x"] / 60 - x_on_map) < 0.1 and abs(places["y"] / 60 - 1j * x_on_map) < 0.1


def test_inverse_pole_densities_are_a_sum_over_the_equivalent_directions(lab):
    orientations = textured(2000)
    made_up_result(lab, (40, 50), orientations=orientations)
    directions = np.sort(abs(upper_directions(300)), 1)[:, [1, 0, 2]]
    # The image is a square about the middle of the stereographic triangle, and as wide as that.
    width, height = np.sqrt(2) - 1, 1 / (1 + np.sqrt(3))
    side = max(width, height * 104 / 80)
    x, y = (directions[:, :2] / (1 + directions[:, 2:])).T
    for axis, drawn in zip(np.eye(3), densities(figure(lab, "inverse_pole_figures")), strict=True):
        axes = np.einsum("sij,nj->sni", proper_rotations(225), orientations.apply(axis))
        expected = kernel_density(axes.reshape(-1, 3), directions)
        shares = 0.5 + np.array([height / 2 - y, x - width / 2]) / side
        found = drawn[tuple((shares * len(drawn)).astype(int))]
        assert abs(found - expected).max() < 0.04 * drawn.max() + 0.05


def read_chart(chart):
    """The edges and heights of the bars, and the points of the line."""

    def scale(name, coordinate):
        axis = of_class(chart, name)[0]
        marks = [
            re.findall(r"[\d.]+", path.get("d"))[coordinate] for path in axis.iter(f"{SVG}path")
        ]
        return np.poly1d(np.polyfit(np.array(marks, float), np.array(texts(axis), float), 1))

    x, y = scale("x", 0), scale("y", 1)
    bars = [[bar.get(key) for key in ["x", "width", "y"]] for bar in of_class(chart, "bars")[0]]
    left, width, top = np.array(bars, float).T
    edges = x([*(left - width / 18), left[-1] + width[-1] * 19 / 18])
    line = np.array(re.findall(r"([\d.]+),([\d.]+)", of_class(chart, "line")[0].get("d")), float)
    return edges, y(top), x(line[:, 0]), y(line[:, 1])


def mackenzie(degrees):
    """Per degree, up to 60.72 degrees: Mackenzie (1958), Biometrika 45, 229."""
    w = np.radians(degrees)
    cosine, sine, a = 1 - np.cos(w), np.sin(w), np.sqrt(2) - 1
    return (2 / 15) * np.select(
        [degrees <= 45, degrees <= 60],
        [cosine, 3 * a * sine - 2 * cosine],
        (3 * a + 4 / np.sqrt(3)) * sine - 6 * cosine,
    )


@pytest.mark.parametrize("hexagonal", [False, True])
def test_a_random_texture_and_the_curve_follow_mackenzie(lab, hexagonal):
    made_up_result(lab, (200, 200), hexagonal=hexagonal)
    edges, heights, angles, curve = read_chart(figure(lab, "misorientation"))
    known = angles < 60.7
    assert abs(curve[known] - 100 * mackenzie(angles[known])).max() < 0.04
    assert angles[curve > 0.005].max() == pytest.approx(62.6, abs=0.3)
    middles = (edges[1:] + edges[:-1]) / 2
    assert abs(heights - 100 * mackenzie(middles))[abs(middles - 45) > 2][:-2].max() < 0.15
    assert (heights * np.diff(edges)).sum() == pytest.approx(100, abs=0.5)


@pytest.mark.parametrize("space_group", [194, 152, 15, 2])
def test_the_random_curve_of_other_symmetries_is_that_of_random_pairs(lab, space_group):
    made_up_result(lab, (5, 5), [space_group])
    _, _, angles, curve = read_chart(figure(lab, "misorientation", "--grain-threshold=30"))
    pairs = apart_deg(random_orientations(40_000), random_orientations(40_000, 2), space_group)
    step = angles[1] - angles[0]
    expected = np.searchsorted(np.sort(pairs[pairs > 30]), angles + step / 2) / (pairs > 30).sum()
    assert abs(np.cumsum(curve) * (np.ptp(angles) / 179) / 100 - expected).max() < 0.012


def rotation_about(axis, degrees):
    return Rotation.from_rotvec(np.array(axis) / np.linalg.norm(axis) * degrees, degrees=True)


def layered(lab, space_group, cell, steps, hexagonal, rows=4):
    """Layers of `rows` rows, each rotated from the last by a step, in any equivalent form."""
    layers = [random_orientations(1)[0]]
    for step in steps:
        layers.append(step * layers[-1])
    points = Rotation.concatenate(layers)[np.arange(len(layers)).repeat(rows * 6)]
    forms = proper_rotations(space_group)
    chosen = forms[np.random.default_rng(1).integers(len(forms), size=len(points))]
    shape = (rows * len(layers), 6)
    made_up_result(
        lab, shape, [space_group], hexagonal, cell, Rotation.from_matrix(chosen) * points
    )


def drawn_boundaries(root):
    """The legend's name for the line above each row that has one."""
    legend = of_class(root, "boundary-legend")[0]
    names = {next(entry.iter(f"{SVG}path")).get("stroke"): texts(entry)[0] for entry in legend}
    found = {}
    for path in of_class(root, "boundaries")[0].iter(f"{SVG}path"):
        assert "v" not in path.get("d")
        for row in re.findall(r"M\d+ (\d+)h", path.get("d")):
            found[int(row)] = names[path.get("stroke")]
    return [found[row] for row in sorted(found)], sorted(found)


@pytest.mark.parametrize("hexagonal", [False, True])
def test_cubic_twins_are_told_from_other_boundaries(lab, hexagonal):
    steps = [rotation_about([1, -1, 1], 60), rotation_about([1, 1, 0], 60)]
    steps += [rotation_about([1, 2, 3], 8), rotation_about([1, 2, 3], 1)]
    steps += [rotation_about([1, 1, 1], 57), rotation_about([1, 1, 1], 53)]
    layered(lab, 225, None, steps, hexagonal)
    names, rows = drawn_boundaries(figure(lab, "image_quality"))
    twin, high, low = "Σ3 twin: 40.0%", "Other over 15°: 40.0%", "2° to 15°: 20.0%"
    assert (names, rows) == ([twin, high, low, twin, high], [4, 8, 12, 20, 24])


@pytest.mark.parametrize("hexagonal", [False, True])
def test_the_twins_of_titanium_are_named(lab, hexagonal):
    """The angles and axes are the handbook's; x is along <11-20> and y along <10-10>."""
    x, y = [1, 0, 0], [0, 1, 0]
    steps = [rotation_about(*step) for step in [(x, 85), (x, 57.2), (y, 64.4), (y, 35), (y, 85)]]
    layered(lab, 194, TITANIUM, steps, hexagonal)
    names, _ = drawn_boundaries(figure(lab, "image_quality"))
    expected = ["{1012} twin", "{1011} twin", "{1122} twin", "{1121} twin", "Other over 15°"]
    assert names == [f"{name}: 20.0%" for name in expected]


def test_a_sampled_map_shows_true_boundaries_and_not_gradients(lab):
    """Points 1.5 degrees apart are 3 or more apart where the page skips rows."""
    steps = np.radians(1.5) * np.arange(9000)[:, None] * [0, 0, 1]
    steps[6000:, 2] += 0.5
    rows = Rotation.from_rotvec(steps) * random_orientations(1)
    made_up_result(lab, (9000, 2), orientations=rows[np.arange(9000).repeat(2)])
    names, rows = drawn_boundaries(figure(lab, "image_quality"))
    assert names == ["Over 15°: 100%"] and rows[0] == pytest.approx(6000 / 9000 * 4096, abs=1)


def test_grain_sizes_are_those_of_the_table(lab):
    ids = np.zeros((20, 20), int)
    ids[5:15, 5:15], ids[8:10, 8:10] = 1, 2
    made_up_result(lab, (20, 20), grain_id=ids.ravel())
    root = figure(lab, "grain_size")
    points = np.array([300, 96, 4])
    sizes = 2 * np.sqrt(points * 0.5 * 0.25 / np.pi)
    cells = [text for text in texts(of_class(root, "means")[0]) if text]
    for shown, first in (cells[4:7], 0), (cells[8:], 1):
        means = sizes[first:].mean(), np.average(sizes[first:], weights=points[first:])
        assert shown == [str(3 - first), *(f"{mean:.3g} µm" for mean in means)]
    edges, heights, _, by_number = read_chart(root)
    assert heights == pytest.approx(np.histogram(sizes, edges, weights=points / 4)[0], abs=0.1)
    assert by_number[::2] == pytest.approx(np.histogram(sizes, edges)[0] * 100 / 3, abs=0.1)


@pytest.mark.filterwarnings("ignore:Gimbal lock")
@pytest.mark.parametrize(
    ("space_group", "polar", "name"), [(186, [0, 0, 1], "[0001]"), (216, [1, 1, 1], "[111]")]
)
def test_polarity_tells_the_two_ends_of_the_polar_direction_apart(lab, space_group, polar, name):
    normals = [polar, np.negative(polar), [1, 0, 0]]
    each = [Rotation.align_vectors([normal], [[0, 0, 1]])[0] for normal in normals]
    made_up_result(lab, (1, 3), [space_group], orientations=Rotation.concatenate(each))
    root = figure(lab, "polarity", "--images=maps")
    assert f"is {name} of" in root.find(f"{SVG}desc").text
    bar = pixels(of_class(root, "colour-bar")[0])[0].astype(int)
    assert (
        abs(np.asarray(Image.open(lab.folder / "maps/polarity.png"))[0] - bar[[255, 0, 128]]).max()
        < 3
    )


def test_each_phase_has_a_map_of_its_own(lab):
    result = made_up_result(lab, (6, 7), [225, 194])
    figure(lab, "ipf_z_phase_1", "--images=maps")
    both, alone = (
        np.asarray(Image.open(lab.folder / f"maps/{name}.png")).reshape(-1, 4)
        for name in ["ipf_z", "ipf_z_phase_1"]
    )
    own = result["phase_id"] == 1
    assert (alone[own] == both[own]).all() and (alone[~own, :3] == 217).all()
    assert not (lab.folder / "figures/polarity.svg").exists()


def test_names_stay_text_in_every_file(lab):
    name = "</text><script>alert(1)</script>&amp; ]]> {0} α\x01"
    lab.index(phase=[{"master": "master.h5", "name": name}, {"master": "master.h5"}])
    figure(lab, "ipf_z")
    named = set()
    for path in (lab.folder / "figures").iterdir():
        root = ElementTree.parse(path).getroot()
        assert root.tag == f"{SVG}svg" and not list(root.iter(f"{SVG}script"))
        named |= {path.stem for text in texts(root) if name[:-1] + "\ufffd" in text}
        assert bool(of_class(root, "map")) == bool(of_class(root, "scale-bar"))
    assert named >= {"ipf_z", "ipf_z_phase_0", "phase", "pole_figures", "misorientation"}


def test_a_name_that_is_not_utf_8_leaves_the_files_readable(lab):
    lab.index()
    with h5py.File(lab.folder / "result.h5", "r+") as file:
        phase = file["crystal_map/header/phases/0"]
        del phase["name"]
        phase["name"] = np.array(["Hübnerite".encode("latin-1")])
    assert any("H\ufffdbnerite" in text for text in texts(figure(lab, "phase")))
    assert "H\ufffdbnerite" in (lab.folder / "r.html").read_text(encoding="utf-8")


def test_a_map_without_an_indexed_point_still_has_its_figures(lab):
    made_up_result(lab, (3, 3), status=1)
    assert texts(figure(lab, "pole_figures")) == ["Pole figures", "No point is indexed."]

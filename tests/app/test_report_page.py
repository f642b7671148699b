"""The report as headless Chromium shows it."""

import base64
import io
import re
import shutil
import tomllib
from xml.etree import ElementTree

import h5py
import numpy as np
import pytest
from lab import PC, skip_outside_ci
from made_up import made_up_result
from PIL import Image
from playwright.sync_api import sync_playwright

MARKUP = '</script></svg><img src=x onerror="alert(1)">&amp;'


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium-headless-shell") or shutil.which("chromium")
    if not program:
        skip_outside_ci("Chromium is missing; scripts/test installs it with apt")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def open_report(lab, browser):
    """Fails the test if the page logs anything, throws, or asks for another file."""
    page = browser.new_page(viewport={"width": 1340, "height": 900}, offline=True)
    path = lab.folder / "report.html"
    events = []
    page.on("console", lambda message: events.append(message.text))
    page.on("pageerror", lambda error: events.append(error.message))
    page.on("request", lambda request: events.append(request.url))

    def open_it(result="result.h5", *options, unfold=True):
        lab.run("report", result, "-o", path, *options)
        page.goto(path.as_uri())
        if unfold:
            page.locator("details").evaluate_all("all => all.forEach(one => one.open = true)")
        return page

    yield open_it
    page.close()
    assert events == [path.as_uri()]


def point_at(page, across, down, name="ipf_z"):
    """The readout when the pointer is at these shares of a map's width and height."""
    picture = page.locator(f"#{name} .map")
    box = picture.bounding_box()
    picture.hover(position={"x": across * box["width"], "y": down * box["height"]})
    return dict(line.split("\t\n") for line in readout_lines(page))


def readout_lines(page):
    return [text.strip() for text in page.locator("#readout tr:visible").all_inner_texts()]


def number(text):
    return float(text.removesuffix("°"))


def test_the_maps_are_drawn_as_the_images_are(lab, open_report):
    made_up_result(lab, (5, 8), [225, 194])
    page = open_report("result.h5", "--images", "maps")
    images = list((lab.folder / "maps").iterdir())
    assert page.locator(".map").count() == len(images) == 17
    for path in images:
        shot = Image.open(io.BytesIO(page.locator(f"#{path.stem} .map").screenshot()))
        shown = shot.convert("RGBA").resize((8, 5), Image.Resampling.NEAREST)
        assert np.array_equal(shown, Image.open(path)), path.stem
    assert page.locator("#ipf_z .key text").all_text_contents() == [
        *["[001]", "[101]", "[111]", "group225 (m3m)"],
        *["[0001]", "[2110]", "[1010]", "group194 (6/mmm)"],
    ]


def test_bars_measure_what_their_labels_say(lab, open_report):
    score = np.repeat([0.21, 0.79], [150, 50])
    made_up_result(lab, (10, 20), score=score)
    page = open_report()
    picture = page.locator("#score .map").bounding_box()
    assert picture["width"] == pytest.approx(picture["height"], abs=1)  # 5 by 5 micrometres.
    assert page.locator("#score .scale-bar text").text_content() == "1 µm"
    bar = page.locator("#score .scale-bar rect").bounding_box()
    assert bar["width"] == pytest.approx(picture["width"] / 5, abs=0.5)

    ticks = page.locator("#score .ticks text").all()
    places = [float(tick.get_attribute("x")) for tick in ticks]
    values = [float(tick.text_content()) for tick in ticks]
    bins = page.locator("#score .histogram rect").evaluate_all(
        "bars => bars.map(bar => bar.getBBox()).map(box => [box.x + box.width / 2, box.height])"
    )
    middles, heights = np.transpose([bin for bin in bins if bin[1] > 0])
    assert np.interp(middles, places, values) == pytest.approx([0.21, 0.79], abs=0.01)
    assert heights[0] == pytest.approx(3 * heights[1], rel=0.01)


def test_pointing_shows_the_values_of_a_regions_points(lab, open_report):
    lab.patterns[6] = 0
    lab.write_scan(lab.patterns, (3, 4))
    result = lab.index(scan__region=[1, 1, 2, 3], phase__0__name="nickel")
    page = open_report()
    assert not page.locator("#readout").is_visible()
    for point in 0, 2, 4:
        row, column = divmod(point, 3)
        shown = point_at(page, (column + 0.5) / 3, (row + 0.5) / 2, "score")
        assert (shown["Row"], shown["Column"]) == (str(row + 1), str(column + 1))
        assert (shown["Phase"], shown["Source"]) == ("nickel", "the deep or exhaustive search")
        assert number(shown["Score"]) == pytest.approx(result["score"][point], abs=0.00051)
        for title, name in {"φ₁": "phi1", "Φ": "Phi", "φ₂": "phi2"}.items():
            expected = np.degrees(result[name][point])
            assert number(shown[title]) == pytest.approx(expected, abs=0.0051)
    assert point_at(page, 0.5, 0.25) == {"Row": "1", "Column": "2", "Status": "no usable pattern"}
    page.locator("h1").hover()
    assert not page.locator("#readout").is_visible()


def test_pointing_follows_the_shifted_rows_of_a_hexagonal_map(lab, open_report):
    made_up_result(lab, (4, 5), hexagonal=True)
    page = open_report()
    assert point_at(page, 2.25 / 5.5, 0.5 / 4)["Grain"] == "2"
    assert point_at(page, 2.25 / 5.5, 1.5 / 4)["Grain"] == "6"
    assert point_at(page, 0.25 / 5.5, 1.5 / 4) == {}


@pytest.mark.parametrize("shape", [(1, 40), (40, 1)])
def test_a_line_scan_is_a_strip_with_a_profile(lab, open_report, shape):
    made_up_result(lab, shape, score=np.linspace(0.3, 0.7, 40))
    page = open_report()
    assert point_at(page, 30.5 / 40, 0.5)["Grain"] == "30"
    path = page.locator("#score .profile").get_attribute("d")
    x, y = np.array(re.findall(r"([\d.]+),([\d.]+)", path), float).T
    assert len(x) == 40 and (np.diff(x) > 0).all() and (np.diff(y) < 0).all()


def test_four_million_points_of_noise_stay_under_30_mb(lab, open_report):
    names = ["phase_margin", "orientation_margin", "band_contrast"]
    names += ["virtual_top", "virtual_middle", "virtual_bottom"]
    noise = np.random.default_rng(2).random((6, 4_000_000), "f4")
    made_up_result(lab, (2000, 2000), [225, 194, 186], **dict(zip(names, noise, strict=True)))
    page = open_report()
    assert (lab.folder / "report.html").stat().st_size < 30e6
    assert "show a sample of" in page.locator("body").inner_text()
    shown = point_at(page, 0.7, 0.2)
    row, column = int(shown["Row"]), int(shown["Column"])
    assert (row, column) == pytest.approx((400, 1400), abs=10)
    assert int(shown["Grain"]) == 2000 * row + column
    (lab.folder / "result.h5").unlink()


def test_names_show_as_text(lab, open_report):
    lab.index(phase__0__name=MARKUP)
    name = "<img src=x>.h5"
    (lab.folder / "result.h5").rename(lab.folder / name)
    with h5py.File(lab.folder / name, "r+") as file:
        file["run"].attrs["warnings"] = f"first\n{MARKUP}"
    page = open_report(name)
    assert page.locator("img[src=x]").count() == 0
    assert page.locator("h1").inner_text() == name and name in page.title()
    assert point_at(page, 0.1, 0.1)["Phase"] == MARKUP
    plots = "#pole_figures", "#inverse_pole_figures", "#misorientation", "#grain_size"
    for place in "#ipf_x", "#phase", "#verdict", "#patterns", "#run table >> nth=0", *plots:
        assert MARKUP in page.locator(place).text_content(), place
    assert tomllib.loads(page.locator("pre").text_content())["phase"][0]["name"] == MARKUP

    with page.expect_download() as download:
        page.locator("#phase button").click()
    assert download.value.suggested_filename == "phase.svg"
    svg = ElementTree.parse(download.value.path()).getroot()
    assert svg.tag == "{http://www.w3.org/2000/svg}svg" and MARKUP in svg.itertext()


def shown_patterns(row):
    sources = [picture.get_attribute("src").split(",")[1] for picture in row.locator("img").all()]
    return [np.array(Image.open(io.BytesIO(base64.b64decode(s))))[..., 0] for s in sources]


def correlation(a, b):
    return np.corrcoef(a.ravel(), b.ravel())[0, 1]


def test_the_best_a_typical_and_the_worst_pattern_are_shown(lab, open_report):
    noise = np.random.default_rng(3).normal(0, lab.patterns.std(), lab.patterns.shape)
    noisy = lab.patterns + noise * np.linspace(0, 1.5, 12)[:, None, None]
    lab.write_scan(noisy.astype("f4"), (3, 4))
    result = lab.index(scan__region=[1, 1, 2, 3], preprocess=[])
    rows = open_report().locator("#patterns tr:has(img)").all()
    for row, chosen in zip(rows, np.argsort(result["score"])[[5, 3, 0]], strict=True):
        point = [5, 6, 7, 9, 10, 11][chosen]
        assert f"Row {point // 4}, column {point % 4}" in row.inner_text()
        measured, processed, simulated = shown_patterns(row)
        assert correlation(measured, noisy[point]) > 0.99
        assert correlation(processed, noisy[point]) > 0.99
        assert correlation(simulated, lab.patterns[point]) > 0.9


def test_a_simulated_pattern_has_the_centre_that_was_refined_for_its_point(lab, open_report):
    start = np.add(PC, [0.02, -0.02, 0.02]).tolist()
    result = lab.index(detector__pc=start, refine__mode="orientation+pc", preprocess=[])
    rows = open_report().locator("#patterns tr:has(img)").all()
    for row, point in zip(rows, np.argsort(result["score"])[[11, 6, 0]], strict=True):
        assert correlation(shown_patterns(row)[2], lab.patterns[point]) > 0.99


@pytest.mark.parametrize("moved", ["scan.h5", "master.h5"])
def test_patterns_are_left_out_with_a_note_if_an_input_has_moved(lab, open_report, moved):
    lab.index()
    (lab.folder / moved).rename(lab.folder / "elsewhere.h5")
    page = open_report()
    assert re.search(f"left out: .*{moved}", page.locator("#patterns").inner_text())
    assert page.locator("#patterns img").count() == 0 and page.locator("#score .map").is_visible()


def test_a_stored_dictionary_gives_measured_patterns_alone(lab, open_report):
    lab.index(phase=lab.write_dictionary(lab.patterns, lab.truth), search__keep=3)
    section = open_report().locator("#patterns")
    assert section.locator("img").count() == 6 and "no master pattern" in section.inner_text()


def first(count, value, other):
    return np.where(np.arange(100) < count, value, other)


@pytest.mark.parametrize(
    ("columns", "grade", "words"),
    [
        (dict(status=first(3, 1, 0)), "sound", "97 of 100 points indexed (97.0%)"),
        (dict(status=first(60, 3, 0)), "sound", "40 of 40 points indexed (100%)"),
        (dict(status=first(20, 1, 0)), "doubtful", "20 points (20.0%) matched no better than"),
        (dict(status=first(10, 2, 0)), "doubtful", "10 points (10.0%) had no usable pattern"),
        (dict(status=1), "failed", "the pattern centre, the tilts or the phases are wrong"),
        (dict(status=2, score=np.nan, best_phase_id=-1), "failed", "0 of 100 points indexed"),
        (dict(status=first(20, 4, 0)), "doubtful", "20 points (20.0%) had bands that no listed"),
        (dict(kam_deg=first(40, np.nan, 1)), "doubtful", "40.0% of the indexed points agree with"),
        (dict(phase_margin=first(30, 0.001, 0.1)), "doubtful", "another phase has a score"),
        (dict(significance=np.nan), "doubtful", "No point was judged against chance"),
    ],
)
def test_the_top_says_what_went_wrong(lab, open_report, columns, grade, words):
    made_up_result(lab, (10, 10), **columns)
    verdict = open_report().locator("#verdict")
    assert verdict.get_attribute("class") == grade
    assert words in verdict.inner_text()


def test_the_config_and_timings_are_shown(lab, open_report):
    result = lab.index(scan__region=[2, 3, 1, 1])
    page = open_report()
    assert page.locator("pre").text_content() == result.attributes["config"]
    total = page.locator("#timings tr", has_text="total").locator("td").inner_text()
    assert total == f"{result.attributes['seconds.total']:.2f} s"


def test_the_main_figures_are_at_the_top_and_the_rest_unfolds(lab, open_report):
    lab.index()
    page = open_report(unfold=False)
    shown = [figure.get_attribute("id") for figure in page.locator("figure:visible").all()]
    assert shown == ["ipf_z", "band_contrast", "grain_size", "pole_figures"]
    page.get_by_text("Virtual detectors").click()
    assert page.locator("#virtual_top .map").is_visible()
    assert not page.locator("#score .map").is_visible()

    lines = page.locator("#band_contrast .boundaries").first
    assert lines.is_visible()
    page.get_by_label("Show boundaries").uncheck()
    assert not lines.is_visible()
    with page.expect_download() as download:
        page.locator("#pole_figures button").click()
    assert "Multiples of random" in ElementTree.parse(download.value.path()).getroot().itertext()


def test_a_long_name_stays_within_its_figures(lab, open_report):
    name = "clinopyroxene of the second generation, with exsolution lamellae"
    lab.index(phase=[{"master": "master.h5", "name": name}, {"master": "master.h5"}])
    for text in open_report().locator("svg text", has_text=name).all():
        inner, outer = text.bounding_box(), text.locator("xpath=ancestor::figure").bounding_box()
        assert (
            outer["x"] <= inner["x"] and inner["x"] + inner["width"] <= outer["x"] + outer["width"]
        )


def test_a_phase_that_no_point_has_is_in_the_legend(lab, open_report):
    made_up_result(lab, (4, 5), [225, 194], best_phase_id=1)
    texts = open_report().locator("#phase text").all_text_contents()
    assert texts[-4:] == ["0%", "group225", "100%", "group194"]


def test_a_series_has_a_row_for_each_result(lab, open_report):
    result = lab.index(phase__0__name=MARKUP, detector__pc=[0.47, 0.27, 0.55])
    fitted = tomllib.loads(result.attributes["config"])["detector"]["pc"]
    name = "<img src=x>.h5"
    (lab.folder / "result.h5").rename(lab.folder / name)
    halves = np.arange(100) // 50
    columns = dict(best_phase_id=halves, grain_id=halves, status=first(10, 4, 0))
    made_up_result(lab, (10, 10), [225, 194], **columns)
    page = open_report(name, "result.h5")
    assert page.locator("img").count() == 0
    one, two = page.locator("tr.scan").all()
    assert one.locator("h3").inner_text() == name and one.locator(".map").is_visible()
    assert one.locator(".phases").inner_text().split("\t") == ["100%", MARKUP]
    *values, remark = re.sub("[xyz] ", "", one.locator(".pc").inner_text()).split()
    assert list(map(float, values)) == fitted != [0.47, 0.27, 0.55] and remark == "Fitted"
    shares = two.locator(".phases .number").all_inner_texts()
    assert shares == ["40.0%", "50.0%", "10.0%"]
    points = np.array([40, 50])
    diameters = 2 * np.sqrt(points * 0.5 * 0.25 / np.pi)
    by_number, by_area = diameters.mean(), np.average(diameters, weights=points)
    assert f"{by_number:.3g} µm by number\n{by_area:.3g} µm by area" in two.inner_text()
    assert "had bands that no listed" in two.locator(".doubtful").inner_text()

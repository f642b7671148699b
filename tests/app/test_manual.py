"""The manual against the program."""

import re
import shlex
import subprocess
import sys
import tomllib

import h5py
import numpy as np
import pytest
import vendors
from lab import PATTERNS, PROGRAM, ROOT, Result, assignments
from model import apart_deg, from_bunge

PAGES = sorted(
    [
        *ROOT.glob("*.md"),
        *(p for f in ["docs", "examples", "tests"] for p in (ROOT / f).rglob("*.md")),
    ]
)
BLOCK = re.compile(r"(?ms)^```(\w*)\n(.*?)^```")


def page(name):
    return (ROOT / "docs" / name).read_text()


def section(text, heading):
    return re.search(rf"(?ms)^## [^\n]*{re.escape(heading)}.*?(?=^## |\Z)", text)[0]


def first_column(text):
    """All that is set as code in the first cells of tables."""
    cells = re.findall(r"(?m)^\| (.*?) \|", text)
    return {name for cell in cells for name in re.findall(r"`(.*?)`", cell)}


def write_vendors_files(lab):
    """Nickel as scan.h5oina, whose PC is a little off, and the truth as vendor.ctf."""
    shape, rows, columns, pc = (48, 56), 10, 12, (0.45, 0.27, 0.55)
    settings = {
        "scan": {"map_shape": [rows, columns], "step_um": 0.5, "kv": 20},
        "detector": {"shape": shape, "pc": pc, "sample_tilt": 70, "tilt": vendors.TILT},
        "phase": [{"crystal": "nickel"}],
        "simulate": {"correlation": 0.6, "grain_points": 15},
    }
    lab.run("simulate", "run.toml", "-o", "made.h5", *assignments(settings))
    with h5py.File(lab.folder / "made.h5") as file:
        patterns = file[PATTERNS][()]
        truth = file["Scan 1/EBSD/CrystalMap/crystal_map/data"]
        angles = np.stack([truth[name] for name in ["phi1", "Phi", "phi2"]], -1)
    y, x = 0.5 * np.indices((rows, columns)).reshape(2, -1)
    aspect = shape[0] / shape[1]
    changes = {"Data/Unprocessed Patterns": patterns, "Data/X": x, "Data/Y": y}
    changes |= {"Header/X Cells": columns, "Header/Y Cells": rows, "Header/Beam Voltage": 20}
    changes |= {"Header/X Step": 0.5, "Header/Y Step": 0.5}
    changes["Data/Pattern Center X"] = np.full(len(x), pc[0] + 0.005)
    changes["Data/Pattern Center Y"] = np.full(len(x), (1 - pc[1]) * aspect)
    changes["Data/Detector Distance"] = np.full(len(x), pc[2] * aspect)
    vendors.h5oina(lab.folder / "scan.h5oina", patterns, changes)

    header = f"Channel Text File\nJobMode\tGrid\nXCells\t{columns}\nYCells\t{rows}\n"
    header += "XStep\t0.5\nYStep\t0.5\nPhases\t1\n3.524;3.524;3.524\t90;90;90\tNickel\t11\t225\n"
    header += "Phase\tX\tY\tBands\tError\tEuler1\tEuler2\tEuler3\tMAD\tBC\tBS"
    ones, oxfords = np.ones_like(x), (np.degrees(angles) - [90, 0, 0]) % 360
    lines = np.column_stack([ones, x, y, 8 * ones, 0 * ones, oxfords, ones, ones, ones])
    np.savetxt(lab.folder / "vendor.ctf", lines, "%g", "\t", header=header, comments="")
    (lab.folder / "run.toml").unlink()
    return from_bunge(angles)


def test_the_tutorial_runs_as_printed(lab):
    truth = write_vendors_files(lab)
    said = ""
    for language, text in BLOCK.findall(page("tutorial.md")):
        if language == "toml":
            with open(lab.folder / "run.toml", "a") as config:
                config.write(text)
            continue
        shell = ["bash", "-ec", f'kikudex() {{ {shlex.quote(str(PROGRAM))} "$@"; }}\n{text}']
        command = {"sh": shell, "python": [sys.executable, "-c", text]}[language]
        run = subprocess.run(command, cwd=lab.folder, capture_output=True, text=True)
        assert run.returncode == 0, text + run.stdout + run.stderr
        assert "warning:" not in run.stderr, text
        said += run.stdout
    # The vendor's PC alone would rotate every point by 0.4 degrees.
    result = Result(lab.folder / "scan-kikudex.h5")
    assert np.median(apart_deg(result.orientations, truth)) < 0.2
    assert "100.00% within 5 deg" in said
    assert float(said.splitlines()[-1]) == pytest.approx(result["precision_deg"].mean(), rel=1e-3)
    for name in ["patterns.png", "report.html", "maps/ipf_z.png", "map.ctf"]:
        assert (lab.folder / name).stat().st_size > 0


def known_keys(lab, table):
    """The program lists them when it meets another."""
    message = lab.refusal("index", "run.toml", f"--set={table}unheard_of=1")
    return message.partition("use one of: ")[2].split(", ")


def test_the_reference_and_the_annotated_config_have_every_key(lab):
    annotated = (ROOT / "config/annotated.toml").read_text()
    annotated = re.split(r"(?m)^(?:# )?\[+(\w+)\]+", annotated)
    for table in known_keys(lab, ""):
        documented = first_column(section(page("config.md"), f"[{table}]"))
        if table == "preprocess":  # test_stages.py holds the stages to their page.
            continue
        keys = set(known_keys(lab, "phase.0." if table == "phase" else f"{table}."))
        own = {name.removeprefix(f"{table}.") for name in documented}
        assert {name for name in own if "." not in name} == keys
        shown = annotated[annotated.index(table) + 1]
        assert set(re.findall(r"(?m)^(?:# )?(\w+) = ", shown)) == keys


def test_the_reference_has_every_dataset_and_attribute(lab):
    result = lab.index(detector__pc_gradient=[[0, 0.001, 0], [0, 0, 0]])
    text = page("result-file.md")
    with h5py.File(result.path) as file:
        columns = set(file["crystal_map/data"])
    assert first_column(section(text, "/crystal_map/data")) == columns

    groups, attributes = section(text, "Other groups").split("| Attribute of")
    paths = set()
    for cell in re.findall(r"(?m)^\| (`/.*?) \|", groups):
        first, *others = re.findall(r"`/?(.*?)`", cell.replace("<id>", "0"))
        paths |= {first, *(f"{first.rpartition('/')[0]}/{name}" for name in others)}
    stored = {re.sub(r"(crystal_map/header).*", r"\1", name) for name in set(result) - columns}
    assert paths == stored
    assert {name.partition(".")[0] for name in first_column(attributes)} == {
        name.partition(".")[0] for name in result.attributes
    }


def test_every_command_has_an_example_and_is_in_the_manual_with_its_options(lab):
    commands = re.findall(r"(?m)^  (\w+) ", lab.run("--help").stdout)
    listed = first_column(section(page("config.md"), "Commands").partition("| Option")[0])
    assert set(commands) == {usage.split()[0] for usage in listed}
    manual = "".join(path.read_text() for path in PAGES)
    for command in commands:
        usage, _, example = lab.run(command, "--help").stdout.partition("Example:")
        assert example.split()[:2] == ["kikudex", command]
        options = set(re.findall(r"--[a-z-]+", usage))
        assert "--quiet" in options
        assert set(re.findall(r"--[a-z-]+", example)) <= options
        assert options <= set(re.findall(r"--[a-z-]+", manual)), command


def anchors(path):
    headings = re.findall(r"(?m)^#+ (.*)", BLOCK.sub("", path.read_text()))
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(path):
    text = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", path.read_text()))
    for link in re.findall(r"\]\((?!https?:)(.*?)\)", text):
        name, _, anchor = link.partition("#")
        yield (path.parent / name).resolve() if name else path, anchor


@pytest.mark.parametrize("path", PAGES, ids=lambda path: str(path.relative_to(ROOT)))
def test_links_lead_somewhere_and_toml_parses(path):
    for target, anchor in links(path):
        assert target.exists()
        assert not anchor or anchor in anchors(target), f"{target.name}#{anchor}"
    for language, text in BLOCK.findall(path.read_text()):
        assert language != "toml" or tomllib.loads(text)


def test_the_readme_leads_to_every_page():
    assert set(ROOT.glob("docs/*.md")) <= {target for target, _ in links(ROOT / "README.md")}

"""The configs that `init` writes for scans and for EMsoft's namelists."""

import re
import tomllib

import numpy as np
import pytest
import vendors
from lab import PC, SHAPE, TILT, Result
from maps import ang_text
from model import apart_deg
from PIL import Image

HEIGHT, WIDTH = SHAPE
QUICK = [
    "--set=search.mode=exhaustive",
    "--set=search.cubochoric_steps=40",
    "--set=compute.backend=cpu",
]


def test_a_scans_config_runs_once_the_phase_is_filled_in(lab):
    name = 'l\'été "1" #2.h5'
    (lab.folder / "scan.h5").rename(lab.folder / name)
    (lab.folder / "runs").mkdir()
    config = lab.folder / "runs/a.toml"
    assert "NEEDED: crystal" in lab.run("init", name, "-o", config).stderr
    text = config.read_text()
    assert tomllib.loads(text)["scan"] == {"file": f"../{name}"}
    assert "[[phase]]" in lab.refusal("index", config)
    text = text.replace("# [[phase]]", "[[phase]]").replace(
        '# master = "nickel', 'master = "../master'
    )
    config.write_text(text)
    lab.run("index", config, *QUICK)
    result = Result(lab.folder / "runs" / name.replace(".h5", "-kikudex.h5"))
    assert apart_deg(result.orientations, lab.truth).max() < 0.5
    offered = tomllib.loads(re.sub(r"^# (\w+ = )", r"\1", text, flags=re.M))
    assert offered["detector"] == dict(pc=list(PC), sample_tilt=70, tilt=TILT, mask="circle")
    assert (offered["scan"]["map_shape"], offered["scan"]["step_um"]) == ([3, 4], [0.5, 0.25])
    assert "--overwrite" in lab.refusal("init", name, "-o", config)
    assert "input" in lab.refusal("init", name, "-o", name, "--overwrite")


def test_what_a_scan_lacks_is_asked_for_or_taken_from_the_map_beside_it(lab):
    vendors.edax_up(lab.folder / "a.up1", lab.patterns.astype("u1"), version=1)
    assert "NEEDED: sample_tilt, tilt, crystal" in lab.run("init", "a.up1").stderr
    phases = [("Ni", 43, (4, 4, 4, 90, 90, 90))]
    (lab.folder / "a.ANG").write_text(ang_text(lab.truth, [1] * 12, phases, (3, 4)))
    run = lab.run("init", "a.up1")
    assert "NEEDED: sample_tilt, tilt, crystal" in run.stderr
    assert tomllib.loads(run.stdout)["scan"]["metadata"] == str(lab.folder / "a.ANG")


def write_namelist(lab, group="EBSDIndexingdata", **changes):
    """In a folder below the data, for patterns that are binned by 2 and lose a column by it."""
    keys = dict(ipf_wd=4, ipf_ht=3, stepX=0.25, stepY="5.D-1", ROI="2 1 3 2", nnk=7, nosm=5)
    keys |= dict(exptfile="'scan.h5'", inputtype="'TSLHDF'", masterfile="'master.h5'")
    keys |= dict(HDFstrings="'Scan 1' 'EBSD' 'Data' 'patterns' '' ''", datafile="'out/dp.h5'")
    keys |= dict(exptnumsx=2 * WIDTH + 1, exptnumsy=2 * HEIGHT, binning=2, thetac=TILT, delta=400)
    keys |= dict(xpc=(0.5 - PC[0]) * WIDTH, ypc=(0.5 - PC[1]) * HEIGHT, L=PC[2] * HEIGHT * 400)
    keys |= dict(maskpattern="'y'", maskradius=30, hipassw=0.125, nregions=2, ncubochoric=40)
    keys |= dict(similaritymetric="'ncc'", nthreads=8, maskfile="'undefined'") | changes
    lines = [f" {key} = {value}, ! A remark" for key, value in keys.items()]
    (lab.folder / "runs").mkdir(exist_ok=True)
    (lab.folder / "runs/di.nml").write_text("\n".join([f" &{group}", *lines, " /"]), newline="\r\n")


def test_a_namelist_becomes_the_same_run(lab):
    large = lab.simulate(lab.truth, shape=(2 * HEIGHT, 2 * WIDTH))
    lab.write_scan(np.pad(large, [(0, 0), (0, 0), (0, 1)], "edge"), pcx=0.1, twist_angle=9)
    lab.edit("master.h5", {"NMLparameters/MCCLNameList/sig": [70.0]})
    write_namelist(lab)
    assert "no counterpart of nosm\n" in lab.run("init", "runs/di.nml", "-o", "di.toml").stderr
    config = tomllib.loads((lab.folder / "di.toml").read_text())
    assert config["preprocess"] == [
        dict(stage="bin", factor=2),
        dict(stage="high_pass", sharpness=0.125, masked=False),
        dict(stage="equalize", regions=2),
    ]
    assert config["search"] == dict(mode="exhaustive", metric="ncc", keep=7, cubochoric_steps=40)
    assert config["phase"] == [dict(master="master.h5", energy_kev=[10, 20])]
    row, column = np.indices((2 * HEIGHT, 2 * WIDTH + 1)) + 0.5
    mask = np.array(Image.open(lab.folder / config["detector"]["mask"]).convert("L")) > 0
    assert np.array_equal(mask, np.hypot(row - HEIGHT, column - WIDTH - 0.5) <= 30)
    xpc = config["detector"]["pc"][0]
    assert (2 * WIDTH + 1) / 2 - xpc == pytest.approx(PC[0] * 2 * WIDTH)

    lab.edit("master.h5", {"EMData/EBSDmaster/EkeVs": [20.0]})
    lab.run("index", "di.toml", "--set=compute.backend=cpu")
    result = Result(lab.folder / "dp-kikudex.h5")
    assert (result["x"][0], result["y"][-1]) == (0.25, 0.5)
    best = result["dictionary/euler"][result["matches/index"][:, 0]]
    assert result["Phi"] == pytest.approx(best[:, 1], abs=1e-5)
    assert apart_deg(result.orientations, lab.truth[[1, 2, 3, 5, 6, 7]]).max() < 3


def test_an_old_namelists_centre_is_of_the_unbinned_pattern(lab):
    write_namelist(lab, exptnumsx="", exptnumsy="", numsx=480, numsy=480, binning=8, xpc=3, ypc=113)
    run = lab.run("init", "runs/di.nml")
    detector = tomllib.loads(run.stdout)["detector"]
    assert (detector["pc"][:2], detector["pixel_size_um"]) == ([3, 113], 400)
    assert "emsoft4" in run.stderr


def test_other_namelists(lab):
    changes = dict(indexingmode="'static'", dictfile="'lost.h5'", ROI="4*0", maskradius=13, omega=2)
    changes |= dict(doNLPAR=".TRUE.", sw=2, ctffile="'a/b.ctf'", HDFstrings="'a' 'b'")
    write_namelist(lab, "DIdata", **changes)
    run = lab.run("init", "runs/di.nml")
    config = tomllib.loads(run.stdout)
    assert "dictfile was not found" in run.stderr and "#   omega = 2" in run.stdout
    assert config["phase"] == [{"dictionary": "lost.h5"}]
    assert config["scan"]["dataset"] == "/a/b" and "region" not in config["scan"]
    assert config["detector"]["mask"] == "circle" and "maskradius" not in run.stdout
    assert config["preprocess"][1] == dict(stage="nlpar", radius=2)
    assert config["output"]["exports"] == ["b-kikudex.ctf"]


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        (dict(stepX="0,25"), "di.nml:4: stepx takes one value"),
        (dict(binning=0), "binning must be a whole number"),
        (dict(ROI="0 0 3 2"), "roi must be a whole number"),
        (dict(L="'far'"), "l must be a number"),
        (dict(similaritymetric="'mi'"), "'ndp' or 'ncc'"),
        (dict(group="EBSDmastervars"), "EMEBSDDI"),
    ],
)
def test_a_bad_namelist_is_refused(lab, changes, words):
    write_namelist(lab, **changes)
    assert words in lab.refusal("init", "runs/di.nml", "-o", "di.toml")


def test_emsofts_own_namelist(lab, data):
    config = tomllib.loads(lab.run("init", data / "formats/emsoft/EMEBSDDI.nml").stdout)
    assert (config["scan"]["group"], config["scan"]["region"]) == ("Scan 6", [0, 0, 75, 93])
    assert config["detector"]["pc"] == [0.16213, 12.88351, 16090.383]
    assert (config["detector"]["mask"], config["search"]["metric"]) == ("circle", "ndp")

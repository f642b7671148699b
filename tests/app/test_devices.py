"""OpenCL as a user meets it. The kernels themselves are tested in tests/kernels."""

import re

import numpy as np
import pytest
from model import apart_deg

opencl = pytest.mark.parametrize("backend", ["opencl"], indirect=True)


@opencl
def test_the_default_search_agrees_with_the_cpu_and_ignores_threads(lab, scan, backend):
    scan.unrelated().write(0.3)
    cpu = lab.index(output__file="cpu.h5")
    one = lab.index(output__file="one.h5", compute__backend=backend, compute__threads=1)
    three = lab.index(output__file="three.h5", compute__backend=backend, compute__threads=3)
    assert "OpenCL" in one.attributes["device"]
    assert one.same_as(three)
    assert np.median(apart_deg(cpu.orientations, one.orientations)) < 0.02
    for name in ["image_quality", "adp"]:
        assert one[name] == pytest.approx(cpu[name], abs=1e-5)


@opencl
def test_auto_takes_the_cpu_when_kernels_do_not_build(lab, backend):
    if "(Portable Computing Language)" not in lab.run("devices").stdout.splitlines()[1]:
        pytest.skip("only PoCL can be made to fail")
    env = {"POCL_EXTRA_BUILD_FLAGS": "-DLongSum=3"}
    broken = ["index", "run.toml", "--set=compute.device=0", "--set=compute.cache=false"]
    refusal = lab.run(*broken, "--set=compute.backend=opencl", env=env, code=1).stderr
    assert "CL_BUILD_PROGRAM_FAILURE" in refusal
    assert "expanded from here" in refusal or "error:" in refusal.split("FAILURE")[1]
    run = lab.run(*broken, "--set=compute.backend=auto", env=env)
    assert re.search(r"warning: .* so the CPU does the work", run.stderr)
    assert "CPU (" in run.stdout


def test_bench_prints_a_rate_for_each_kernel(lab):
    (lab.folder / "none").mkdir()
    text = lab.run("devices", "--bench", env={"OCL_ICD_VENDORS": str(lab.folder / "none")}).stdout
    rates = {name: int(rate) for name, rate in re.findall(r"(?m)^  (\S.*?)  +(\d+)$", text)}
    assert {"equalize", "normalising", "top 20 of 23,017 compressed entries"} < rates.keys()
    assert rates["normalising"] > rates["exhaustive top 20 of 333,227 entries"]

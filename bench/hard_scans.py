"""Times whole runs on the kinds of scan that users bring, as multiples of the GEMM floor.

Usage: build/venv/bin/python bench/hard_scans.py DATA [PROGRAM]. DATA is the folder of real scans
and masters that KIKUDEX_TEST_DATA names for the tests. docs/performance.md explains the figures.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from orix.quaternion import Orientation, symmetry
from versus.contest import gemm_floor, read_angles

EBSD = "Scan 1/EBSD"
REPEATS = 3
ROTATIONS = {
    "nickel": symmetry.O,
    "ferrite": symmetry.O,
    "quartz": symmetry.D3,
    "diopside": symmetry.C2y,
    "albite": symmetry.C1,
}


@dataclass(frozen=True)
class Scan:
    """The lines of its config, and its truth. A phase of -1 is resin."""

    config: str
    names: tuple[str, ...]
    angles: Any
    phases: Any


class Bench:
    def __init__(self, program: Path, data: Path, folder: Path) -> None:
        self.program, self.data, self.folder = program, data, folder
        self.file = folder / "scan.h5"

    def run(self, config: str, *arguments: str) -> float:
        common = 'compute = {backend = "cpu", cache = ""}\noutput = {file = "result.h5"}\n'
        (self.folder / "run.toml").write_text(common + config)
        command = [str(self.program), *arguments, "run.toml", "--overwrite"]
        start = time.perf_counter()
        process = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        if process.returncode != 0:
            sys.exit(process.stderr)
        return time.perf_counter() - start

    def phase_lines(self, names: tuple[str, ...]) -> str:
        masters = [json.dumps(str(self.data / f"masters/{name}.h5")) for name in names]
        return "".join(f"[[phase]]\nmaster = {master}\n" for master in masters)

    def simulated(
        self,
        side: int,
        correlation: float,
        grain_points: int = 150,
        shape: tuple[int, int] = (60, 60),
        names: tuple[str, ...] = ("nickel",),
    ) -> Scan:
        config = (
            f'scan = {{file = "scan.h5", map_shape = [{side}, {side}], step_um = 1}}\n'
            f"detector = {{shape = {list(shape)}, pc = [0.425, 0.213, 0.501], "
            "sample_tilt = 70, tilt = 0}\n"
            f"simulate = {{correlation = {correlation}, grain_points = {grain_points}}}\n"
        ) + self.phase_lines(names)
        self.file.unlink(missing_ok=True)
        self.run(config, "simulate", "-o", "scan.h5")
        with h5py.File(self.file) as file:
            phases = file[f"{EBSD}/CrystalMap/crystal_map/data/phase_id"][()]
        return Scan(config, names, read_angles(self.file, f"{EBSD}/CrystalMap"), phases)

    def rock(self) -> Scan:
        """Three minerals, with a tenth of the map in squares of resin."""
        scan = self.simulated(128, 0.25, 150, (120, 160), ("quartz", "diopside", "albite"))
        random = np.random.default_rng(1)
        squares = random.random((11, 11)) < 0.1
        resin = np.flatnonzero(np.kron(squares, np.ones((12, 12)))[:128, :128])
        with h5py.File(self.file, "r+") as file:
            patterns, glow = file[f"{EBSD}/Data/patterns"], file[f"{EBSD}/Header/static_background"]
            noise = np.std(patterns[0] - glow[()].astype("f4"))
            for point in resin:
                patterns[point] = random.normal(glow[()], noise).round().clip(0, 255)
        scan.phases[resin] = -1
        return scan

    def steel(self, times: int, noise: float = 0) -> Scan:
        """The real scan, reflected at its edges into a map `times` as high and as wide.

        With `noise`, which is in units of the bands' strength, the patterns are binned by 2 first.
        """
        with h5py.File(self.data / "scans/steel.h5") as file:
            header = file[f"{EBSD}/Header"]
            patterns = file[f"{EBSD}/Data/patterns"][()].reshape(-1, 120, 120)
            pc = [float(np.mean(header[f"pc{axis}"])) for axis in "xyz"]
            tilts = [header[name][()].item() for name in ("sample_tilt", "elevation_angle")]
        points = np.arange(len(patterns)).reshape(31, 29)
        points = np.pad(points, [(0, (times - 1) * side) for side in points.shape], "symmetric")
        if noise:
            patterns = patterns.reshape(-1, 60, 2, 60, 2).mean((2, 4), dtype="f4")
        patterns = patterns[points]
        if noise:
            bands = np.std((patterns - smoothed(patterns, 7))[..., 15:45, 15:45])
            patterns += (
                noise * bands * np.random.default_rng(1).standard_normal(patterns.shape, "f4")
            )
        np.save(self.folder / "scan.npy", patterns)
        config = (
            'scan = {file = "scan.npy", step_um = 1}\n'
            f"detector = {{pc = {pc}, sample_tilt = {tilts[0]}, tilt = {tilts[1]}, "
            'mask = "circle"}\n'
        ) + self.phase_lines(("ferrite",))
        reference = np.loadtxt(self.data / "scans/steel_reference.csv", delimiter=",", skiprows=1)
        return Scan(config, ("ferrite",), reference[points.ravel(), :3], np.zeros(points.size, int))

    def report(self, name: str, scan: Scan, right_deg: float) -> None:
        rates, ratios = [], []
        for _ in range(REPEATS):
            before = gemm_floor()
            rates.append(len(scan.phases) / self.run(scan.config, "index"))
            ratios.append(2 * rates[-1] / (before + gemm_floor()))
        angles = read_angles(self.folder / "result.h5")
        with h5py.File(self.folder / "result.h5") as file:
            found = file["crystal_map/data/best_phase_id"][()]
            indexed = file["crystal_map/data/status"][()] == 0
        errors = np.full(len(found), 180.0)
        for number, phase in enumerate(scan.names):
            own = (scan.phases == number) & (found == number)
            a, b = (Orientation.from_euler(x[own], ROTATIONS[phase]) for x in (angles, scan.angles))
            errors[own] = a.angle_with(b, degrees=True)
        right, solid = errors < right_deg, scan.phases >= 0
        print(
            f"| {name} | {len(found):,} | {statistics.median(rates):,.0f} "
            f"| {statistics.median(ratios):.0f} | {100 * right[solid].mean():.1f} "
            f"| {100 * np.mean(indexed & ~right):.1f} | {np.median(errors[solid]):.3f} |",
            flush=True,
        )


def smoothed(images: Any, sigma: float) -> Any:
    places = np.arange(images.shape[-1])
    weights = np.exp(-0.5 * ((places[:, None] - places) / sigma) ** 2).astype("f4")
    weights /= weights.sum(1, keepdims=True)
    return weights @ images @ weights.T


def main() -> None:
    if not sys.argv[1:]:
        sys.exit(__doc__)
    program = Path(sys.argv[2] if sys.argv[2:] else "build/release/kikudex").resolve()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(program, Path(sys.argv[1]).resolve(), Path(scratch))
        rows: list[tuple[str, Callable[[], Scan], float]] = [
            ("Clear nickel in grains", lambda: bench.simulated(256, 0.45), 2),
            ("The same, no two points alike", lambda: bench.simulated(256, 0.45, 1), 2),
            ("Real steel, 120 x 120", lambda: bench.steel(6), 2),
            ("Real steel under four times its bands in noise", lambda: bench.steel(4, 4), 3),
            ("Correlation 0.12, no two points alike", lambda: bench.simulated(96, 0.12, 1), 2),
            ("Quartz, diopside, albite and resin, 120 x 160", bench.rock, 2),
            ("512 x 622 pixels", lambda: bench.simulated(80, 0.15, 40, (512, 622)), 2),
            ("Grains at a correlation of 0.07", lambda: bench.simulated(64, 0.07), 2),
        ]
        print(
            "| Scan | Points | Patterns/s | x floor | Right, % | Wrong yet indexed, % "
            "| Median error, deg |\n|---|---|---|---|---|---|---|"
        )
        for name, make, right_deg in rows:
            bench.report(name, make(), right_deg)


if __name__ == "__main__":
    main()

"""Results of any size and content, made by rewriting the map of a small real one."""

import h5py
import numpy as np
from lab import Result, write_crystal
from model import random_orientations, to_bunge

QUALITIES = ["score", "significance", "precision_deg", "image_quality", "adp", "osm", "kam_deg"]


def made_up_result(
    lab, shape, space_groups=(225,), hexagonal=False, cell=None, orientations=None, **columns
):
    """Everything is indexed and random, but for the columns given. The scan is removed."""
    for number in space_groups:
        with h5py.File(lab.folder / f"group{number}.h5", "w") as file:
            file["EMData"] = h5py.ExternalLink("master.h5", "EMData")
            write_crystal(file, number, cell)
    phases = [{"master": f"group{number}.h5"} for number in space_groups]
    path = lab.index(phase=phases, search__cubochoric_steps=1).path
    (lab.folder / "scan.h5").unlink()

    rng = np.random.default_rng(1)
    count = shape[0] * shape[1]
    row, column = np.divmod(np.arange(count), shape[1])
    data = dict(y=0.5 * row, x=0.25 * column, status=0, phase_margin=0.2, orientation_margin=0.2)
    if hexagonal:
        data.update(y=row * np.sqrt(0.75), x=column + row % 2 / 2)
    if orientations is None:
        orientations = random_orientations(min(count, 500_009))
    angles = to_bunge(orientations).astype("f4")
    data.update(zip(["phi1", "Phi", "phi2"], np.resize(angles, (count, 3)).T, strict=True))
    data.update({name: 0.3 + 0.6 * rng.random(count, "f4") for name in QUALITIES})
    data.update(best_phase_id=rng.integers(len(phases), size=count, dtype="i4"))
    data.update(source=rng.integers(4, size=count, dtype="i4"), grain_id=np.arange(count))
    data.update(id=np.arange(count), **columns)
    data["phase_id"] = np.where(np.equal(data["status"], 0), data["best_phase_id"], -1)
    with h5py.File(path, "r+") as file:
        del file["crystal_map/data"], file["virtual"]
        for name, values in data.items():
            place = f"virtual/{name[8:]}" if name.startswith("virtual_") else None
            file[place or f"crystal_map/data/{name}"] = np.broadcast_to(values, count)
        if hexagonal:
            del file["crystal_map/header/grid_type"]
            file["crystal_map/header/grid_type"] = np.array([b"hexagonal"])
        file["run"].attrs["map_shape"] = shape
        file["run"].attrs["warnings"] = ""
    return Result(path) if count < 100_000 else None

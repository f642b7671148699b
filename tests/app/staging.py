"""Runs `kikudex run` and `kikudex train` on arrays."""

import h5py
import numpy as np
from lab import toml


def normal(*shape, seed=1):
    return np.random.default_rng(seed).normal(size=shape).astype("f4")


def stored(lab, name, values):
    with h5py.File(lab.folder / f"{name}.h5", "w") as file:
        file["values"] = values
    return {"file": f"{name}.h5", "dataset": "/values"}


def read(lab, name, dataset="images"):
    with h5py.File(lab.folder / name) as file:
        return file[dataset][()]


def write_job(lab, images, stages, backend="cpu", **more):
    """Arrays go into files of their own; lists stay in the text."""

    def placed(name, value):
        return stored(lab, name, value) if isinstance(value, np.ndarray) else value

    tables = [
        {key: placed(f"{key}{number}", value) for key, value in table.items()}
        for number, table in enumerate(stages)
    ]
    job = dict(input=images, output={"file": "out.h5"}, compute={"backend": backend}) | more
    lines = [f"{key} = {toml(placed(key, value))}" for key, value in job.items()]
    (lab.folder / "job.toml").write_text("\n".join([*lines, f"stages = {toml(tables)}"]))
    return "job.toml"


def run(lab, images, *stages, **more):
    lab.run("run", write_job(lab, images, stages, **more), "--overwrite")
    return read(lab, "out.h5")


def stage(name, **keys):
    return {"stage": name, **keys}


def hexagonal_points(rows, columns):
    row, column = np.divmod(np.arange(rows * columns), columns)
    return np.stack([column + row % 2 / 2, row * np.sqrt(0.75)], -1)

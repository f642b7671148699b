"""A noisy map of grains with known orientations."""

import numpy as np
from model import Crystal, apart_deg, random_orientations, unit_rows

SIZE = (48, 56)
ROWS, COLUMNS = 24, 30
WIDTH = 0.015  # About that of real bands' edges.
CUBIC = Crystal(225, width=WIDTH)


class Map:
    """Grains of 8 x 10 points in the lab's scan, with the default search in its config."""

    def __init__(self, lab):
        self.lab = lab
        self.crystals = [CUBIC]
        lab.write_master(self.crystals[0])
        config = lab.folder / "run.toml"
        text = config.read_text().replace('mode = "exhaustive"', "").replace('mode = "mean"', "")
        config.write_text(text.replace("steps = 40", "steps = 60"))
        row, column = np.indices((ROWS, COLUMNS)).reshape(2, -1)
        self.grain = row // 8 * 3 + column // 10
        self.orientations = random_orientations(self.grain.size)
        self.phases = np.zeros(self.grain.size, int)

    def unrelated(self, count=ROWS * COLUMNS):
        self.grain = np.arange(count)
        return self

    def write(self, correlation, size=SIZE, noise=None):
        grains = range(self.grain.max() + 1)
        clean = [
            self.lab.simulate(self.orientations[[g]], self.crystals[self.phases[g]], size)
            for g in grains
        ]
        bands = unit_rows(clean)[self.grain]
        if noise is None:
            noise = np.random.default_rng(1).normal(size=bands.shape)
        share = np.broadcast_to(correlation, self.grain.shape)[:, None]
        self.patterns = (share * bands + np.sqrt(1 - share**2) * unit_rows(noise)).reshape(
            -1, *size
        )
        self.lab.write_scan(self.patterns.astype("f4"), (-(-len(bands) // COLUMNS), COLUMNS))
        return self

    def errors(self, result, space_group=225):
        return apart_deg(
            result.orientations[: len(self.grain)], self.orientations[self.grain], space_group
        )

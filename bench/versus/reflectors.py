"""Ranks a phase's families of lattice planes by how bright their bands are in its master."""

import itertools
import math
from typing import Any

import h5py
import numpy as np
from diffpy.structure import Lattice

from versus.phases import ROTATIONS

HIGHEST_INDEX = 5
# A band is the strip within the first angle of its plane, and its surroundings reach the second.
BAND_DEG, SURROUNDINGS_DEG = 1.5, 4.5
# A plane this close to a brighter one borrows its brightness, and voting could not tell them apart.
APART_DEG = 5


def lambert_directions(side: int) -> Any:
    """The northern unit vectors of a master's square grid, whose cells have equal areas."""
    y, x = np.meshgrid(*[np.linspace(-1, 1, side)] * 2, indexing="ij")
    wide = abs(x) >= abs(y)
    ring, across = np.where(wide, x, y), np.where(wide, y, x)
    angle = np.pi / 4 * np.divide(across, ring, out=np.zeros_like(ring), where=ring != 0)
    radius = ring * np.sqrt(2 - ring**2)
    major, minor = radius * np.cos(angle), radius * np.sin(angle)
    return np.stack([np.where(wide, major, minor), np.where(wide, minor, major), 1 - ring**2], -1)


def brightest_families(name: str, master: str, count: int) -> list[list[int]]:
    """The phase must have a centre of symmetry, as only one hemisphere is read."""
    with h5py.File(master) as file:
        north = file["EMData/EBSDmaster/mLPNH"][()].astype("f4").sum(0)[-1]
        a, b, c, alpha, beta, gamma = file["CrystalData/LatticeParameters"][()]
    step = max(1, len(north) // 200)
    directions = lambert_directions(len(north))[::step, ::step].reshape(-1, 3)
    north = north[::step, ::step].ravel()
    metric = Lattice(a, b, c, alpha, beta, gamma).metrics
    reciprocal = np.linalg.inv(np.linalg.cholesky(metric)).T  # With x along a and z along c*.

    def normal(hkl: tuple[int, ...]) -> Any:
        return hkl @ reciprocal / np.linalg.norm(hkl @ reciprocal)

    def brightness(hkl: tuple[int, ...]) -> float:
        degrees = np.degrees(abs(directions @ normal(hkl)))
        around = (degrees > BAND_DEG) & (degrees < SURROUNDINGS_DEG)
        return float(north[degrees <= BAND_DEG].mean() - north[around].mean())

    indices = range(HIGHEST_INDEX, -HIGHEST_INDEX - 1, -1)
    planes = [hkl for hkl in itertools.product(indices, repeat=3) if math.gcd(*hkl) == 1]
    families: list[list[int]] = []
    taken = np.zeros((0, 3))
    for hkl in sorted(planes, key=brightness, reverse=True):
        if np.all(abs(taken @ normal(hkl)) < np.cos(np.radians(APART_DEG))):
            families.append(list(hkl))
            taken = np.concatenate([taken, ROTATIONS[name].to_matrix() @ normal(hkl)])
    return families[:count]

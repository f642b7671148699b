"""Crystals, masters and patterns made with SciPy and diffpy, sharing nothing with the program.

An orientation is a SciPy Rotation that takes sample coordinates to crystal coordinates.
"""

import copy
import functools

import numpy as np
from diffpy.structure.spacegroups import GetSpaceGroup
from scipy.spatial.transform import Rotation


def from_bunge(angles):
    return Rotation.from_euler("ZXZ", np.asarray(angles, float)).inv()


def to_bunge(orientations):
    return orientations.inv().as_euler("ZXZ") % (2 * np.pi)


def random_orientations(count, seed=1):
    return Rotation.from_quat(np.random.default_rng(seed).normal(size=(count, 4)))


@functools.cache
def point_group(space_group):
    """Cartesian matrices, improper ones included, with x along a and z along c*."""
    axes = np.eye(3)
    if 143 <= space_group <= 194:
        axes[:2, 1] = -0.5, np.sqrt(0.75)
    lattice = np.unique([op.R for op in GetSpaceGroup(space_group).symop_list], axis=0)
    return axes @ lattice @ np.linalg.inv(axes)


def proper_rotations(space_group):
    matrices = point_group(space_group)
    return matrices[np.linalg.det(matrices) > 0]


def apart_deg(a, b, space_group=225):
    traces = np.einsum(
        "sij,njk,nik->ns", proper_rotations(space_group), a.as_matrix(), b.as_matrix()
    )
    return np.degrees(np.arccos(np.clip((traces.max(1) - 1) / 2, -1, 1)))


class Crystal:
    """Random bands, `width` radians wide, that have exactly the point group's symmetry."""

    def __init__(self, space_group=225, seed=1, width=0.06):
        self.space_group, self.width = space_group, width
        rng = np.random.default_rng([seed, space_group])
        group = point_group(space_group)
        poles = rng.normal(size=(96 // len(group), 3))
        poles /= np.linalg.norm(poles, axis=1, keepdims=True)
        self.poles = np.einsum("sij,pj->spi", group, poles).reshape(-1, 3)
        # Cones, not great circles, which would add a centre of symmetry.
        self.cosines = np.tile(rng.uniform(0.2, 0.8, len(poles)), len(group))
        self.weights = np.ones(len(self.poles), "f4")

    def plus(self, other, weight):
        """With the bands of a crystal of a subgroup added, and only that symmetry left."""
        both = copy.copy(other)
        both.poles = np.concatenate([self.poles, other.poles])
        both.cosines = np.concatenate([self.cosines, other.cosines])
        both.weights = np.concatenate([self.weights, weight * other.weights])
        return both

    def intensity(self, directions):
        offsets = (directions @ self.poles.T - self.cosines).astype("f4") / self.width
        return np.exp(-np.minimum(offsets**2, 30)) @ self.weights

    @functools.cache  # noqa: B019 - the tests make few crystals, and use some of them often.
    def lambert_squares(self, half=None):
        half = half or round(3.6 / self.width)
        y, x = np.mgrid[-half : half + 1, -half : half + 1] / half
        ring = np.maximum(abs(x), abs(y))
        # The azimuth runs evenly around each square ring.
        eighths = np.select(
            [x == ring, y == ring, x == -ring], [y, 2 * ring - x, 4 * ring - y], 6 * ring + x
        )
        azimuth = np.pi / 4 * eighths / np.maximum(ring, 1e-9)
        height = 1 - ring**2
        planar = np.sqrt(1 - height**2)
        north = np.stack([planar * np.cos(azimuth), planar * np.sin(azimuth), height], -1)
        return self.intensity(north), self.intensity(north * [1, 1, -1])

    def patterns(self, orientations, shape, pc, sample_tilt=70, tilt=0, azimuthal=0, twist=0):
        row, column = np.indices(shape) + 0.5
        rays = [column - pc[0] * shape[1], pc[1] * shape[0] - row, 0 * row + pc[2] * shape[0]]
        rays = np.stack(rays, -1).reshape(-1, 3)
        mount = Rotation.from_euler("XYZ", [tilt - sample_tilt, -azimuthal, -twist], degrees=True)
        rays = np.roll(mount.apply(rays / np.linalg.norm(rays, axis=1, keepdims=True)), 1, axis=1)
        return np.array([self.intensity(g.apply(rays)).reshape(shape) for g in orientations])


def unit_rows(patterns, centre=True):
    rows = np.reshape(patterns, (len(patterns), -1)).astype(float)
    rows -= rows.mean(1, keepdims=True) * centre
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)

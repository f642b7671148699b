"""Where lattice directions and plane normals point on the map, by docs/conventions.md alone.

A direction on the map has the components (right, down, out of the surface).
"""

import numpy as np
from diffpy.structure.spacegroups import GetSpaceGroup

ON_THE_MAP = {"right": (1, 0, 0), "left": (-1, 0, 0), "down": (0, 1, 0), "up": (0, -1, 0)}


def cell_vectors(cell):
    """The rows are a, b and c, with x along a and z along c*."""
    alpha, beta, gamma = np.cos(np.radians(cell[3:]))
    cosines = np.array([[1, gamma, beta], [gamma, 1, alpha], [beta, alpha, 1]])
    return np.linalg.cholesky(cosines * np.outer(cell[:3], cell[:3]))


def bunge_matrix(phi1, big_phi, phi2):
    """Takes sample coordinates to crystal coordinates."""

    def about_z(angle):
        cosine, sine = np.cos(angle), np.sin(angle)
        return np.array([[cosine, sine, 0], [-sine, cosine, 0], [0, 0, 1]])

    about_x = np.roll(about_z(big_phi), 1, axis=(0, 1))
    return about_z(phi2) @ about_x @ about_z(phi1)


def sample_axes(map_axes):
    """The rows are sample x, y and z on the map, for words such as "x up, y left"."""
    x, y = (ON_THE_MAP[part.split()[1]] for part in map_axes.split(", "))
    return np.array([x, y, (0, 0, 1)])


def laue_operators(space_group):
    """Matrices that act on [uvw] as a column."""
    matrices = np.array([operator.R for operator in GetSpaceGroup(space_group).symop_list])
    return np.unique(np.concatenate([matrices, -matrices]) + 0.0, axis=0)


def on_the_map(indices, kind, cell, operators, angles, map_axes):
    """Unit vectors by operator and row of `indices`, which are of the kind "uvw" or "hkl"."""
    if kind == "uvw":
        vectors = indices @ operators.transpose(0, 2, 1) @ cell_vectors(cell)
    else:
        vectors = indices @ np.linalg.inv(operators) @ np.linalg.inv(cell_vectors(cell)).T
    vectors = vectors @ bunge_matrix(*angles) @ sample_axes(map_axes)
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)

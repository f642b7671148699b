"""Print each phase's share of a result and its mean score: python read_with_h5py.py result.h5"""

import sys

import h5py
import numpy as np

with h5py.File(sys.argv[1]) as result:
    # A value for each point, row by row.
    data = result["crystal_map/data"]
    phase_id = data["phase_id"][()]
    score = data["score"][()]
    x_um, y_um = data["x"][()], data["y"][()]
    euler_deg = np.degrees([data[name][()] for name in ("phi1", "Phi", "phi2")]).T
    names = {int(number): phase.attrs["name"] for number, phase in result["phases"].items()}

for number, name in sorted(names.items()):
    own = phase_id == number
    if own.any():
        print(f"{name}: {own.mean():.1%} of the points, mean score {score[own].mean():.3f}")

# A point that is not indexed has phase -1. Its angles are zeros or a guess, so leave it out.
indexed = np.flatnonzero(phase_id >= 0)
print(f"not indexed: {len(phase_id) - len(indexed)} of {len(phase_id)} points")
if len(indexed) > 0:
    best = indexed[score[indexed].argmax()]
    angles = ", ".join(f"{angle:.2f}" for angle in euler_deg[best])
    print(f"best point: x = {x_um[best]:g} um, y = {y_um[best]:g} um, Bunge angles {angles} deg")

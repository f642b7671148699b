"""Draw the IPF z map of a whole square scan: python read_with_orix.py result.h5 ipf_z.png

orix has one fixed setting for each point group. Before using this on a monoclinic phase, or on
one whose point group is 312, 31m or -31m, read "What orix cannot show" in docs/result-file.md.
"""

import sys

import matplotlib.pyplot as plt
import numpy as np
from orix import io
from orix.plot import IPFColorKeyTSL
from orix.vector import Vector3d

xmap = io.load(sys.argv[1])
print(xmap)

colours = np.zeros((xmap.size, 3))  # What is not indexed stays black.
for number, phase in xmap.phases_in_data:
    if number >= 0:
        own = xmap.phase_id == number
        key = IPFColorKeyTSL(phase.point_group.laue, Vector3d.zvector())
        colours[own] = key.orientation2color(xmap[own].orientations)

plt.imsave(sys.argv[2], colours.clip(0, 1).reshape(-1, xmap.shape[-1], 3))

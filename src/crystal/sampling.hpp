#pragma once

#include <cstddef>
#include <vector>

#include "core/thread_pool.hpp"
#include "crystal/symmetry.hpp"

namespace kikudex {

/// The cubochoric grid (Rosca, Morawiec and De Graef, 2014) with `steps` along half the cube's
/// edge, cut to the fundamental zone. Every point stands for the same volume of orientations.
/// The points on either side of a face of the zone do not line up, which leaves gaps of up to twice
/// the spacing there; a margin beyond the faces narrows them.
std::vector<PackedEuler> cubochoric_grid(std::size_t steps, const Symmetry& symmetry,
                                         ThreadPool& pool, double margin_radians = 0);

/// About how many points cubochoric_grid() gives.
double cubochoric_count(std::size_t steps, const Symmetry& symmetry);

/// The edge of the cube of orientations that each of `count` even samples of the zone stands for.
double sample_spacing_radians(std::size_t count, const Symmetry& symmetry);

}  // namespace kikudex

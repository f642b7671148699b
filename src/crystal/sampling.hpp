#pragma once

#include <cstddef>
#include <vector>

#include "core/thread_pool.hpp"
#include "crystal/symmetry.hpp"

namespace kikudex {

/// The cubochoric grid (Rosca, Morawiec and De Graef, 2014) with `steps` along half the cube's
/// edge, cut to the fundamental zone. Every point stands for the same volume of orientations.
std::vector<PackedEuler> cubochoric_grid(std::size_t steps, const Symmetry& symmetry,
                                         ThreadPool& pool);

/// About how many points cubochoric_grid() gives.
double cubochoric_count(std::size_t steps, const Symmetry& symmetry);

/// The edge of the cube of orientations that each of `count` even samples of the zone stands for.
double sample_spacing_radians(std::size_t count, const Symmetry& symmetry);

}  // namespace kikudex

#pragma once

#include <vector>

#include "core/matrix.hpp"
#include "core/quaternion.hpp"
#include "crystal/structure.hpp"

namespace kikudex {

/// Both ends count.
struct EnergyRange {
  double lowest_kev = 0;
  double highest_kev = 0;
};

/// The backscattered intensity in every direction of a crystal, in the square Lambert projection.
struct MasterPattern {
  Structure structure;
  size_t side = 0;  ///< Odd.
  /// Two squares: z >= 0, then z < 0. Columns follow x and rows follow y in both.
  std::vector<float> intensity;
  EnergyRange energies;  ///< That were summed; zeros if unknown.
};

/// The northern unit vector that a texel stands for.
Vector3 lambert_direction(size_t row, size_t column, size_t side);

}  // namespace kikudex

#pragma once

#include <functional>
#include <span>
#include <vector>

#include "core/matrix.hpp"
#include "core/quaternion.hpp"
#include "crystal/structure.hpp"

namespace kikudex {

/// Both ends count.
struct EnergyRange {
  double lowest_kev = 0;
  double highest_kev = 0;

  /// Allows for an energy that was stored in single precision.
  bool holds(double kev) const { return kev >= lowest_kev - 1e-3 && kev <= highest_kev + 1e-3; }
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

/// The same for a texel of either square, numbered as in `intensity`.
Vector3 lambert_direction(size_t texel, size_t side);

/// Calls take(texel, weight) for the texels that interpolate a unit vector's value, by cubic
/// convolution. For a texel's own direction that is the texel alone.
void lambert_stencil(const Vector3& direction, size_t side,
                     const std::function<void(size_t, float)>& take);

float lambert_value(std::span<const float> squares, size_t side, const Vector3& direction);

/// One hemisphere in stereographic projection, on as many pixels: columns follow x and rows y.
/// Outside the circle it holds `outside`.
Matrix<float> stereographic(std::span<const float> squares, size_t side, bool southern,
                            float outside);

}  // namespace kikudex

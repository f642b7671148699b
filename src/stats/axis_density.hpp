#pragma once

#include <complex>
#include <vector>

#include "core/matrix.hpp"
#include "core/matrix3.hpp"

namespace kikudex {

/// The unit vector at a place in the equal-area projection of the upper hemisphere. The equator has
/// the radius 1, and the real and imaginary parts are along x and y.
Vector3 from_equal_area(std::complex<double> place);

/// Gathers axes, which are unit vectors whose sign does not count, in small cells of equal area.
class AxisCounts {
 public:
  void add(const Vector3& axis);

 private:
  friend class AxisDensity;

  static constexpr size_t side = 96;
  Matrix<Vector3> sums_{{side, side}};  ///< The length of a cell's sum is its number of axes.
};

/// A kernel density estimate in multiples of a random distribution. Each axis a adds
/// exp(k (|a . v| - 1)) at the direction v, where k = 1 / sigma^2.
class AxisDensity {
 public:
  static constexpr double sigma_deg = 5;

  /// There must be one axis at least.
  explicit AxisDensity(const AxisCounts& counts);

  double at(const Vector3& direction) const;

 private:
  static constexpr size_t side = 129;
  Matrix<double> nodes_{{side, side}};  ///< Over the square around the projection.
};

}  // namespace kikudex

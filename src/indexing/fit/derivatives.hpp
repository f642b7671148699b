#pragma once

#include <array>
#include <span>

#include "kernels/backend.hpp"
#include "kernels/gauss_newton.hpp"
#include "simulation/detector.hpp"

namespace kikudex {

/// How a parameter moves each ray, in the screen's frame and in pixels: by axis x ray + shift. A
/// new parameter of a fit needs only its tangent.
struct RayTangent {
  Vector3 axis{};
  Vector3 shift{};
};

/// For rotations of the rays about the crystal's three axes.
std::array<RayTangent, 3> rotation_tangents(const Rotation<Crystal, Screen>& to_crystal);

/// For x, y and z of the pattern centre of a full-size pattern, on a detector that is binned.
std::array<RayTangent, 3> pc_tangents(Shape full_size, size_t binning);

/// Rows over the masked pixels: the projected pattern, then its derivative along each tangent.
Matrix<float> pattern_derivatives(Backend& backend, const CubeMap& map, const Detector& detector,
                                  const Rotation<Crystal, Screen>& to_crystal, const Mask& mask,
                                  std::span<const RayTangent> tangents);

/// The dot products of those rows with each other, and with a measured pattern.
RegressionSums regression_sums(Matrix<float> rows, std::span<const float> pattern);

}  // namespace kikudex

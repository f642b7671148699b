#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include <memory>
#include "kernels/operands.hpp"

namespace kikudex {

/// A function of direction on the six faces of a cube, in 256 grey levels. A lookup needs one
/// division and no arctangent, and one load gives a value and its gradient, since each texel packs
/// the levels at its four corners.
///
/// Face 2a + 1 is where axis a is the largest and negative, and face 2a where it is positive. On
/// it, columns follow v[a + 1] / v[a] and rows v[a + 2] / v[a] from -1 to 1, the axes taken
/// cyclically.
class CubeMap {
 public:
  /// The rays through the corners of each face's texels, as images of side + 1 pixels square.
  static std::array<View, 6> corner_views(size_t side);

  /// From the function's values along those rays.
  CubeMap(size_t side, std::span<const float> corners);

  size_t side() const { return side_; }
  /// The function's value at level 0, and its rise with each level.
  float lowest() const { return lowest_; }
  float step() const { return step_; }
  /// [face][row][column]; from the lowest byte: top left, top right, bottom left, bottom right.
  std::span<const std::uint32_t> texels() const { return *texels_; }
  /// Lives as long as the texels, so that a device can keep its copy of them.
  std::shared_ptr<const void> identity() const { return texels_; }

 private:
  size_t side_;
  float lowest_;
  float step_;
  std::shared_ptr<std::vector<std::uint32_t>> texels_;
};

}  // namespace kikudex

#include "indexing/polar/directions.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include "core/sorting.hpp"

namespace kikudex {
namespace {

using std::numbers::pi;

constexpr Vector3 z_axis{0, 0, 1};

/// The sector is the set of directions that are nearer to this one than to its equivalents. It lies
/// on no axis of any point group.
constexpr Vector3 sector_centre{0.31, 0.47, 0.826};

/// The points on the two sides of the sector's edge do not line up. A margin of this share of the
/// spacing closes the gaps.
constexpr double margin_share = 0.3;

}  // namespace

Quaternion frame_along(const Vector3& direction) {
  if (direction[2] < -1 + 1e-12) return {0, 1, 0, 0};
  return normalized(Quaternion{1 + direction[2], -direction[1], direction[0], 0});
}

Directions::Directions(const Symmetry& symmetry, double spacing_radians) {
  std::vector<Vector3> walls;
  for (const Quaternion& s : std::span(symmetry.operators()).subspan(1)) {
    const auto [x, y, z] = rotate(s, sector_centre);
    walls.push_back(
        normalized(Vector3{sector_centre[0] - x, sector_centre[1] - y, sector_centre[2] - z}));
  }
  // A Fibonacci lattice gives each point the same area, and is nearly hexagonal everywhere.
  const auto count = static_cast<size_t>(4 * pi / (spacing_radians * spacing_radians));
  for (size_t i = 0; i < count; ++i) {
    const double z = 1 - static_cast<double>(2 * i + 1) / static_cast<double>(count);
    const double azimuth = 2 * pi * std::numbers::phi * static_cast<double>(i);
    const double radius = std::sqrt(1 - z * z);
    const Vector3 point{radius * std::cos(azimuth), radius * std::sin(azimuth), z};
    const auto is_inside = [&](const Vector3& wall) {
      return dot(wall, point) > -margin_share * spacing_radians;
    };
    if (std::ranges::all_of(walls, is_inside)) frames_.push_back(frame_along(point));
  }

  for (const Quaternion& s : symmetry.operators()) {
    for (std::uint32_t u = 0; u < frames_.size(); ++u) equivalents_.push_back({s * frames_[u], u});
  }
  sort_stably(equivalents_, std::less(), [](const Equivalent& own) {
    return -own.frame.x * own.frame.x - own.frame.y * own.frame.y;
  });
  for (const Equivalent& own : equivalents_) {
    const auto [x, y, z] = rotate(own.frame, z_axis);
    x_.push_back(static_cast<float>(x));
    y_.push_back(static_cast<float>(y));
    z_.push_back(std::max(static_cast<float>(z), z_.empty() ? -1.0F : z_.back()));
  }
}

void Directions::find_near(const Vector3& direction, double radians,
                           std::vector<const Equivalent*>& found) const {
  const auto x = static_cast<float>(direction[0]), y = static_cast<float>(direction[1]),
             z = static_cast<float>(direction[2]);
  const auto least = static_cast<float>(std::cos(std::min(radians, pi)));
  // The directions lie in a range of z. That range is open at one end if it includes a pole.
  const float reach = std::sqrt(std::max((1 - z * z) * (1 - least * least), 0.0F));
  const size_t first =
      -z > least ? 0 : std::ranges::lower_bound(z_, z * least - reach) - z_.begin();
  const size_t end =
      z > least ? z_.size() : std::ranges::upper_bound(z_, z * least + reach) - z_.begin();
  for (size_t i = first; i < end; ++i) {
    if (x * x_[i] + y * y_[i] + z * z_[i] >= least) found.push_back(&equivalents_[i]);
  }
}

}  // namespace kikudex

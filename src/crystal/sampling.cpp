#include "crystal/sampling.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "core/root_finder.hpp"

namespace kikudex {
namespace {

using std::numbers::pi;
using std::numbers::sqrt2;

/// The map from cube to rotations sends each concentric cubic shell to the rotations by one angle,
/// and a place on the shell to their axis.
class CubochoricMap {
 public:
  explicit CubochoricMap(std::size_t steps) : shells_(steps + 1) {
    for (std::size_t shell = 1; shell <= steps; ++shell) {
      // The rotations by up to this angle fill the same share of all as the shell does of the cube.
      const double share = std::pow(static_cast<double>(shell) / static_cast<double>(steps), 3);
      const auto excess = [=](double angle) { return angle - std::sin(angle) - pi * share; };
      const double angle = find_root(excess, 0, 4, 1e-13);
      shells_[shell] = {std::cos(angle / 2), std::sin(angle / 2)};
    }
  }

  Quaternion operator()(const std::array<int, 3>& point) const {
    // The axes by falling size: the face, the nearer edge of that face, and the one along it.
    std::array<std::size_t, 3> order{0, 1, 2};
    const auto rank = [&](std::size_t a, std::size_t b) {
      if (std::abs(point[order[a]]) < std::abs(point[order[b]])) std::swap(order[a], order[b]);
    };
    rank(0, 1);
    rank(1, 2);
    rank(0, 1);
    const auto [face, lead, side] = order;
    const int shell = std::abs(point[face]);
    if (shell == 0) return {};

    // Square to curved square, then the inverse of Lambert's azimuthal projection.
    const double bend = point[lead] == 0 ? 0 : pi / 12 * point[side] / point[lead];
    const double scale = std::sqrt(sqrt2 / (sqrt2 - std::cos(bend))) * point[lead] / shell;
    const double u = scale * (sqrt2 * std::cos(bend) - 1);
    const double v = scale * sqrt2 * std::sin(bend);
    const double squared_radius = u * u + v * v;
    Vector3 axis;
    axis[lead] = u * std::sqrt(1 - squared_radius / 4);
    axis[side] = v * std::sqrt(1 - squared_radius / 4);
    axis[face] = std::copysign(1 - squared_radius / 2, point[face]);
    const auto [cosine, sine] = shells_[shell];
    return {cosine, sine * axis[0], sine * axis[1], sine * axis[2]};
  }

 private:
  struct HalfAngle {
    double cosine = 1;
    double sine = 0;
  };
  std::vector<HalfAngle> shells_;
};

}  // namespace

std::vector<PackedEuler> cubochoric_grid(std::size_t steps, const Symmetry& symmetry,
                                         ThreadPool& pool, double margin_radians) {
  const CubochoricMap to_rotation(steps);
  // Opposite faces of the cube are the same 180 degree rotations, so one of each pair is left out.
  const int last = static_cast<int>(steps);
  const int first = 1 - last;
  std::vector<std::vector<PackedEuler>> slabs(2 * steps);
  pool.for_each(slabs.size(), [&](std::size_t slab) {
    for (int y = first; y <= last; ++y) {
      for (int z = first; z <= last; ++z) {
        const Orientation orientation{to_rotation({first + static_cast<int>(slab), y, z})};
        if (symmetry.in_fundamental_zone(orientation, margin_radians))
          slabs[slab].push_back(pack(orientation));
      }
    }
    slabs[slab].shrink_to_fit();
  });
  std::size_t count = 0;
  for (const std::vector<PackedEuler>& slab : slabs) count += slab.size();
  std::vector<PackedEuler> grid;
  grid.reserve(count);
  for (const std::vector<PackedEuler>& slab : slabs)
    grid.insert(grid.end(), slab.begin(), slab.end());
  return grid;
}

double cubochoric_count(std::size_t steps, const Symmetry& symmetry) {
  return std::pow(2.0 * static_cast<double>(steps), 3) /
         static_cast<double>(symmetry.operators().size());
}

double sample_spacing_radians(std::size_t count, const Symmetry& symmetry) {
  return std::cbrt(8 * pi * pi / static_cast<double>(count * symmetry.operators().size()));
}

}  // namespace kikudex

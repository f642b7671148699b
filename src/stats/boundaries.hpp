#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "core/thread_pool.hpp"
#include "crystal/symmetry.hpp"
#include "scan/map_neighbours.hpp"

namespace kikudex {

/// What lies between each pair of neighbours that are both indexed.
class Boundaries {
 public:
  /// A twin boundary has the kind `twin` plus the number of its plane in twin_names().
  enum Kind : std::uint8_t { none, low_angle, high_angle, between_phases, twin };

  static constexpr double high_angle_deg = 15;
  static constexpr double twin_tolerance_deg = 5;

  /// The map must outlive this.
  Boundaries(const OrientationMap& map, double grain_threshold_deg, ThreadPool& pool);

  /// Where low-angle boundaries start: 2 degrees, or the grain threshold if that is lower.
  double low_angle_deg() const { return low_angle_deg_; }
  /// The indices of the twin planes of all the phases.
  const std::vector<std::string>& twin_names() const { return twin_names_; }

  /// The highest kind on the way between two points. They must be neighbours, or lie in one row or
  /// one column. Either may be no_point.
  size_t between(size_t a, size_t b) const;

  /// The total length of each kind, in units of the shortest boundary.
  const std::vector<double>& lengths() const { return lengths_; }
  /// The length of a phase's grain boundaries, in bins of one degree of disorientation.
  const std::array<double, 180>& angles(size_t phase) const { return angles_[phase]; }

 private:
  MapNeighbours neighbours_;
  double low_angle_deg_;
  std::vector<std::string> twin_names_;
  std::vector<std::array<std::uint8_t, 3>> kinds_;  ///< Toward MapNeighbours::earlier().
  std::vector<double> lengths_;
  std::vector<std::array<double, 180>> angles_;
};

/// The disorientations between random orientations. For cubic crystals this is Mackenzie's
/// distribution.
class RandomDisorientations {
 public:
  explicit RandomDisorientations(const Symmetry& symmetry);

  double share_below(double degrees) const {
    return volume_below(to_radians(degrees)) / volume_below(M_PI);
  }
  double largest_deg() const;

 private:
  double volume_below(double radians) const;

  /// For evenly spread axes: the angle at which a rotation leaves the fundamental zone.
  std::vector<double> limits_;
};

}  // namespace kikudex

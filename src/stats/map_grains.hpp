#pragma once

// The grains of a finished map, and their sizes and shapes.

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "scan/orientation_map.hpp"

namespace kikudex {

struct MeasuredGrain {
  /// Of the circle of equal area.
  double diameter_um() const { return 2 * std::sqrt(area_um2 / M_PI); }

  std::int32_t phase = -1;
  std::uint32_t points = 0;
  double area_um2 = 0;
  /// The long axis over the short axis of the ellipse that has the grain's second moments.
  float aspect_ratio = 1;
  PackedEuler mean;      ///< In the fundamental zone.
  float spread_deg = 0;  ///< The mean disorientation of its points from the mean orientation.
  bool on_edge = false;
};

struct MapGrains {
  double threshold_deg = 0;
  std::vector<std::int32_t> of_point;  ///< -1 where not indexed.
  std::vector<MeasuredGrain> grains;
};

/// Joins neighbours of one phase that differ by less than the threshold, as a run does. The grains
/// are numbered in the order of their first points.
std::vector<std::int32_t> find_grains(const OrientationMap& map, double threshold_deg);

/// `of_point` has a number below the map's size for each indexed point, and -1 for the others.
std::vector<MeasuredGrain> measure_grains(const OrientationMap& map,
                                          std::span<const std::int32_t> of_point);

/// The sizes of some grains. A size is the equivalent diameter, or on a line scan the length.
struct GrainSizes {
  /// Of one phase or of all.
  GrainSizes(const OrientationMap& map, std::span<const MeasuredGrain> grains,
             std::optional<size_t> phase, bool with_edge);

  std::vector<float> sizes_um;
  std::vector<std::uint32_t> points;  ///< Of the same grains.
  double mean_by_number_um = 0;       ///< NaN without grains, and so is the next.
  double mean_by_area_um = 0;
};

}  // namespace kikudex

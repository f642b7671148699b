#pragma once

#include <optional>

#include "scan/grid.hpp"
#include "simulation/detector.hpp"
#include "stages/pipeline.hpp"

namespace kikudex {

/// How the pattern centre changes over the map.
struct PcVariation {
  bool any() const { return deviations != nullptr || gradient != decltype(gradient){}; }

  std::array<Vector3, 2> gradient{};  ///< Per row and per column, from the map's centre.
  /// A further shift for each point. It may be null, or shorter than the map.
  std::shared_ptr<const std::vector<std::array<float, 3>>> deviations;
};

/// The rows and columns from the map's centre to a point.
std::array<double, 2> steps_from_centre(const Grid& grid, size_t point);

struct Geometry {
  PatternCentre pc_at(const Grid& grid, size_t point) const;

  Detector detector;  ///< Of the full-size patterns at the map's centre.
  PcVariation variation{};
  double blur_radians = 0;  ///< The standard deviation by which the detector blurs a pattern.
};

/// The nlpar stage, which needs the map and so is no part of the Pipeline.
struct AveragingSettings {
  size_t after_stages = 0;        ///< How many stages of the pipeline come before it.
  size_t radius = 3;              ///< In steps of the map.
  std::optional<double> decay{};  ///< It must be fitted before a search, if the config has none.
  /// Whether patterns are matched at the size that the pipeline gives.
  bool matched_in_full = false;
};

/// How a scan's patterns were recorded, and what is done to them before they are matched.
struct SetUp {
  Geometry geometry;
  Mask mask;  ///< Of the patterns as they are read.
  Pipeline pipeline;
  std::optional<AveragingSettings> averaging{};
};

/// The form in which patterns are compared: binned once more after the pipeline, masked, and of
/// unit length.
struct RowFormat {
  RowFormat(const SetUp& set_up, size_t more_binning, Metric row_metric);

  size_t row_bytes() const { return mask.count() * sizeof(float); }

  Pipeline pipeline;
  size_t binning;
  size_t total_binning;  ///< From the full size.
  Mask mask;
  Metric metric;
  /// The pipeline for raw patterns that are binned before any filter, which is much quicker. It is
  /// empty if there is nothing to bin, or if a stage needs the pixels as they are.
  Pipeline::Binned binned_stages;
};

/// `auto` and `fast` begin to refine in the coarse format, and finish in the fine one.
RowFormat fine_format(const SetUp& set_up);
RowFormat coarse_format(const SetUp& set_up);

}  // namespace kikudex

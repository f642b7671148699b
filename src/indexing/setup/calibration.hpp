#pragma once

#include <optional>

#include "indexing/setup/survey.hpp"

namespace kikudex {

/// A geometry, with the survey that was made at it.
struct Surveyed {
  PatternModel model;
  Survey survey;
};

/// Fits the pattern centre to the anchors, searches the sample again with it, and repeats. A start
/// that is far off leaves many anchors at wrong orientations, so one fit is not enough.
Surveyed approach_pc(const ScanReader& reader, Surveyed start, const Remember& remember);

/// The number of different orientations.
size_t count_grains(const PatternModel& model, std::span<const Anchor> anchors,
                    double same_radians = policy::same_grain_radians);

struct Calibration {
  /// Its errors count grains, not patterns, as each orientation has a small bias of its own.
  GeometryFit fit;
  size_t grains = 0;
  bool gradient_fitted = false;  ///< If not, the gradient is the given one.
  double blur_deg = 0;

  /// Whether the patterns show clearly that another geometry is off.
  bool rules_out(const Geometry& other) const;
};

/// Fits the pattern centre from a start that is near, its gradient where the patterns show one, and
/// the detector's blur. The survey must have anchors.
Calibration calibrate(const ScanReader& reader, const Surveyed& start, MapAxes axes);

}  // namespace kikudex

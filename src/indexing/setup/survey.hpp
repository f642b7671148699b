#pragma once

#include <vector>

#include "indexing/fit/geometry_fit.hpp"
#include "indexing/search/point_search.hpp"

namespace kikudex {

/// How well a set-up explains the fixed sample.
struct Survey {
  explicit Survey(const PointSearch& search);
  /// By a light search of its own.
  Survey(const ScanReader& reader, const PatternModel& model, const Remember& remember);

  size_t usable = 0;
  size_t indexed = 0;
  bool has_bands = false;  ///< More patterns beat chance than chance explains.
  /// Fewer than half beat chance, and none by far. The patterns are faint, or the set-up is far
  /// off.
  bool is_weak = true;
  /// Other orientations fit nearly as well, as they do with a wrong phase or a wrong geometry.
  /// `is_doubted` means that this is possible, and `is_crowded` that it is certain.
  bool is_doubted = false, is_crowded = false;
  /// A few patterns fit far better than the rest. The anchors are of those.
  bool has_outstanding = false;
  double strength = 0;               ///< The mean strength minus that of patterns without bands.
  float distant_dot = not_computed;  ///< The median correlation of distant patterns.
  float median_score = not_computed;
  float chance_score = not_computed;  ///< What a pattern without bands typically reaches.
  float median_significance = not_computed;
  std::vector<Anchor> anchors;  ///< The strongest patterns, spread over the map.
};

}  // namespace kikudex

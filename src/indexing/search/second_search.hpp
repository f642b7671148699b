#pragma once

#include "indexing/search/auto_search.hpp"
#include "scan/patch.hpp"

namespace kikudex {

/// A `fast` search of the patterns without averaging. It runs beside an exhaustive search or a
/// search of averaged patterns, because those cannot detect an unknown phase: a coarse dictionary
/// lowers the scores, and averaged neighbours share their noise. It also measures how far averaging
/// has moved an orientation.
class SecondSearch {
 public:
  /// `reader` is that of the first search.
  SecondSearch(const ScanReader& reader, const PatternModel& model, const Call& call);

  static size_t needed_bytes(const Engine& engine, const Scan& scan, const SetUp& set_up,
                             const PatternModel& model, size_t tiles_at_once);

  const PointSearch& point_search() const { return *point_search_; }
  Block read_for(const Block& tile) const { return search_.layout().read_for(tile); }

  /// Gives a tile's results status 4 where it is due, and adds the bias of averaging to their
  /// precision. Several threads may call at once.
  void amend(const Block& tile, Results& results) const;

 private:
  /// The squared bias of an averaged answer, in square degrees.
  double squared_bias(const Patch& patch, std::span<const PointResult* const> found, size_t place,
                      const PointResult& averaged) const;

  size_t averaging_radius_;
  ScanReader reader_;
  std::unique_ptr<const PointSearch> point_search_;
  AutoSearch search_;
  double error_scale_ = 1;
};

}  // namespace kikudex

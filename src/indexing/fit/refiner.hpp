#pragma once

#include <span>

#include "indexing/phases.hpp"
#include "indexing/search/finding.hpp"

namespace kikudex {

/// Rounds an orientation to a fixed grid. On a noisy pattern, each step of refinement enlarges any
/// difference between two starts. The grid gives all back ends the same start, although they round
/// differently.
Orientation rounded(const Orientation& orientation, double spacing_radians);

/// The same patterns in two sizes.
struct RefinedRows {
  const Buffer& fine;
  const Buffer& coarse;  ///< The same buffer if the sizes are equal.
};

/// Moves trials to the nearest peak of their correlation with the master. With a coarse format, all
/// trials are first refined on a blurred master, which has wider peaks and fits in the cache. Only
/// those that come close to the best are then refined at the fine size, on the sharp master.
class Refiner {
 public:
  /// The formats' metric is ncc. If `climb` is false, trials are scored but not moved.
  Refiner(const Engine& engine, const PatternModel& model, const RowFormat& fine,
          const RowFormat* coarse, bool climb);

  struct Pending {
    Finding* finding = nullptr;
    size_t row = 0;
    /// Earlier trials are refined already. There is at least one new trial.
    size_t first_trial = 0;
    /// The new trials come from neighbours, so each is either near a peak or simply wrong.
    bool is_near = false;
  };
  /// Refines the new trials, then adds and refines the pseudo-symmetric variants of the best of
  /// them.
  void refine(const RefinedRows& rows, std::span<const Pending> pending) const;

  /// The same for all trials of findings that have a row each, after which it chooses the best.
  void refine(const Buffer& rows, std::span<Finding> findings) const;

  /// Takes any answer that is still rough to the fine size. The findings have a row each.
  void finish(const Buffer& rows, std::span<Finding> findings) const;

 private:
  struct Task {
    size_t row = 0;
    Trial* trial = nullptr;
    PatternCentre pc;  ///< Of the full-size pattern.
    bool is_near = false;
  };
  void climb(const Buffer& rows, const RowFormat& format, std::span<const Task> tasks,
             size_t steps) const;
  void refine_in_sizes(const RefinedRows& rows, std::span<const Pending> pending) const;

  const Engine& engine_;
  const PatternModel& model_;
  const RowFormat& fine_;
  const RowFormat* coarse_;
  std::vector<std::shared_ptr<const CubeMap>> coarse_maps_;
  size_t max_steps_;
};

}  // namespace kikudex

#pragma once

#include <memory>
#include <optional>

#include "indexing/setup/calibration.hpp"
#include "run/workspace.hpp"

namespace kikudex {

/// One way to read the sample, with the best geometry that was found for it.
struct Attempt {
  Fitted fitted;  ///< Its mask and its background.
  std::shared_ptr<const ScanReader> reader;
  Surveyed found;
  std::optional<Calibration> calibration{};  ///< Only if the listed phases explain the sample.
  /// A calibration that could be neither confirmed nor rejected. It is used if no better one is
  /// found.
  std::optional<Calibration> unproven{};
};

/// Looks for the background and the pattern centre at which the listed phases explain the sample.
/// An error in either makes the other hard to find, so they are tried together, cheap cases first.
class SampleSearch {
 public:
  /// `start` has the mask. The other arguments must outlive this.
  SampleSearch(const Workspace& work, const Engine& engine, const Remember& remember,
               const PatternModel& given, Fitted start);

  /// If nothing is calibrated, this is the attempt at the given pattern centre, or else any.
  Attempt run();

  /// Whether the run has found that negated patterns would be explained much better.
  bool is_reversed() const { return is_reversed_; }
  Parameters negating_stages(const Fitted& fitted) const;

 private:
  /// Of single patterns, or of faint ones that are `averaged` with their neighbours.
  std::shared_ptr<const ScanReader> reader_for(const Fitted& fitted, Parameters stages,
                                               bool averaged) const;
  Attempt attempt(const Fitted& fitted, const PatternModel& model, bool averaged) const;
  /// The other backgrounds that the config allows, if the attempt shows a need for them.
  std::vector<Fitted> other_backgrounds(const Attempt& first) const;
  /// The best of an attempt and the other backgrounds, at its geometry.
  Attempt best_background(Attempt best, bool averaged) const;
  /// Fits the geometry, starting from the attempt's. Returns whether the fit explains the sample.
  bool calibrates(Attempt& attempt) const;
  /// The same, but it first tries approach_pc(), and falls back on the attempt's own pattern
  /// centre.
  bool settles(Attempt& attempt) const;
  bool gains_by_negating(const Attempt& attempt) const;
  /// If no pattern centre explains the sample, this returns `failed`, with has_bands set if any
  /// bands were seen.
  Attempt search_pc(Attempt failed, bool averaged) const;

  const Workspace& work_;
  const Engine& engine_;
  const Remember& remember_;
  const PatternModel& given_;
  std::vector<Fitted> backgrounds_;  ///< The config's own comes first.
  bool is_reversed_ = false;
};

}  // namespace kikudex

#pragma once

// Any pattern with bands beats chance in some orientation of any phase. Two signs show that the
// phase is wrong:
// 1. Many unrelated orientations fit equally well.
// 2. The fit explains little of what neighbouring patterns have in common.
// Both are summed over patterns, so they also work for a group of faint ones.

#include <optional>
#include <vector>

#include "indexing/search/chance.hpp"

namespace kikudex {

struct SampledPattern {
  size_t point = 0;
  Finding finding;  ///< By the quick search.
  float image_quality = 0;
  float dot_with_last = 0;  ///< The correlation with the point before, unless it starts a run.
};

/// The usable patterns of the fixed sample.
struct SearchedSample {
  std::vector<const SampledPattern*> patterns() const;

  std::vector<std::vector<SampledPattern>> runs;
  std::vector<float> distant_dots;  ///< Correlations of patterns from different runs.
};

/// The first sign. It compares the fifth local maximum with the first, after subtracting from each
/// its level in patterns without bands.
class Crowding {
 public:
  /// `chance` is the level of the quick search.
  Crowding(const ChanceLevel& chance, size_t pixels) : chance_(chance), pixels_(pixels) {}

  /// A pattern that has not been searched is passed over.
  void add(const Finding& finding, float image_quality);
  /// Whether their ratio is above a value, beyond the noise.
  bool exceeds(double least) const;

 private:
  ChanceLevel chance_;
  size_t pixels_;
  double count_ = 0, firsts_ = 0, fifths_ = 0;
};

/// Sums over pairs of neighbours, for the second sign. The correlation of two patterns of one grain
/// is their share of signal, and the product of their scores is what the fit explains of it.
struct SharedSignal {
  void add(float dot, double score_product);

  double pairs = 0, dots = 0, score_products = 0;
};

/// How much of the signal a right fit explains in this scan. That depends on the detector and on
/// the masters, so it is measured on the sample.
class FitBaseline {
 public:
  FitBaseline() = default;
  FitBaseline(const SearchedSample& sample, const Judge& judge, const PatternModel& model,
              size_t pixels);

  /// The second sign: whether a fit explains significantly less than this share of the baseline.
  bool is_below(double share, const SharedSignal& signal, size_t phase) const;
  bool is_above(double share, const SharedSignal& signal, size_t phase) const;

 private:
  /// The part of the summed correlations that is due to bands, plus `errors` standard errors.
  double band_dots(const SharedSignal& signal, double errors) const;

  double distant_dot_ = 0, dot_deviation_ = 0;
  std::vector<double> explained_;  ///< For each phase: score / sqrt(neighbours' correlation).
};

}  // namespace kikudex

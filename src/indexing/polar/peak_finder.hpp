#pragma once

#include <span>
#include <vector>

#include "indexing/polar/polar_dictionary.hpp"

namespace kikudex {

/// Patterns as a search by FFT takes them: a buffer of coefficients for each phase.
using Coefficients = std::vector<Buffer>;

/// The local maxima of a pattern's score that are worth refining.
struct Peaks {
  std::vector<Candidate> candidates;  ///< Best first.
  /// For each phase, the most that any other local maximum would score after refinement.
  std::vector<float> ceilings;
  /// For each phase, the score of the first local maximum that did not become a candidate. It is
  /// NaN unless the list of candidates is full, all are near the best, and this maximum is not a
  /// pseudo-symmetric variant of the best.
  std::vector<float> crowds;
};

/// The best entries around an orientation.
struct NearMatches {
  std::vector<Match> matches;  ///< Best first, and numbered through the phases.
  Orientation best;
  MeanOrientation mean;
};

/// The search by FFT at one depth, through all phases. Its orientations are for the pattern centre
/// at the middle of the map. Any thread may call.
class PeakFinder {
 public:
  struct Place {
    size_t row = 0;
    size_t phase = 0;
    Orientation orientation;
  };

  PeakFinder(const Engine& engine, const PatternModel& model, const RowFormat& format,
             const policy::Depth& depth, const Remember& remember);

  static size_t needed_bytes(const PatternModel& model, const RowFormat& format,
                             const policy::Depth& depth);

  const policy::Depth& depth() const { return depth_; }
  /// The orientation of every entry, for each phase.
  std::vector<std::vector<PackedEuler>> angles() const;

  Coefficients allocate(size_t count) const;
  void expand(const Buffer& rows, RowRange range, Coefficients& coefficients) const;

  /// The standard deviation of each pattern's correlations with random orientations.
  std::vector<float> spreads(const Coefficients& coefficients, RowRange range) const;

  /// `spreads` has one for each of the `rows`.
  std::vector<Peaks> find(const Coefficients& coefficients, std::span<const size_t> rows,
                          std::span<const float> spreads) const;

  std::vector<NearMatches> match_near(const Coefficients& coefficients,
                                      std::span<const Place> places, size_t keep) const;

 private:
  /// The part of the variance that the terms hold.
  std::vector<double> held_variances(const Coefficients& coefficients, RowRange range) const;
  /// Groups the matches of one phase into peaks, down to the first that is below `least`. It adds
  /// the best score that it has left out to the ceilings.
  void group(size_t phase, std::span<const Match> matches, float least, Peaks& found) const;

  const Engine& engine_;
  const PatternModel& model_;
  policy::Depth depth_;
  std::vector<PolarDictionary> dictionaries_;
  std::vector<size_t> first_entries_{0};
  double rest_variance_ = 0;  ///< What the terms leave out of white noise.
};

}  // namespace kikudex

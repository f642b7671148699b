#pragma once

// What a pattern without bands would score. Real noise is not white, so it is measured on the scan.

#include <array>
#include <span>
#include <vector>

#include "indexing/phases.hpp"
#include "indexing/preprocess/scan_reader.hpp"
#include "indexing/search/finding.hpp"

namespace kikudex {

/// Measures the standard deviation of a pattern's correlations with fixed random orientations.
class SpreadMeter {
 public:
  SpreadMeter(const Engine& engine, const PatternModel& model, const RowFormat& format);

  std::vector<float> measure(const Buffer& patterns) const;
  size_t bytes() const { return probes_.size() * sizeof(float); }

 private:
  Backend& backend_;
  Buffer probes_;  ///< A column per orientation.
};

/// Runs of points spread evenly over the whole map, whatever its region or tiles.
std::vector<std::vector<size_t>> fixed_sample(const Grid& grid);

/// Patterns that have the spectrum of the scan's patterns but no bands. They are the patterns of
/// the fixed sample, with a random sign on each term of their cosine transform. Flipping or
/// rotating a pattern would not work, as its bands would still match.
class Surrogates {
 public:
  Surrogates(const ScanReader& reader, const RowFormat& format);

  /// The most memory that it holds. Of huge patterns it takes only part of the sample.
  static size_t needed_bytes(const RowFormat& format);

  /// Surrogate i does not depend on the range that it is asked for in.
  UsableFlags write_rows(RowRange numbers, Buffer& rows, size_t first_row) const;

 private:
  /// The unit rows of the usable patterns among some points, as images.
  std::vector<Matrix<float>> usable_images(std::span<const size_t> points) const;
  /// Those of a run, or of the next one that has any.
  const std::vector<Matrix<float>>& originals(size_t run_number) const;
  Matrix<float> scramble(const Matrix<float>& image, size_t number) const;

  const ScanReader& reader_;
  RowFormat format_;
  Metric metric_;
  std::vector<std::vector<Matrix<float>>> sample_;  ///< By run; one at least has an image.
  Buffer down_, down_back_, across_,
      across_back_;  ///< The transform along each axis, and its inverse.
};

/// The strengths that surrogates reach by one way of searching.
struct ChanceLevel {
  static ChanceLevel of(std::span<const Finding> surrogates);

  double mean = 0;
  double deviation = 1;
  double crowd = 0;  ///< The mean of Finding::crowd.
  double count = 1;  ///< Of the surrogates.
};

/// Decides what counts as indexed, and what as settled.
class Judge {
 public:
  void set_level(Source source, const ChanceLevel& level) {
    levels_[static_cast<size_t>(source)] = level;
  }

  const ChanceLevel& level(Source source) const { return levels_[static_cast<size_t>(source)]; }

  /// The answer's significance against the chance level of `source`.
  double significance(const Finding& finding, Source source) const;
  double significance(const Finding& finding) const { return significance(finding, finding.level); }
  bool is_indexed(const Finding& finding) const {
    return finding.usable() && significance(finding) >= policy::indexed_significance;
  }
  /// A finding is doubtful if its strength is near chance, if a rival is nearly as likely, or if a
  /// local maximum that was not refined might be better. Neighbours are not considered.
  bool is_doubtful(const Finding& finding, const PatternModel& model) const;

 private:
  std::array<ChanceLevel, 3> levels_;
};

}  // namespace kikudex

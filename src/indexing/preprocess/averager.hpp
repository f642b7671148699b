#pragma once

#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>
#include "indexing/preprocess/scan_reader.hpp"

namespace kikudex {

/// Non-local pattern averaging (Brewick, Wright and Rowenhorst, 2019). A pattern is averaged with
/// those around it, each weighted by exp(-d / decay^2), where d is the number of standard
/// deviations by which the two differ more than their noise explains.
class Averager {
 public:
  Averager(const ScanReader& reader, const AveragingSettings& settings);

  /// The decay that suits the fixed sample.
  double fitted_decay() const;
  /// The most memory that it holds.
  size_t bytes() const;

  /// The averaged images after all stages. An image does not depend on which other points are in
  /// the call. `usable` gains a flag for each. Any thread may call.
  Buffer images(std::span<const size_t> points, UsableFlags& usable) const;

 private:
  struct Pattern;
  using Patterns = std::map<size_t, std::shared_ptr<const Pattern>>;

  /// Those within `radius` of any of the points, from the cache as far as it has them.
  Patterns gather(std::span<const size_t> points, size_t radius) const;
  /// The usable points of the square around one, itself included.
  std::vector<size_t> window(size_t point, size_t radius, const Patterns& patterns) const;
  /// The share of a pattern's variance that is noise, going by the most similar adjacent pattern.
  float noise_share(size_t point, const Patterns& patterns) const;
  double distance(size_t a, size_t b, const Patterns& patterns) const;

  /// How many of the points, from the first on, have neighbourhoods that one thread may hold.
  size_t points_at_once(std::span<const size_t> points) const;
  /// Returns false, and leaves `mean` as it is, if the point's own pattern is unusable.
  bool average(size_t point, const Patterns& patterns, std::span<float> mean) const;
  size_t pattern_bytes() const { return 2 * mask_.shape().size() * sizeof(float); }

  const ScanReader& reader_;
  AveragingSettings settings_;
  Shape shape_;      ///< Of the patterns before and after averaging.
  size_t binning_;   ///< By which large patterns are reduced while they are held.
  Mask mask_;        ///< Of the reduced patterns.
  size_t gathered_;  ///< The most patterns that one thread works with at a time.
  size_t capacity_;  ///< Of the cache.
  mutable std::mutex mutex_;
  mutable Patterns cache_;
  mutable std::deque<size_t> arrivals_;
  double decay_;
};

}  // namespace kikudex

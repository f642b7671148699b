#pragma once

#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>
#include "indexing/preparation.hpp"

namespace kikudex {

struct AveragingSettings {
  size_t after_stages = 0;  ///< How many stages of the pipeline come before it.
  size_t radius = 3;        ///< In steps of the map.
  std::optional<double> decay;
};

/// Non-local pattern averaging (Brewick, Wright and Rowenhorst, 2019). A pattern is averaged with
/// those around it, each weighted by exp(-d / decay^2), where d is the number of standard
/// deviations by which the two differ more than their noise explains.
class Averager {
 public:
  /// Without a decay, it chooses one from the fixed sample.
  Averager(const Preparation& run, const AveragingSettings& settings);

  double decay() const { return decay_; }
  /// The most memory that it holds.
  size_t bytes() const { return capacity_ * 2 * mask_.shape().size() * sizeof(float); }

  /// After all stages. An image does not depend on the others that it is asked for with. `usable`
  /// gains a flag for each. Any thread may call.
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
  double fitted_decay() const;

  const Preparation& run_;
  AveragingSettings settings_;
  Mask mask_;
  size_t capacity_;
  mutable std::mutex mutex_;
  mutable Patterns cache_;
  mutable std::deque<size_t> arrivals_;
  double decay_;
};

}  // namespace kikudex

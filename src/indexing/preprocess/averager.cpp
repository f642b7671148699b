#include "indexing/preprocess/averager.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <utility>
#include "core/dot_product.hpp"
#include "core/quantile.hpp"
#include "indexing/policy.hpp"
#include "indexing/preprocess/scan_reader.hpp"
#include "indexing/search/chance.hpp"

namespace kikudex {

namespace {

constexpr size_t cache_bytes_per_thread = size_t{48} << 20;

constexpr size_t gathered_bytes = size_t{16} << 20;
constexpr size_t most_unbinned_pixels = size_t{256} * 256;

/// The side of the square of patterns that one mean depends on.
size_t neighbourhood_side(size_t radius) { return 2 * (radius + 1) + 1; }

/// A mean needs 81 patterns by default, and at a million pixels they take most of a GiB. Binning
/// and averaging commute, so large patterns are averaged at the size at which they will be matched.
size_t binning_to_average(const SetUp& set_up, const AveragingSettings& settings, Shape shape) {
  if (shape.size() <= most_unbinned_pixels) return 1;
  const size_t in_all =
      settings.matched_in_full ? set_up.pipeline.binning() : fine_format(set_up).total_binning;
  return in_all / set_up.pipeline.binning_after(settings.after_stages);
}

/// Repeats each pixel `factor` times along both axes, and the last row and column up to the edges.
void enlarge(std::span<const float> small, size_t factor, Shape shape, std::span<float> large) {
  const size_t rows = shape.rows / factor, columns = shape.columns / factor;
  for (size_t r = 0; r < shape.rows; ++r) {
    const float* line = &small[std::min(r / factor, rows - 1) * columns];
    for (size_t c = 0; c < shape.columns; ++c)
      large[r * shape.columns + c] = line[std::min(c / factor, columns - 1)];
  }
}

std::vector<size_t> points_around(const Grid& grid, size_t point, size_t radius) {
  const Block own{grid.row_of(point), grid.column_of(point), {1, 1}};
  return grid.points_in(grown(own, radius, grid.shape()));
}

}  // namespace

struct Averager::Pattern {
  std::vector<float> image;
  std::vector<float> unit;  ///< Masked, centred and of unit length; empty if it is unusable.
  mutable std::atomic<float> noise_share = -1;  ///< Until it is needed.
};

Averager::Averager(const ScanReader& reader, const AveragingSettings& settings)
    : reader_(reader),
      settings_(settings),
      shape_(reader.set_up.mask.binned(reader.set_up.pipeline.binning_after(settings.after_stages))
                 .shape()),
      binning_(binning_to_average(reader.set_up, settings, shape_)),
      mask_(reader.set_up.mask.binned(reader.set_up.pipeline.binning_after(settings.after_stages) *
                                      binning_)),
      gathered_(std::max(
          gathered_bytes / pattern_bytes(),
          neighbourhood_side(settings.radius) * (neighbourhood_side(settings.radius) + 4))),
      capacity_(reader.engine.pool.size() *
                std::max(cache_bytes_per_thread / pattern_bytes(), gathered_)),
      decay_(settings.decay.value_or(1)) {}

// A thread may still hold patterns that the cache has dropped.
size_t Averager::bytes() const {
  return std::min(capacity_ + reader_.engine.pool.size() * gathered_,
                  reader_.grid.size() * reader_.engine.pool.size()) *
         pattern_bytes();
}

Averager::Patterns Averager::gather(std::span<const size_t> points, size_t radius) const {
  Patterns found;
  for (const size_t point : points) {
    for (const size_t other : points_around(reader_.grid, point, radius)) {
      if (!reader_.grid.is_hole(other)) found.try_emplace(other);
    }
  }
  std::vector<size_t> missing;
  {
    const std::scoped_lock lock(mutex_);
    for (auto& [point, pattern] : found) {
      if (const auto known = cache_.find(point); known != cache_.end()) {
        pattern = known->second;
      } else {
        missing.push_back(point);
      }
    }
  }
  const size_t step = images_per_step(reader_.engine.backend, reader_.patterns.shape());
  for (size_t first = 0; first < missing.size(); first += step) {
    const auto some = std::span(missing).subspan(first, std::min(step, missing.size() - first));
    UsableFlags usable;
    Buffer read = reader_.images(some, settings_.after_stages, usable);
    if (binning_ > 1) read = reader_.engine.backend.bin(read, binning_);
    Buffer rows = reader_.engine.backend.allocate(some.size(), {1, mask_.count()});
    const UsableFlags varied = reader_.engine.backend.normalize(read, mask_, Metric::ncc, rows, 0);
    const Matrix<float> pixels = reader_.engine.backend.download_rows(read);
    const Matrix<float> units = reader_.engine.backend.download_rows(rows);
    for (size_t i = 0; i < some.size(); ++i) {
      auto pattern = std::make_shared<Pattern>();
      pattern->image.assign(pixels.row(i).begin(), pixels.row(i).end());
      if (usable[i] != 0 && varied[i] != 0)
        pattern->unit.assign(units.row(i).begin(), units.row(i).end());
      found[some[i]] = std::move(pattern);
    }
  }
  const std::scoped_lock lock(mutex_);
  for (const size_t point : missing) {
    if (cache_.try_emplace(point, found[point]).second) arrivals_.push_back(point);
  }
  for (; arrivals_.size() > capacity_; arrivals_.pop_front()) cache_.erase(arrivals_.front());
  return found;
}

std::vector<size_t> Averager::window(size_t point, size_t radius, const Patterns& patterns) const {
  std::vector<size_t> points = points_around(reader_.grid, point, radius);
  std::erase_if(points, [&](size_t other) {
    return reader_.grid.is_hole(other) || patterns.at(other)->unit.empty();
  });
  return points;
}

float Averager::noise_share(size_t point, const Patterns& patterns) const {
  const Pattern& own = *patterns.at(point);
  if (own.noise_share >= 0) return own.noise_share;
  float best = 0;
  for (const size_t other : window(point, 1, patterns)) {
    if (other != point) best = std::max(best, dot_product(own.unit, patterns.at(other)->unit));
  }
  own.noise_share = std::max(1 - best, 1e-6F);
  return own.noise_share;
}

double Averager::distance(size_t a, size_t b, const Patterns& patterns) const {
  if (a == b) return 0;
  const double squares = 2 * (1 - double{dot_product(patterns.at(a)->unit, patterns.at(b)->unit)});
  const double expected = double{noise_share(a, patterns)} + noise_share(b, patterns);
  return std::max(squares / expected - 1, 0.0) * std::sqrt(static_cast<double>(mask_.count()) / 2);
}

double Averager::fitted_decay() const {
  const std::vector<std::vector<size_t>> sample = fixed_sample(reader_.grid);
  std::vector<std::vector<std::vector<double>>> distances(sample.size());
  reader_.engine.pool.for_each(sample.size(), [&](size_t i) {
    const Patterns patterns = gather(sample[i], 2);
    for (const size_t point : sample[i]) {
      if (patterns.at(point)->unit.empty()) continue;
      std::vector<double>& own = distances[i].emplace_back();
      for (const size_t other : window(point, 1, patterns))
        own.push_back(distance(point, other, patterns));
    }
  });
  // A point with fewer than eight neighbours, as on a line, is scaled up to eight.
  const auto own_weight = [&](double decay) {
    std::vector<float> weights;
    for (const auto& stretch : distances) {
      for (const std::vector<double>& around : stretch) {
        double others = -1;
        for (const double d : around) others += std::exp(-d / (decay * decay));
        if (around.size() > 1)
          weights.push_back(
              static_cast<float>(1 / (1 + 8 * others / static_cast<double>(around.size() - 1))));
      }
    }
    return quantile(weights, 0.5);
  };
  double decay = 0.25;
  while (decay < 4 && own_weight(decay) > policy::own_averaging_weight) decay *= 1.02;
  return decay;
}

size_t Averager::points_at_once(std::span<const size_t> points) const {
  const size_t side = neighbourhood_side(settings_.radius);
  size_t count = 1;
  for (size_t held = side * side; count < points.size(); ++count) {
    const bool adjoins =
        points[count] == points[count - 1] + 1 && reader_.grid.column_of(points[count]) > 0;
    held += adjoins ? side : side * side;
    if (held > gathered_) break;
  }
  return count;
}

bool Averager::average(size_t point, const Patterns& patterns, std::span<float> mean) const {
  constexpr double least_weight = 1e-3;
  if (patterns.at(point)->unit.empty()) return false;
  float total = 0;
  for (const size_t other : window(point, settings_.radius, patterns)) {
    const auto weight =
        static_cast<float>(std::exp(-distance(point, other, patterns) / (decay_ * decay_)));
    if (weight < least_weight) continue;
    total += weight;
    const std::vector<float>& image = patterns.at(other)->image;
    for (size_t pixel = 0; pixel < mean.size(); ++pixel) mean[pixel] += weight * image[pixel];
  }
  for (float& value : mean) value /= total;
  return true;
}

Buffer Averager::images(std::span<const size_t> points, UsableFlags& usable) const {
  Matrix<float> means({points.size(), mask_.shape().size()});
  for (size_t i = 0; i < points.size();) {
    const size_t end = i + points_at_once(points.subspan(i));
    const Patterns patterns = gather(points.subspan(i, end - i), settings_.radius + 1);
    for (; i < end; ++i) usable.push_back(average(points[i], patterns, means.row(i)) ? 1 : 0);
  }
  if (binning_ > 1) {
    // The later stages are made for patterns of the size that came in.
    Matrix<float> large({points.size(), shape_.size()});
    for (size_t i = 0; i < points.size(); ++i)
      enlarge(means.row(i), binning_, shape_, large.row(i));
    means = std::move(large);
  }
  Buffer averaged = reader_.engine.backend.upload(means.values(), shape_);
  reader_.set_up.pipeline.apply_part(reader_.engine.backend, averaged, settings_.after_stages,
                                     reader_.set_up.pipeline.stage_count());
  return averaged;
}

}  // namespace kikudex

#include "simulation/synthetic_scan.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "core/random.hpp"

namespace kikudex {
namespace {

/// The standard deviation of bands and noise together, in grey levels. The background stays five of
/// these away from 0 and from 255.
constexpr double grey_deviation = 12;

Matrix<float> draw_glow(Shape shape) {
  Matrix<float> glow(shape);
  for (size_t r = 0; r < shape.rows; ++r) {
    for (size_t c = 0; c < shape.columns; ++c) {
      const double y = (static_cast<double>(r) + 0.5) / static_cast<double>(shape.rows) - 0.6;
      const double x = (static_cast<double>(c) + 0.5) / static_cast<double>(shape.columns) - 0.5;
      glow(r, c) = static_cast<float>(std::round(40 + 150 / (1 + 6 * (x * x + y * y))));
    }
  }
  return glow;
}

}  // namespace

SyntheticScan::SyntheticScan(Backend& backend, Grid grid, std::vector<Projector> projectors,
                             const SyntheticSettings& settings,
                             std::vector<std::vector<PackedEuler>> orientations)
    : backend_(backend),
      grid_(std::move(grid)),
      projectors_(std::move(projectors)),
      settings_(settings),
      orientations_(std::move(orientations)),
      background_(draw_glow(projectors_.front().detector().shape)),
      cell_(compact_shape(settings.grain_points, grid_.shape())) {}

size_t SyntheticScan::grain_of(size_t point) const {
  if (cell_.size() == 1) return point;
  const size_t row = grid_.row_of(point);
  const size_t column = grid_.column_of(point);
  const Shape cells{divide_up(grid_.shape().rows, cell_.rows),
                    divide_up(grid_.shape().columns, cell_.columns)};
  size_t nearest = 0;
  double least = std::numeric_limits<double>::infinity();
  for (size_t around = 0; around < 9; ++around) {
    const size_t r = row / cell_.rows + around / 3 - 1;  // Wraps around before the first cell.
    const size_t c = column / cell_.columns + around % 3 - 1;
    if (r >= cells.rows || c >= cells.columns) continue;
    RandomStream random(settings_.seed, "grain centre", r * cells.columns + c);
    const auto offset = [&](size_t cell, size_t extent, size_t place) {
      return (static_cast<double>(cell) + random.uniform()) * static_cast<double>(extent) -
             (static_cast<double>(place) + 0.5);
    };
    const double down = offset(r, cell_.rows, row);
    const double right = offset(c, cell_.columns, column);
    if (down * down + right * right < least) {
      least = down * down + right * right;
      nearest = r * cells.columns + c;
    }
  }
  return nearest;
}

SyntheticScan::Truth SyntheticScan::truth(size_t point) const {
  const size_t grain = grain_of(point);
  RandomStream random(settings_.seed, "grain", grain);
  const size_t phase = random.next() % projectors_.size();
  if (phase >= orientations_.size() || orientations_[phase].empty())
    return {phase, {random.rotation()}};
  return {phase, unpack(orientations_[phase][grain % orientations_[phase].size()])};
}

void SyntheticScan::read(size_t first, std::span<float> pixels) const {
  const size_t size = shape().size();
  const Mask whole = Mask::whole(shape());
  const double signal = grey_deviation * settings_.correlation * std::sqrt(size);
  const double noise = grey_deviation * std::sqrt(1 - std::pow(settings_.correlation, 2));
  Buffer row = backend_.allocate(1, {1, size});
  for (size_t n = 0; n < pixels.size() / size; ++n) {
    const Truth real = truth(first + n);
    backend_.normalize(projectors_[real.phase].project({&real.orientation, 1}), whole, Metric::ncc,
                       row, 0);
    const std::vector<float> clean = backend_.download(row);
    RandomStream random(settings_.seed, "noise", first + n);
    for (size_t i = 0; i < size; ++i) {
      const double grey = background_.values()[i] + signal * clean[i] + noise * random.normal();
      pixels[n * size + i] = static_cast<float>(std::clamp(std::floor(grey + 0.5), 0.0, 255.0));
    }
  }
}

}  // namespace kikudex

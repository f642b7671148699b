#include "indexing/preprocess/quality.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/stopwatch.hpp"
#include "scan/columns.hpp"

namespace kikudex {

std::vector<float> image_qualities(Backend& backend, const Buffer& rows, RowRange range,
                                   const Mask& mask) {
  // The squared frequency has a Fourier series with the terms 12 / pi^2 (-1)^(lag + 1) / lag^2. So
  // its mean over the power spectrum is a weighted sum of autocorrelations. The last two weights
  // are tapered to make up for the terms that are left out.
  constexpr std::array weights{1.0, -1.0 / 4, 1.0 / 9, -0.75 / 16, 0.25 / 25};
  std::vector<Lag> lags;
  for (size_t lag = 1; lag <= weights.size(); ++lag) {
    const auto weight =
        static_cast<float>(weights[lag - 1] * 6 / (std::numbers::pi * std::numbers::pi));
    lags.insert(lags.end(), {{lag, weight}, {lag * mask.shape().columns, weight}});
  }
  return backend.autocorrelate(rows, range, mask, lags);
}

NeighbourDots::NeighbourDots(const Engine& engine, const Patch& patch, const Buffer& rows,
                             const UsableFlags& usable) {
  const Timed timed(engine.times.statistics);

  for (const size_t place : patch.own()) {
    for (const size_t other : patch.neighbours(place)) {
      const bool comes_later = other > place && patch.own_at(patch.offset(other));
      if (!comes_later && usable[place] != 0 && usable[other] != 0) pairs.push_back({place, other});
    }
  }
  dots = engine.backend.dot_rows(rows, rows, pairs);
}

std::vector<float> NeighbourDots::means(const Patch& patch) const {
  // In double precision, a sum of six does not depend on its order, and so not on the patch.
  std::vector<double> sums(patch.points().size()), counts(sums.size());
  for (size_t i = 0; i < pairs.size(); ++i) {
    for (const size_t place : {pairs[i].first, pairs[i].second}) {
      sums[place] += dots[i];
      ++counts[place];
    }
  }
  std::vector<float> found;
  for (const size_t place : patch.own())
    found.push_back(counts[place] > 0 ? static_cast<float>(sums[place] / counts[place])
                                      : not_computed);
  return found;
}

}  // namespace kikudex

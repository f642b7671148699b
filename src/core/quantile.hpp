#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include <vector>

namespace kikudex {

/// The quantile of the finite values, for a share from 0 to 1; NaN if there are none.
inline float quantile(std::span<const float> values, double share) {
  std::vector<float> finite;
  std::ranges::copy_if(values, std::back_inserter(finite),
                       [](float v) { return std::isfinite(v); });
  if (finite.empty()) return std::numeric_limits<float>::quiet_NaN();
  const auto place = finite.begin() + std::lround(share * static_cast<double>(finite.size() - 1));
  std::nth_element(finite.begin(), place, finite.end());
  return *place;
}

}  // namespace kikudex

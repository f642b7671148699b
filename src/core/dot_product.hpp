#pragma once

#include <array>
#include <numeric>
#include <span>

namespace kikudex {

/// Over the length of `a`. The sum has a fixed order, in lanes that any compiler can vectorise.
inline float dot_product(std::span<const float> a, std::span<const float> b) {
  constexpr std::size_t width = 16;
  std::array<float, width> lanes{};
  std::size_t i = 0;
  for (; i + width <= a.size(); i += width) {
    for (std::size_t lane = 0; lane < width; ++lane) lanes[lane] += a[i + lane] * b[i + lane];
  }
  for (; i < a.size(); ++i) lanes[0] += a[i] * b[i];
  return std::accumulate(lanes.begin(), lanes.end(), 0.0F);
}

}  // namespace kikudex

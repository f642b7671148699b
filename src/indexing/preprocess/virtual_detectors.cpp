#include "indexing/preprocess/virtual_detectors.hpp"

#include <algorithm>
#include <numeric>
#include <type_traits>

namespace kikudex {
namespace {

/// The pieces are short enough for a 32-bit sum, which the compiler vectorises.
template <class Pixel>
float mean_intensity(std::span<const Pixel> pixels) {
  using Sum = std::conditional_t<std::is_integral_v<Pixel>, std::uint32_t, double>;
  constexpr size_t piece = 65536;
  double total = 0;
  for (size_t first = 0; first < pixels.size(); first += piece) {
    const auto some = pixels.subspan(first, std::min(piece, pixels.size() - first));
    if constexpr (std::is_integral_v<Pixel>) {
      total += std::accumulate(some.begin(), some.end(), Sum{0});
    } else {
      total += std::reduce(some.begin(), some.end(), Sum{0});
    }
  }
  return static_cast<float>(total / static_cast<double>(pixels.size()));
}

template <class Pixel>
std::array<float, 3> mean_of_thirds(std::span<const std::byte> stored, Shape shape) {
  const auto* pixels = reinterpret_cast<const Pixel*>(stored.data());
  const auto start = [&](size_t third) { return pixels + third * shape.rows / 3 * shape.columns; };
  std::array<float, 3> means{};
  for (size_t third = 0; third < 3; ++third)
    means[third] = mean_intensity<Pixel>({start(third), start(third + 1)});
  return means;
}

}  // namespace

std::array<float, 3> virtual_detectors(std::span<const std::byte> stored, PixelKind kind,
                                       Shape shape) {
  if (kind == PixelKind::uint8) return mean_of_thirds<std::uint8_t>(stored, shape);
  if (kind == PixelKind::uint16) return mean_of_thirds<std::uint16_t>(stored, shape);
  return mean_of_thirds<float>(stored, shape);
}

}  // namespace kikudex

#include "kernels/virtual_detectors.hpp"

#include <algorithm>

#include "kernels/cpu/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/virtual_detectors.cpp"
#include <hwy/foreach_target.h>  // Compiles this file again for each instruction set.

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace kikudex::cpu::HWY_NAMESPACE {

std::uint64_t sum_of_bytes(const std::uint8_t* pixels, size_t count) {
  namespace hn = hwy::HWY_NAMESPACE;
  size_t i = 0;
  std::uint64_t total = 0;
#if HWY_TARGET != HWY_SCALAR
  const hn::ScalableTag<std::uint8_t> d;
  const hn::ScalableTag<std::uint64_t> wide;
  auto sums = hn::Zero(wide);
  for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d))
    sums = hn::Add(sums, hn::SumsOf8(hn::LoadU(d, pixels + i)));
  total = hn::GetLane(hn::SumOfLanes(wide, sums));
#endif
  for (; i < count; ++i) total += pixels[i];
  return total;
}

/// The pieces are short enough for a 32-bit sum, which the compiler vectorises.
std::uint64_t sum_of_words(const std::uint16_t* pixels, size_t count) {
  constexpr size_t piece = 65536;
  std::uint64_t total = 0;
  for (size_t first = 0; first < count; first += piece) {
    std::uint32_t sum = 0;
    for (size_t i = first; i < std::min(first + piece, count); ++i) sum += pixels[i];
    total += sum;
  }
  return total;
}

}  // namespace kikudex::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kikudex {
namespace cpu {

HWY_EXPORT(sum_of_bytes);
HWY_EXPORT(sum_of_words);

double sum_of_stored(const std::byte* stored, PixelKind kind, size_t count) {
  if (kind == PixelKind::float32)
    return moments({reinterpret_cast<const float*>(stored), count}, 0).sum;
  return static_cast<double>(
      kind == PixelKind::uint8
          ? HWY_DYNAMIC_DISPATCH(sum_of_bytes)(reinterpret_cast<const std::uint8_t*>(stored), count)
          : HWY_DYNAMIC_DISPATCH(sum_of_words)(reinterpret_cast<const std::uint16_t*>(stored),
                                               count));
}

}  // namespace cpu

std::array<float, 3> virtual_detectors(std::span<const std::byte> stored, PixelKind kind,
                                       Shape shape) {
  const auto start = [&](size_t third) { return third * shape.rows / 3 * shape.columns; };
  std::array<float, 3> means{};
  for (size_t third = 0; third < 3; ++third) {
    const size_t count = start(third + 1) - start(third);
    const double sum =
        cpu::sum_of_stored(stored.data() + start(third) * bytes_of(kind), kind, count);
    means[third] = static_cast<float>(sum / static_cast<double>(count));
  }
  return means;
}

}  // namespace kikudex
#endif

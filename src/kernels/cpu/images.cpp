// The operations on images, which take them one at a time. The compiler vectorises their plain
// loops for each instruction set.

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/images.cpp"
#include <hwy/foreach_target.h>  // Compiles this file again for each instruction set.

#include <hwy/highway.h>

#include "kernels/cpu/cpu_backend.hpp"
#include "kernels/cpu/host_storage.hpp"
#include "kernels/cpu/simd.hpp"

HWY_BEFORE_NAMESPACE();
namespace kikudex::cpu::HWY_NAMESPACE {

bool screen_image(std::span<const float> image, const Mask& mask) {
  Range found = range(image);
  if (!found.finite) return false;
  if (mask.count() < image.size()) {
    std::swap(found.lowest, found.highest);
    for (const auto [first, count] : mask.runs()) {
      const Range part = range(image.subspan(first, count));
      found = {std::min(found.lowest, part.lowest), std::max(found.highest, part.highest)};
    }
  }
  std::uint32_t at_lowest = 0;  // As wide as a float, so that the loop takes whole vectors.
  std::uint32_t at_highest = 0;
  for (const auto [first, count] : mask.runs()) {
    for (const float value : image.subspan(first, count)) {
      at_lowest += value == found.lowest ? 1 : 0;
      at_highest += value == found.highest ? 1 : 0;
    }
  }
  return size_t{4} * at_highest < 3 * mask.count() &&
         size_t{100} * (at_lowest + at_highest) < 99 * mask.count();
}

void remove_from_image(std::span<float> image, std::span<const float> background, Removal removal) {
  if (removal == Removal::subtract) {
    for (size_t i = 0; i < image.size(); ++i) image[i] -= background[i];
  } else {
    for (size_t i = 0; i < image.size(); ++i) {
      image[i] = background[i] > 0 ? image[i] / background[i] : 1;
    }
  }
}

void filter_image(std::span<float> image, const LowPass& filter, Removal removal,
                  std::vector<float>& scratch) {
  // Subtracting a constant changes no difference, and keeps a flat image exactly flat.
  const float level =
      removal == Removal::subtract ? image[image.size() / 2] : std::min(range(image).lowest, 0.0F);
  const std::span<const float> used = filter.used.values(), gain = filter.gain.values();
  if (used.empty()) {
    for (float& value : image) value -= level;
  } else {
    for (size_t i = 0; i < image.size(); ++i) image[i] = (image[i] - level) * used[i];
  }

  const Shape shape{filter.row_analysis.columns(), filter.column_analysis.rows()};
  const Shape half_way{filter.row_analysis.rows(), shape.columns};
  const Shape spectrum{half_way.rows, filter.column_analysis.columns()};
  scratch.resize(half_way.size() + spectrum.size() + shape.size());
  const std::span half = std::span(scratch).first(half_way.size());
  const std::span waves = std::span(scratch).subspan(half_way.size(), spectrum.size());
  const std::span smooth = std::span(scratch).last(shape.size());
  multiply_small(filter.row_analysis.values(), image, half_way, half);
  multiply_small(half, filter.column_analysis.values(), spectrum, waves);
  multiply_small(waves, filter.column_synthesis.values(), half_way, half);
  multiply_small(filter.row_synthesis.values(), half, shape, smooth);
  for (size_t i = 0; i < gain.size(); ++i) smooth[i] *= gain[i];
  remove_from_image(image, smooth, removal);
}

/// The mean of term(pixel - offset) over the masked pixels.
template <class Term>
float masked_mean(std::span<const float> image, const Mask& mask, float offset, const Term& term) {
  namespace hn = hwy::HWY_NAMESPACE;
  const hn::ScalableTag<float> d;
  const size_t lanes = hn::Lanes(d);
  const auto at = [&](size_t place) HWY_ATTR {
    return term(hn::Sub(hn::LoadU(d, &image[place]), hn::Set(d, offset)));
  };
  auto even = hn::Zero(d), odd = even;
  for (const auto [first, count] : mask.runs()) {
    const size_t end = first + count;
    size_t i = first;
    for (; i + 2 * lanes <= end; i += 2 * lanes) {
      even = hn::Add(even, at(i));
      odd = hn::Add(odd, at(i + lanes));
    }
    for (; i < end && i + lanes <= image.size(); i += lanes)
      even = hn::Add(even, hn::IfThenElseZero(hn::FirstN(d, std::min(end - i, lanes)), at(i)));
    for (; i < end; ++i)
      odd = hn::Add(odd, hn::IfThenElseZero(hn::FirstN(d, 1), term(hn::Set(d, image[i] - offset))));
  }
  return hn::GetLane(hn::SumOfLanes(d, hn::Add(even, odd))) / static_cast<float>(mask.count());
}

float mean_of_image(std::span<const float> image, const Mask& mask) {
  const float first = image[mask.runs().front().first];
  return first + masked_mean(image, mask, first, [](auto values) HWY_ATTR { return values; });
}

void clip_image(std::span<float> image, const Mask& mask, float reach) {
  namespace hn = hwy::HWY_NAMESPACE;
  const float mean = mean_of_image(image, mask);
  const float limit =
      reach * masked_mean(image, mask, mean, [](auto values) HWY_ATTR { return hn::Abs(values); });
  if (!std::isfinite(limit)) return;
  const float lowest = mean - limit, highest = mean + limit;
  for (float& value : image) {
    const float raised = value < lowest ? lowest : value;
    value = raised > highest ? highest : raised;
  }
}

Brightness measure_image(std::span<const float> image, const Mask& mask) {
  namespace hn = hwy::HWY_NAMESPACE;
  const float mean = mean_of_image(image, mask);
  return {mean, std::sqrt(masked_mean(image, mask, mean, [](auto values) HWY_ATTR {
            return hn::Mul(values, values);
          }))};
}

bool normalize_image(std::span<const float> image, const Mask& mask, Metric metric,
                     std::span<float> row) {
  float* next = row.data();
  for (const auto [first, count] : mask.runs()) next = std::copy_n(&image[first], count, next);

  // The second pass is about the first one's mean, so a large offset cancels no digits.
  float offset = 0;
  double rest = 0;
  const auto count = static_cast<double>(row.size());
  if (metric == Metric::ncc) offset = static_cast<float>(row[0] + moments(row, row[0]).sum / count);
  const Moments sums = moments(row, offset);
  if (metric == Metric::ncc) rest = sums.sum / count;
  const double energy = sums.sum_of_squares - count * rest * rest;
  if (!(energy > 0) || !std::isfinite(energy)) {
    std::ranges::fill(row, 0.0F);
    return false;
  }
  const auto scale = static_cast<float>(1 / std::sqrt(energy));
  const auto shift = static_cast<float>(rest);
  for (float& value : row) value = (value - offset - shift) * scale;
  return true;
}

float autocorrelate_image(std::span<const float> image, std::span<const Lag> lags) {
  namespace hn = hwy::HWY_NAMESPACE;
  const hn::ScalableTag<float> d;
  const size_t lanes = hn::Lanes(d);
  size_t longest = 0;
  for (const Lag& lag : lags) longest = std::max(longest, lag.shift);
  // Each pixel is multiplied by the weighted sum of the pixels at its lags, as long as all of those
  // lie in the image.
  constexpr size_t block = 4096;  // Sums then move into double precision.
  double total = 0;
  size_t i = 0;
  while (i + longest + 4 * lanes <= image.size()) {
    auto sum = hn::Zero(d);
    for (const size_t end = std::min(image.size() - longest, i + block); i + 4 * lanes <= end;
         i += 4 * lanes) {
      auto s0 = hn::Zero(d), s1 = s0, s2 = s0, s3 = s0;
      const auto at = [&](size_t place) HWY_ATTR { return hn::LoadU(d, &image[i + place]); };
      for (const Lag& lag : lags) {
        const auto weight = hn::Set(d, lag.weight);
        s0 = hn::MulAdd(weight, at(lag.shift), s0);
        s1 = hn::MulAdd(weight, at(lag.shift + lanes), s1);
        s2 = hn::MulAdd(weight, at(lag.shift + 2 * lanes), s2);
        s3 = hn::MulAdd(weight, at(lag.shift + 3 * lanes), s3);
      }
      sum = hn::Add(sum, hn::Add(hn::MulAdd(s0, at(0), hn::Mul(s1, at(lanes))),
                                 hn::MulAdd(s2, at(2 * lanes), hn::Mul(s3, at(3 * lanes)))));
    }
    total += hn::GetLane(hn::SumOfLanes(d, sum));
  }
  for (const auto [shift, weight] : lags) {
    if (i + shift < image.size())
      total += weight * dot(image.subspan(i + shift), image.subspan(i, image.size() - i - shift));
  }
  return static_cast<float>(total);
}

}  // namespace kikudex::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kikudex::cpu {

HWY_EXPORT(screen_image);
HWY_EXPORT(remove_from_image);
HWY_EXPORT(filter_image);
HWY_EXPORT(clip_image);
HWY_EXPORT(measure_image);
HWY_EXPORT(normalize_image);
HWY_EXPORT(autocorrelate_image);

UsableFlags CpuBackend::screen(const Buffer& images, const Mask& mask) {
  UsableFlags usable(images.count());
  for (size_t i = 0; i < images.count(); ++i) {
    usable[i] = HWY_DYNAMIC_DISPATCH(screen_image)(item(read(images), images, i), mask);
  }
  return usable;
}

void CpuBackend::remove_background(Buffer& images, const Buffer& background, Removal removal) {
  for (size_t i = 0; i < images.count(); ++i) {
    HWY_DYNAMIC_DISPATCH(remove_from_image)
    (item(write(images), images, i), read(background), removal);
  }
}

void CpuBackend::remove_low_pass(Buffer& images, const LowPass& filter, Removal removal) {
  std::vector<float> scratch;
  for (size_t i = 0; i < images.count(); ++i) {
    HWY_DYNAMIC_DISPATCH(filter_image)(item(write(images), images, i), filter, removal, scratch);
  }
}

void CpuBackend::clip_outliers(Buffer& images, const Mask& mask, float reach) {
  for (size_t i = 0; i < images.count(); ++i)
    HWY_DYNAMIC_DISPATCH(clip_image)(item(write(images), images, i), mask, reach);
}

std::vector<Brightness> CpuBackend::measure(const Buffer& images, const Mask& mask) {
  std::vector<Brightness> found(images.count());
  for (size_t i = 0; i < images.count(); ++i)
    found[i] = HWY_DYNAMIC_DISPATCH(measure_image)(item(read(images), images, i), mask);
  return found;
}

UsableFlags CpuBackend::normalize(const Buffer& images, const Mask& mask, Metric metric,
                                  Buffer& rows, size_t first_row) {
  UsableFlags usable(images.count());
  for (size_t i = 0; i < images.count(); ++i) {
    usable[i] = HWY_DYNAMIC_DISPATCH(normalize_image)(item(read(images), images, i), mask, metric,
                                                      item(write(rows), rows, first_row + i));
  }
  return usable;
}

std::vector<float> CpuBackend::autocorrelate(const Buffer& rows, RowRange range, const Mask& mask,
                                             std::span<const Lag> lags) {
  std::vector<float> sums(range.count);
  std::vector<float> spread(mask.count() < mask.shape().size() ? mask.shape().size() : 0);
  for (size_t i = 0; i < sums.size(); ++i) {
    const std::span<const float> row = item(read(rows), rows, range.first + i);
    if (!spread.empty()) mask.spread(row, spread);
    sums[i] = HWY_DYNAMIC_DISPATCH(autocorrelate_image)(spread.empty() ? row : spread, lags);
  }
  return sums;
}

}  // namespace kikudex::cpu
#endif

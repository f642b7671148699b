#include "kernels/cpu/simd.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/simd.cpp"
#include <hwy/foreach_target.h>  // Compiles this file again for each instruction set.

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace kikudex::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Sums move into double precision after this many terms, so that length costs no accuracy.
constexpr size_t summed_block = 2048;

const char* target_name() { return hwy::TargetName(HWY_TARGET); }

float dot_product(const float* a, const float* b, size_t count) {
  const hn::ScalableTag<float> d;
  const size_t lanes = hn::Lanes(d);
  double total = 0;
  size_t i = 0;
  while (i + 4 * lanes <= count) {
    auto s0 = hn::Zero(d), s1 = s0, s2 = s0, s3 = s0;
    for (const size_t end = std::min(count, i + summed_block); i + 4 * lanes <= end;
         i += 4 * lanes) {
      s0 = hn::MulAdd(hn::LoadU(d, a + i), hn::LoadU(d, b + i), s0);
      s1 = hn::MulAdd(hn::LoadU(d, a + i + lanes), hn::LoadU(d, b + i + lanes), s1);
      s2 = hn::MulAdd(hn::LoadU(d, a + i + 2 * lanes), hn::LoadU(d, b + i + 2 * lanes), s2);
      s3 = hn::MulAdd(hn::LoadU(d, a + i + 3 * lanes), hn::LoadU(d, b + i + 3 * lanes), s3);
    }
    total += hn::GetLane(hn::SumOfLanes(d, hn::Add(hn::Add(s0, s1), hn::Add(s2, s3))));
  }
  for (; i < count; ++i) total += double{a[i]} * b[i];
  return static_cast<float>(total);
}

Moments sum_moments(const float* values, size_t count, float offset) {
  const hn::ScalableTag<float> d;
  const size_t lanes = hn::Lanes(d);
  Moments total;
  size_t i = 0;
  while (i + lanes <= count) {
    auto sum = hn::Zero(d), squares = sum;
    for (const size_t end = std::min(count, i + summed_block / 4); i + lanes <= end; i += lanes) {
      const auto value = hn::Sub(hn::LoadU(d, values + i), hn::Set(d, offset));
      sum = hn::Add(sum, value);
      squares = hn::MulAdd(value, value, squares);
    }
    total.sum += hn::GetLane(hn::SumOfLanes(d, sum));
    total.sum_of_squares += hn::GetLane(hn::SumOfLanes(d, squares));
  }
  for (; i < count; ++i) {
    const double value = values[i] - offset;
    total.sum += value;
    total.sum_of_squares += value * value;
  }
  return total;
}

Range find_range(const float* values, size_t count) {
  const hn::ScalableTag<float> d;
  const size_t lanes = hn::Lanes(d);
  auto lowest = hn::Set(d, values[0]), highest = lowest;
  auto zeros = hn::Zero(d);  // x - x is NaN unless x is finite.
  const auto take = [&](auto value) HWY_ATTR {
    lowest = hn::Min(lowest, value);
    highest = hn::Max(highest, value);
    zeros = hn::Add(zeros, hn::Sub(value, value));
  };
  size_t i = 0;
  for (; i + lanes <= count; i += lanes) take(hn::LoadU(d, values + i));
  for (; i < count; ++i) take(hn::Set(d, values[i]));
  return {hn::GetLane(hn::MinOfLanes(d, lowest)), hn::GetLane(hn::MaxOfLanes(d, highest)),
          hn::GetLane(hn::SumOfLanes(d, zeros)) == 0};
}

/// Four rows by two vectors at a time. At an edge the block overlaps the one before, or repeats a
/// row, and stores the same values again.
template <class Tag>
void multiply_blocks(Tag d, const float* a, const float* b, Shape shape, size_t depth, float* out) {
  const size_t lanes = hn::Lanes(d);
  const size_t width = shape.columns;
  for (size_t column = 0; column < width; column += 2 * lanes) {
    const size_t left = std::min(column, width - lanes);
    const size_t right = std::min(column + lanes, width - lanes);
    for (size_t r0 = 0; r0 < shape.rows; r0 += 4) {
      const size_t r1 = std::min(r0 + 1, shape.rows - 1);
      const size_t r2 = std::min(r0 + 2, shape.rows - 1);
      const size_t r3 = std::min(r0 + 3, shape.rows - 1);
      auto l0 = hn::Zero(d), l1 = l0, l2 = l0, l3 = l0, h0 = l0, h1 = l0, h2 = l0, h3 = l0;
      for (size_t k = 0; k < depth; ++k) {
        const auto low = hn::LoadU(d, b + k * width + left);
        const auto high = hn::LoadU(d, b + k * width + right);
        const auto add = [&](size_t row, auto& low_sum, auto& high_sum) HWY_ATTR {
          const auto factor = hn::Set(d, a[row * depth + k]);
          low_sum = hn::MulAdd(factor, low, low_sum);
          high_sum = hn::MulAdd(factor, high, high_sum);
        };
        add(r0, l0, h0);
        add(r1, l1, h1);
        add(r2, l2, h2);
        add(r3, l3, h3);
      }
      const auto store = [&](size_t row, auto low_sum, auto high_sum) HWY_ATTR {
        hn::StoreU(low_sum, d, out + row * width + left);
        hn::StoreU(high_sum, d, out + row * width + right);
      };
      store(r0, l0, h0);
      store(r1, l1, h1);
      store(r2, l2, h2);
      store(r3, l3, h3);
    }
  }
}

void multiply_unpacked(const float* a, const float* b, Shape shape, size_t depth, float* out) {
  const hn::ScalableTag<float> d;
  if (shape.columns >= hn::Lanes(d)) {
    multiply_blocks(d, a, b, shape, depth, out);
  } else {
    multiply_blocks(hn::CappedTag<float, 1>(), a, b, shape, depth, out);
  }
}

}  // namespace kikudex::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kikudex::cpu {

HWY_EXPORT(target_name);
HWY_EXPORT(dot_product);
HWY_EXPORT(sum_moments);
HWY_EXPORT(find_range);
HWY_EXPORT(multiply_unpacked);

std::string instruction_set() { return HWY_DYNAMIC_DISPATCH(target_name)(); }

float dot(std::span<const float> a, std::span<const float> b) {
  return HWY_DYNAMIC_DISPATCH(dot_product)(a.data(), b.data(), a.size());
}

Moments moments(std::span<const float> values, float offset) {
  return HWY_DYNAMIC_DISPATCH(sum_moments)(values.data(), values.size(), offset);
}

Range range(std::span<const float> values) {
  return HWY_DYNAMIC_DISPATCH(find_range)(values.data(), values.size());
}

void multiply_small(std::span<const float> a, std::span<const float> b, Shape shape,
                    std::span<float> product) {
  HWY_DYNAMIC_DISPATCH(multiply_unpacked)
  (a.data(), b.data(), shape, a.size() / shape.rows, product.data());
}

}  // namespace kikudex::cpu
#endif

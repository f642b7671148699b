#include "kernels/cpu/refinement.hpp"

#include <algorithm>

#include "kernels/cpu/pixel_list.hpp"
#include "kernels/gauss_newton.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/refinement.cpp"
#include <hwy/foreach_target.h>  // Compiles this file again for each instruction set.

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace kikudex::cpu::HWY_NAMESPACE {
namespace cube {

namespace hn = hwy::HWY_NAMESPACE;
using FloatTag = hn::ScalableTag<float>;
using IndexTag = hn::RebindToSigned<FloatTag>;
using Floats = hn::Vec<FloatTag>;
constexpr size_t block = PixelList::block;

/// Where a block of pixels falls on the cube. Each loop over it is short enough to stay in
/// registers.
struct Hits {
  HWY_ALIGN std::int32_t texel[block];  // First its number, then its content.
  HWY_ALIGN float axis[block];
  HWY_ALIGN float u[block], w[block];         // On the face, from -1 to 1.
  HWY_ALIGN float right[block], down[block];  // In the texel, from 0 to 1.
};

/// Two short loops overlap their steps better than one long chain of latencies does.
void find_hits(const CubeMap& map, const View view, const float* HWY_RESTRICT rows,
               const float* HWY_RESTRICT columns, size_t count, Hits& HWY_RESTRICT hits) {
  const FloatTag d;
  for (size_t i = 0; i < count; i += hn::Lanes(d)) {
    const Floats row = hn::LoadU(d, rows + i), column = hn::LoadU(d, columns + i);
    const auto component = [&](size_t axis) HWY_ATTR {
      return hn::MulAdd(
          row, hn::Set(d, view.down[axis]),
          hn::MulAdd(column, hn::Set(d, view.right[axis]), hn::Set(d, view.first_pixel[axis])));
    };
    const Floats x = component(0), y = component(1), z = component(2);
    const auto y_leads = hn::Gt(hn::Abs(y), hn::Abs(x));
    const auto z_leads = hn::Gt(hn::Abs(z), hn::Max(hn::Abs(x), hn::Abs(y)));
    const auto pick = [&](Floats for_x, Floats for_y, Floats for_z) HWY_ATTR {
      return hn::IfThenElse(z_leads, for_z, hn::IfThenElse(y_leads, for_y, for_x));
    };
    hn::Store(pick(hn::Zero(d), hn::Set(d, 1), hn::Set(d, 2)), d, hits.axis + i);
    hn::Store(pick(y, z, x), d, hits.u + i);
    hn::Store(pick(z, x, y), d, hits.w + i);
    hn::Store(hn::Div(hn::Set(d, 1), pick(x, y, z)), d, hits.right + i);
  }

  const IndexTag index_tag;
  const auto side = static_cast<float>(map.side());
  // A little less than half the side keeps a rounding error from leaving the face.
  const Floats half = hn::Set(d, side / 2), nearly_half = hn::Set(d, side / 2 * (1 - 5e-7F));
  const auto last = hn::Set(index_tag, static_cast<std::int32_t>(map.texels().size() - 1));
  for (size_t i = 0; i < count; i += hn::Lanes(d)) {
    const Floats inverse = hn::Load(d, hits.right + i);
    const Floats u = hn::Mul(hn::Load(d, hits.u + i), inverse);
    const Floats w = hn::Mul(hn::Load(d, hits.w + i), inverse);
    const Floats column = hn::MulAdd(u, nearly_half, half), row = hn::MulAdd(w, nearly_half, half);
    const Floats left = hn::Floor(column), top = hn::Floor(row);
    // From 2^23 on, the low bits of a float are a whole number. No cube map has as many texels.
    const Floats face =
        hn::MulAdd(hn::Load(d, hits.axis + i), hn::Set(d, 2 * side * side),
                   hn::IfThenElse(hn::Lt(inverse, hn::Zero(d)), hn::Set(d, 0x1p23F + side * side),
                                  hn::Set(d, 0x1p23F)));
    const Floats texel = hn::MulAdd(top, hn::Set(d, side), hn::Add(left, face));
    hn::Store(
        hn::Min(hn::And(hn::BitCast(index_tag, texel), hn::Set(index_tag, (1 << 23) - 1)), last),
        index_tag, hits.texel + i);
    hn::Store(u, d, hits.u + i);
    hn::Store(w, d, hits.w + i);
    hn::Store(hn::Sub(column, left), d, hits.right + i);
    hn::Store(hn::Sub(row, top), d, hits.down + i);
  }

  // Plain loads are quicker than the gather instruction on many processors.
  const std::uint32_t* texels = map.texels().data();
  const size_t padded = round_up(count, hn::Lanes(d));
#pragma GCC unroll 8
  for (size_t i = 0; i < padded; ++i)
    hits.texel[i] = static_cast<std::int32_t>(texels[hits.texel[i]]);
}

/// The value at hits i, i + 1, ..., and its slopes per texel.
HWY_INLINE Floats read_texels(const Hits& hits, size_t i, Floats& across, Floats& downwards) {
  const FloatTag d;
  const IndexTag index_tag;
  const auto texel = hn::Load(index_tag, hits.texel + i);
  const auto level = [&](auto shifted) HWY_ATTR {
    return hn::ConvertTo(d, hn::And(shifted, hn::Set(index_tag, 255)));
  };
  const Floats top_left = level(texel), bottom_left = level(hn::ShiftRight<16>(texel));
  const Floats top_slope = hn::Sub(level(hn::ShiftRight<8>(texel)), top_left);
  const Floats twist = hn::Sub(hn::Sub(level(hn::ShiftRight<24>(texel)), bottom_left), top_slope);
  const Floats right = hn::Load(d, hits.right + i), down = hn::Load(d, hits.down + i);
  across = hn::MulAdd(twist, down, top_slope);
  downwards = hn::MulAdd(twist, right, hn::Sub(bottom_left, top_left));
  return hn::MulAdd(downwards, down, hn::MulAdd(top_slope, right, top_left));
}

/// The pattern and its three derivatives, the latter per half a face's side.
void differentiate(const Hits& hits, size_t count, float level, float (&f)[4][block]) {
  const FloatTag d;
  for (size_t i = 0; i < count; i += hn::Lanes(d)) {
    Floats by_u, by_w;
    hn::Store(hn::Sub(read_texels(hits, i, by_u, by_w), hn::Set(d, level)), d, f[0] + i);
    // The ray crossed with the gradient, about the face's two axes and its normal.
    const Floats u = hn::Load(d, hits.u + i), w = hn::Load(d, hits.w + i);
    const Floats outwards = hn::MulAdd(by_u, u, hn::Mul(by_w, w));
    const Floats about_u = hn::Neg(hn::MulAdd(w, outwards, by_w));
    const Floats about_w = hn::MulAdd(u, outwards, by_u);
    const Floats about_normal = hn::NegMulAdd(w, by_u, hn::Mul(u, by_w));
    const Floats axis = hn::Load(d, hits.axis + i);
    const auto on_y = hn::Eq(axis, hn::Set(d, 1)), on_z = hn::Eq(axis, hn::Set(d, 2));
    const auto pick = [&](Floats for_x, Floats for_y, Floats for_z) HWY_ATTR {
      return hn::IfThenElse(on_z, for_z, hn::IfThenElse(on_y, for_y, for_x));
    };
    hn::Store(pick(about_normal, about_w, about_u), d, f[1] + i);
    hn::Store(pick(about_u, about_normal, about_w), d, f[2] + i);
    hn::Store(pick(about_w, about_u, about_normal), d, f[3] + i);
  }
}

/// Sums of f[row], of its products with y, and with f[0] to f[row]: a vector's worth of each.
using PartialSums = float[6][HWY_LANES(float)];

template <size_t row>
HWY_INLINE void accumulate(const float (&f)[4][block], const float* y, size_t count,
                           PartialSums& totals) {
  const FloatTag d;
  Floats sum = hn::Zero(d), with_y = sum, with_0 = sum, with_1 = sum, with_2 = sum, with_3 = sum;
  for (size_t i = 0; i < count; i += hn::Lanes(d)) {
    const Floats own = hn::Load(d, f[row] + i);
    sum = hn::Add(sum, own);
    with_y = hn::MulAdd(own, hn::LoadU(d, y + i), with_y);
    with_0 = hn::MulAdd(own, hn::Load(d, f[0] + i), with_0);
    if constexpr (row >= 1) with_1 = hn::MulAdd(own, hn::Load(d, f[1] + i), with_1);
    if constexpr (row >= 2) with_2 = hn::MulAdd(own, hn::Load(d, f[2] + i), with_2);
    if constexpr (row >= 3) with_3 = hn::MulAdd(own, hn::Load(d, f[3] + i), with_3);
  }
  size_t place = 0;
  const auto add = [&](Floats part) HWY_ATTR {
    hn::StoreU(hn::Add(hn::LoadU(d, totals[place]), part), d, totals[place]);
    ++place;
  };
  add(sum), add(with_y), add(with_0), add(with_1), add(with_2), add(with_3);
}

}  // namespace cube

RegressionSums sum_pixels(const CubeMap& map, const View& view, const PixelList& pixels,
                          const float* pattern) {
  using cube::block;
  namespace hn = hwy::HWY_NAMESPACE;
  const cube::FloatTag d;
  cube::Hits hits;
  HWY_ALIGN float f[4][block];
  float last_values[block];
  cube::PartialSums totals[4] = {};
  for (size_t first = 0; first < pixels.count; first += block) {
    const size_t count = std::min(block, pixels.count - first);
    cube::find_hits(map, view, &pixels.rows[first], &pixels.columns[first], count, hits);
    // Any constant may be subtracted. One near the usual mean keeps the sums accurate.
    cube::differentiate(hits, count, 64, f);
    const float* y = pattern + first;
    if (count % hn::Lanes(d) != 0) {
      for (float* values : f) std::fill(values + count, values + block, 0.0F);
      std::fill(std::copy_n(y, count, last_values), last_values + block, 0.0F);
      y = last_values;
    }
    cube::accumulate<0>(f, y, count, totals[0]);
    cube::accumulate<1>(f, y, count, totals[1]);
    cube::accumulate<2>(f, y, count, totals[2]);
    cube::accumulate<3>(f, y, count, totals[3]);
  }

  RegressionSums sums;
  const auto unit = [&](size_t i) { return i == 0 ? 1 : static_cast<double>(map.side()) / 2; };
  for (size_t i = 0; i < 4; ++i) {
    const auto total = [&](size_t place) HWY_ATTR {
      return unit(i) * hn::GetLane(hn::SumOfLanes(d, hn::LoadU(d, totals[i][place])));
    };
    sums.f[i] = total(0);
    sums.yf[i] = total(1);
    for (size_t j = 0; j <= i; ++j) sums.ff[i][j] = unit(j) * total(2 + j);
  }
  return sums;
}

void look_up_rays(const CubeMap& map, const View& view, const float* rows, const float* columns,
                  float offset, std::span<float> out) {
  const cube::FloatTag d;
  cube::Hits hits;
  HWY_ALIGN float values[cube::block];
  for (size_t first = 0; first < out.size(); first += cube::block) {
    const size_t count = std::min(cube::block, out.size() - first);
    cube::find_hits(map, view, rows + first, columns + first, count, hits);
    for (size_t i = 0; i < count; i += Lanes(d)) {
      cube::Floats across, downwards;
      const cube::Floats level = cube::read_texels(hits, i, across, downwards);
      Store(MulAdd(level, Set(d, map.step()), Set(d, map.lowest() + offset)), d, values + i);
    }
    std::copy_n(values, count, &out[first]);
  }
}

}  // namespace kikudex::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kikudex::cpu {

HWY_EXPORT(sum_pixels);
HWY_EXPORT(look_up_rays);

void look_up(const CubeMap& map, const View& view, const float* rows, const float* columns,
             float offset, std::span<float> values) {
  HWY_DYNAMIC_DISPATCH(look_up_rays)(map, view, rows, columns, offset, values);
}

void project(const CubeMap& map, std::span<const View> views, Shape shape,
             std::span<float> images) {
  const PixelList pixels(shape);
  for (size_t i = 0; i < views.size(); ++i) {
    look_up(map, views[i], pixels.rows.data(), pixels.columns.data(), 0,
            images.subspan(i * shape.size(), shape.size()));
  }
}

std::vector<Refined> refine(const CubeMap& map, std::span<const float> patterns, const Mask& mask,
                            std::span<const RefineStart> starts, size_t max_steps) {
  const PixelList pixels(mask);
  std::vector<Refined> refined;
  refined.reserve(starts.size());
  for (const RefineStart& start : starts) {
    const float* pattern = &patterns[start.pattern * pixels.count];
    refined.push_back(fit_rotation(start, pixels.count, max_steps, [&](const View& view) {
      return HWY_DYNAMIC_DISPATCH(sum_pixels)(map, view, pixels, pattern);
    }));
  }
  return refined;
}

}  // namespace kikudex::cpu
#endif

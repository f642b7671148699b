#include "indexing/polar/polar_dictionary.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/quantile.hpp"
#include "kernels/devices.hpp"

namespace kikudex {
namespace {

constexpr double two_pi = 2 * std::numbers::pi;
constexpr double reach_step_radians = to_radians(8), most_reach_radians = to_radians(80);
/// The share of the pixels that the rings must reach.
constexpr double reached_share = 0.985;

}  // namespace

PolarView::PolarView(const Detector& detector, const Mask& mask) {
  std::vector<Vector3> rays;
  Vector3 sum{};
  const size_t width = mask.shape().columns;
  for (size_t pixel = 0; pixel < mask.shape().size(); ++pixel) {
    if (!mask.uses(pixel)) continue;
    const size_t row = pixel / width;
    rays.push_back(
        normalized(detector.ray(static_cast<double>(row), static_cast<double>(pixel % width))));
    for (size_t i = 0; i < 3; ++i) sum[i] += rays.back()[i];
  }
  const Quaternion axis_to_screen = frame_along(normalized(sum));
  axis_to_sample = detector.mounting().q * axis_to_screen;
  std::vector<float> from_axis;
  for (const Vector3& ray : rays) {
    const auto [x, y, z] = rotate(conjugate(axis_to_screen), ray);
    from_axis.push_back(static_cast<float>(std::atan2(std::hypot(x, y), z)));
    angles.push_back({from_axis.back(), static_cast<float>(1 + std::atan2(y, x) / two_pi)});
  }
  reach_radians =
      std::min(reach_step_radians *
                   (1 + std::floor(quantile(from_axis, reached_share) / reach_step_radians)),
               most_reach_radians);
}

std::vector<RingTransform::Tap> PolarView::taps(size_t rings, size_t ring_points) const {
  std::vector<RingTransform::Tap> all;
  all.reserve(4 * angles.size());
  const auto per_radian = static_cast<float>(static_cast<double>(rings - 1) / reach_radians);
  for (std::uint32_t pixel = 0; pixel < angles.size(); ++pixel) {
    const float ring = angles[pixel][0] * per_radian;
    const float point = angles[pixel][1] * static_cast<float>(ring_points);
    const auto inner = static_cast<size_t>(ring), before = static_cast<size_t>(point);
    for (size_t t = inner; t < std::min(inner + 2, rings); ++t) {
      for (size_t p = before; p < before + 2; ++p) {
        all.push_back({pixel, static_cast<std::uint32_t>(t * ring_points + p % ring_points),
                       (1 - std::abs(ring - static_cast<float>(t))) *
                           (1 - std::abs(point - static_cast<float>(p)))});
      }
    }
  }
  return all;
}

PolarDictionary::PolarDictionary(const Engine& engine, const Phase& phase, const PolarView& view,
                                 const policy::Depth& depth, const Remember& remember)
    : rings_(engine, phase, depth, view.reach_radians, remember),
      axis_to_sample_(view.axis_to_sample),
      from_sample_(depth.angles * PolarTable::fine_steps) {
  for (size_t r = 0; r < from_sample_.size(); ++r) {
    const double radians =
        two_pi * static_cast<double>(r) / static_cast<double>(from_sample_.size());
    from_sample_[r] = from_axis_angle({0, 0, 1}, radians) * conjugate(axis_to_sample_);
  }
  RingTransform transform = rings_.transform;
  transform.set_taps(view.angles.size(), view.taps(depth.rings, depth.angles));
  transform_ = std::make_shared<const RingTransform>(std::move(transform));

  Matrix<float> scales = squared_lengths(view, depth);
  double mean = 1e-30;
  for (const float square : scales.values())
    mean += square / static_cast<double>(scales.shape().size());
  for (size_t u = 0; u < scales.rows(); ++u) {
    // A truncated series can be too low where the master has almost no contrast.
    for (float& scale : scales.row(u))
      scale = rings_.steps[u] / std::sqrt(std::max(scale, static_cast<float>(mean / 4)));
  }
  variance_factor_ = rings_.blurred_share / mean;
  table_ = std::make_shared<const PolarTable>(depth.angles, transform_->first_term,
                                              rings_.coefficients, std::move(scales));
  rings_.squares = {};
}

Matrix<float> PolarDictionary::squared_lengths(const PolarView& view,
                                               const policy::Depth& depth) const {
  // The sum of the master's square over the pixels is the score of a pattern of ones against it.
  const std::unique_ptr<Backend> host = make_cpu_backend();
  const auto sums = std::make_shared<RingTransform>(MasterRings::mask_transform(depth));
  sums->set_taps(transform_->pixels, transform_->taps);
  const size_t terms = sums->terms();
  Buffer expanded = host->allocate(1, {1, 2 * terms});
  host->expand_rings(sums, host->upload_rows(Matrix<float>({1, view.angles.size()}, 1)), {0, 1},
                     expanded);
  const std::vector<float> ones = host->download(expanded);
  Matrix<float> by_sector({2 * terms, PolarTable::sectors});
  for (size_t sector = 0; sector < PolarTable::sectors; ++sector) {
    const double middle = (static_cast<double>(sector) + 0.5) / PolarTable::sectors -
                          0.5 / static_cast<double>(depth.angles);
    for (size_t m = 0; m < sums->harmonics(); ++m) {
      for (size_t k = sums->first_term[m]; k < sums->first_term[m + 1]; ++k) {
        const std::complex<double> term = std::complex<double>(ones[k], ones[terms + k]) *
                                          std::polar(1.0, two_pi * middle * static_cast<double>(m));
        by_sector(k, sector) = static_cast<float>(term.real());
        by_sector(terms + k, sector) = static_cast<float>(term.imag());
      }
    }
  }
  return host->download_rows(
      host->multiply(host->upload_rows(rings_.squares), host->upload_rows(by_sector)));
}

Orientation PolarDictionary::orientation_at(std::int32_t fine_index) const {
  const auto index = static_cast<size_t>(fine_index);
  return {rings_.directions.frames()[index / from_sample_.size()] *
          from_sample_[index % from_sample_.size()]};
}

Orientation PolarDictionary::orientation_of(const NearEntry& near) const {
  return {*near.frame * from_sample_[(near.entry & (table_->angles - 1)) * PolarTable::fine_steps]};
}

void PolarDictionary::find_near(const Orientation& orientation, size_t count,
                                std::vector<NearEntry>& found) const {
  const size_t angles = table_->angles;
  // A rotation about the axis moves the bands less than a tilt does, so more angles are taken.
  const size_t width = std::clamp<size_t>(
      static_cast<size_t>(1.6 * std::cbrt(static_cast<double>(count))), 4, angles / 8);
  const size_t least = divide_up(3 * count, 2 * width);
  const Quaternion pose = orientation.q * axis_to_sample_;
  std::vector<const Directions::Equivalent*> near;
  near.reserve(3 * least);
  for (double radians = spacing_radians() * std::sqrt(0.48 * static_cast<double>(least));
       near.size() < least && radians < 4; radians *= 1.2) {
    near.clear();
    rings_.directions.find_near(rotate(pose, {0, 0, 1}), radians, near);
  }
  for (const Directions::Equivalent* own : near) {
    const Quaternion rest = conjugate(own->frame) * pose;
    const double angle =
        (2 + 2 * std::atan2(static_cast<float>(rest.z), static_cast<float>(rest.w)) / two_pi) *
        static_cast<double>(angles);
    const auto first = static_cast<size_t>(angle + 1 - static_cast<double>(width) / 2);
    for (size_t r = first; r < first + width; ++r)
      found.push_back({own->direction * angles + (r & (angles - 1)), &own->frame});
  }
}

}  // namespace kikudex

#include "stats/frame_rotation.hpp"

#include <algorithm>
#include <tuple>
#include <vector>
#include "core/matrix.hpp"
#include "core/quantile.hpp"

namespace kikudex {

namespace {

constexpr double agreeing_radians = to_radians(3);

/// A rotation of the sample frame, such that a * factor is near b.
struct RotationFit {
  Quaternion factor;
  double median_deg = 180;
};

RotationFit evaluate_rotation(const Quaternion& factor, std::span<const OrientationPair> pairs) {
  std::vector<float> apart;
  apart.reserve(pairs.size());
  for (const auto& [a, b, symmetry] : pairs) {
    apart.push_back(static_cast<float>(symmetry->disorientation_radians({a.q * factor}, b)));
  }
  return {factor, to_degrees(quantile(apart, 0.5))};
}

/// If several fit equally well, as they do for a single crystal, this takes the first.
RotationFit best_rotation(std::span<const Quaternion> factors,
                          std::span<const OrientationPair> pairs) {
  RotationFit best;
  for (const Quaternion& factor : factors) {
    const RotationFit fit = evaluate_rotation(factor, pairs);
    if (fit.median_deg < best.median_deg - 1e-3) best = fit;
  }
  return best;
}

/// Takes the best of the rotations that a few pairs suggest, and averages it over the pairs that
/// agree with it. Any two single crystals differ by some rotation, so it must fit three grains.
RotationFit fit_any_rotation(std::span<const OrientationPair> pairs) {
  std::vector<Quaternion> proposed;
  for (size_t i = 0; i < pairs.size(); i += divide_up(pairs.size(), 12)) {
    for (const Quaternion& s : pairs[i].symmetry->operators()) {
      proposed.push_back(conjugate(pairs[i].a.q) * s * pairs[i].b.q);
    }
  }
  const Quaternion rough = best_rotation(proposed, pairs).factor;
  Quaternion sum{0, 0, 0, 0};
  std::vector<OrientationPair> grains;
  for (const OrientationPair& pair : pairs) {
    for (const Quaternion& s : pair.symmetry->operators()) {
      const Quaternion own = conjugate(pair.a.q) * s * pair.b.q;
      if (rotation_radians(conjugate(own) * rough) > agreeing_radians) continue;
      sum = sum + (dot(own, rough) < 0 ? -own : own);
      const auto is_its_grain = [&](const OrientationPair& grain) {
        return grain.symmetry == pair.symmetry &&
               pair.symmetry->within(grain.a, pair.a, to_radians(10));
      };
      if (grains.size() < 3 && std::ranges::none_of(grains, is_its_grain)) grains.push_back(pair);
    }
  }
  return grains.size() < 3 ? RotationFit{} : evaluate_rotation(normalized(sum), pairs);
}

/// The axis is scaled so that its largest component is 1, and all numbers are rounded for typing.
SampleRotation rounded_rotation(const Quaternion& factor) {
  const Quaternion q = conjugate(factor.w < 0 ? -factor : factor);
  const Vector3 axis{q.x, q.y, q.z};
  const double largest =
      std::ranges::max(axis, {}, [](double part) { return std::abs(part) + 1e-9 * part; });
  const auto rounded = [](double value, double scale) {
    return std::round(value * scale) / scale + 0.0;
  };
  const double degrees = rounded(std::copysign(to_degrees(rotation_radians(q)), largest), 1e3);
  return {{rounded(q.x / largest, 1e4), rounded(q.y / largest, 1e4), rounded(q.z / largest, 1e4)},
          degrees == -180 ? 180 : degrees};
}

}  // namespace

std::optional<FrameRotation> find_frame_rotation(std::span<const OrientationPair> pairs) {
  constexpr double negligible_deg = 0.05;
  const double unrotated_deg = pairs.empty() ? 0 : evaluate_rotation({}, pairs).median_deg;
  if (unrotated_deg < negligible_deg) return std::nullopt;
  // Programs' frames differ by rotations that only exchange or reverse axes, mostly about the
  // normal.
  std::vector<Quaternion> exchanges = Symmetry::of_space_group(221).operators();
  std::ranges::sort(exchanges, {}, [](const Quaternion& q) {
    return std::tuple(std::round(10 * (q.x * q.x + q.y * q.y)), q.w, q.x, q.y, q.z);
  });
  const auto explains = [&](const RotationFit& fit) {
    return fit.median_deg < std::min(to_degrees(agreeing_radians), unrotated_deg / 2);
  };
  RotationFit fit = best_rotation(exchanges, pairs);
  if (fit.median_deg > negligible_deg || !explains(fit)) {
    const RotationFit any = fit_any_rotation(pairs);
    if (!explains(fit) || any.median_deg < fit.median_deg / 10) fit = any;
  }
  if (!explains(fit)) return std::nullopt;
  return FrameRotation{rounded_rotation(fit.factor), fit.median_deg};
}

}  // namespace kikudex

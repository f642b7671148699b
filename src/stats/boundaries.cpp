#include "stats/boundaries.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "crystal/planes.hpp"

namespace kikudex {
namespace {

/// One family of twin planes of a phase.
struct TwinLaw {
  size_t kind = 0;
  double radians = 0;  ///< The disorientation of twin and parent.
  std::vector<SymmetryOp> variants{};
};

/// Tells the kinds of boundary within one phase apart.
struct PhaseRules {
  /// Adds the phase's twin planes to `twin_names`, unless they are there.
  PhaseRules(const Structure& structure, std::vector<std::string>& twin_names)
      : symmetry(Symmetry::of(structure)), laue(symmetry.laue()) {
    for (const PlaneFamily& family : twin_planes(structure)) {
      if (std::ranges::count(twin_names, family.indices) == 0) twin_names.push_back(family.indices);
      TwinLaw& law = laws.emplace_back();
      law.kind =
          Boundaries::twin + (std::ranges::find(twin_names, family.indices) - twin_names.begin());
      for (const auto [x, y, z] : family.normals) law.variants.push_back({{0, x, y, z}});
      law.radians = laue.disorientation_radians({}, {law.variants[0].q});
    }
  }

  /// Of two orientations that are `radians` apart, which is a high angle.
  size_t high_angle_kind(const Orientation& a, const Orientation& b, double radians) const {
    constexpr double tolerance = to_radians(Boundaries::twin_tolerance_deg);
    if (laws.empty()) return Boundaries::high_angle;
    if (laue.operators().size() > symmetry.operators().size())
      radians = laue.disorientation_radians(a, b);
    for (const TwinLaw& law : laws) {
      const auto fits = [&](const SymmetryOp& variant) {
        return laue.within(variant * a, b, tolerance);
      };
      if (std::abs(radians - law.radians) < tolerance && std::ranges::any_of(law.variants, fits))
        return law.kind;
    }
    return Boundaries::high_angle;
  }

  Symmetry symmetry, laue;
  std::vector<TwinLaw> laws;
};

}  // namespace

Boundaries::Boundaries(const OrientationMap& map, double grain_threshold_deg, ThreadPool& pool)
    : neighbours_(map),
      low_angle_deg_(std::min(2.0, grain_threshold_deg)),
      kinds_(map.size()),
      angles_(map.phases.size()) {
  std::vector<PhaseRules> rules;
  rules.reserve(map.phases.size());
  for (const PhaseInfo& phase : map.phases) rules.emplace_back(phase.structure, twin_names_);

  // The bin of each grain boundary within a phase, plus 1.
  std::vector<std::array<std::uint8_t, 3>> bins(map.size());
  const auto compare_with_earlier = [&](size_t point) {
    const std::int32_t phase = map.phase[point];
    if (phase < 0) return;
    const Orientation own = unpack(map.angles[point]);
    const std::array<size_t, 3> earlier = neighbours_.earlier(point);
    for (size_t side = 0; side < earlier.size(); ++side) {
      if (earlier[side] == no_point || map.phase[earlier[side]] < 0) continue;
      size_t kind = between_phases;
      if (map.phase[earlier[side]] == phase) {
        const Orientation other = unpack(map.angles[earlier[side]]);
        const double radians = rules[phase].symmetry.disorientation_radians(own, other),
                     degrees = to_degrees(radians);
        kind = degrees >= low_angle_deg_ ? low_angle : none;
        if (degrees >= high_angle_deg) kind = rules[phase].high_angle_kind(own, other, radians);
        if (degrees >= grain_threshold_deg)
          bins[point][side] = static_cast<std::uint8_t>(1 + std::min(degrees, 179.0));
      }
      kinds_[point][side] = static_cast<std::uint8_t>(kind);
    }
  };
  constexpr size_t task_points = 4096;
  pool.for_each(divide_up(map.size(), task_points), [&](size_t task) {
    for (size_t point = task * task_points; point < std::min((task + 1) * task_points, map.size());
         ++point)
      compare_with_earlier(point);
  });

  const Micrometres step = map.grid.step();
  const double shorter = std::min(step.x, step.y);
  const bool square = map.grid.lattice() == Lattice::square;
  const std::array side_lengths{square ? step.y / shorter : 1, square ? step.x / shorter : 1, 1.0};
  lengths_.resize(twin + twin_names_.size());
  for (size_t point = 0; point < map.size(); ++point) {
    for (size_t side = 0; side < side_lengths.size(); ++side) {
      if (kinds_[point][side] != none) lengths_[kinds_[point][side]] += side_lengths[side];
      if (bins[point][side] > 0)
        angles_[map.phase[point]][bins[point][side] - 1] += side_lengths[side];
    }
  }
}

size_t Boundaries::between(size_t a, size_t b) const {
  size_t kind = none;
  const size_t first = std::min(a, b);
  for (size_t point = std::max(a, b); point != no_point && point > first;) {
    const std::array<size_t, 3> earlier = neighbours_.earlier(point);
    size_t side = neighbours_.row_of(point) == neighbours_.row_of(first) ? 0 : 1;
    if (earlier[2] == first) side = 2;
    kind = std::max<size_t>(kind, kinds_[point][side]);
    point = earlier[side];
  }
  return kind;
}

// A rotation by w about the axis n is in the zone if, for every operator (s, v),
// tan(w / 2) |n . v| <= 1 - |s|. The axes lie on a Fibonacci spiral.
RandomDisorientations::RandomDisorientations(const Symmetry& symmetry) : limits_(8000, M_PI) {
  for (size_t i = 0; i < limits_.size(); ++i) {
    const double z = (static_cast<double>(i) + 0.5) / static_cast<double>(limits_.size());
    const double radius = std::sqrt(1 - z * z),
                 azimuth = 2 * M_PI * std::numbers::phi * static_cast<double>(i);
    const Vector3 axis{radius * std::cos(azimuth), radius * std::sin(azimuth), z};
    for (const Quaternion& op : std::span(symmetry.operators()).subspan(1)) {
      const double along = std::abs(dot(axis, {op.x, op.y, op.z}));
      limits_[i] = std::min(limits_[i], 2 * std::atan2(1 - std::abs(op.w), along));
    }
  }
}

double RandomDisorientations::largest_deg() const { return to_degrees(std::ranges::max(limits_)); }

// The volume of all rotations by less than w is proportional to w - sin(w).
double RandomDisorientations::volume_below(double radians) const {
  double volume = 0;
  for (const double limit : limits_)
    volume += std::min(radians, limit) - std::sin(std::min(radians, limit));
  return volume;
}

}  // namespace kikudex

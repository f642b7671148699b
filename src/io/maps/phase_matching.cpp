#include "io/maps/phase_matching.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <tuple>
#include "core/text.hpp"
#include "io/maps/vendor_phases.hpp"

namespace kikudex {

namespace {

/// 0 if the names are alike but for case and punctuation, and less than 1 if one holds the other.
double name_misfit(const PhaseInfo& a, const PhaseInfo& b) {
  const auto letters = [](const PhaseInfo& phase) {
    std::string name = lower_case(phase.name);
    std::erase_if(name,
                  [](unsigned char letter) { return letter < 128 && std::isalnum(letter) == 0; });
    return name;
  };
  const std::string first = letters(a), second = letters(b);
  if (first == second) return 0;
  const bool within =
      first.find(second) != std::string::npos || second.find(first) != std::string::npos;
  return within && !first.empty() && !second.empty() ? 0.5 : 1;
}

auto lattice_points(const Structure& structure) {
  return std::ranges::count(operators_of(structure), identity3, &CellOperator::matrix);
}

/// A new order of the axes: axis i is the old one order[i].
using AxisOrder = std::array<size_t, 3>;

SymmetryOp reordering(const AxisOrder& order) {
  Matrix3 matrix{};
  for (size_t i = 0; i < 3; ++i) matrix.at(i).at(order.at(i)) = 1;
  return {to_quaternion(scaled(matrix, determinant(matrix)))};
}

/// Infinite if the cells are not of one shape, and over 10 if they are not of one size.
double cell_misfit(const Structure& theirs, const AxisOrder& order, const Structure& ours) {
  constexpr Vector3 unknown{1, 1, 1};
  if (theirs.lengths_angstrom == unknown || ours.lengths_angstrom == unknown) return 5;
  Vector3 stretch{};
  for (size_t i = 0; i < 3; ++i) {
    if (std::abs(theirs.angles_deg.at(order.at(i)) - ours.angles_deg.at(i)) > 2) return HUGE_VAL;
    stretch.at(i) = std::log(theirs.lengths_angstrom.at(order.at(i)) / ours.lengths_angstrom.at(i));
  }
  const auto [least, most] = std::ranges::minmax(stretch);
  if (most - least > 0.03) return HUGE_VAL;
  const double size = std::abs(least + most) / 2;
  return most - least + size + (size > 0.05 ? 10 : 0);
}

struct PhasePair {
  double misfit = HUGE_VAL;
  size_t theirs = 0;
  size_t ours = 0;
  SymmetryOp axes{};
};

PhasePair judge_phases(const PhaseInfo& theirs, const PhaseInfo& ours) {
  const double names = name_misfit(theirs, ours);
  const Symmetry first = Symmetry::of(theirs.structure).laue();
  const Symmetry second = Symmetry::of(ours.structure).laue();
  // Where a format has no code for a symmetry, a lower one is written.
  const bool holds = has_all_rotations(first, second), is_held = has_all_rotations(second, first);
  if (!(holds && is_held) && !(names == 0 && (holds || is_held))) return {};
  if (is_known_space_group(theirs.structure) && is_known_space_group(ours.structure) &&
      lattice_points(theirs.structure) != lattice_points(ours.structure)) {
    return {};
  }
  // Olivine is Pbnm to some and Pnma to others.
  const bool any_order = holds && is_held && first.laue_class() == LaueClass::orthorhombic;
  PhasePair best;
  AxisOrder order{0, 1, 2};
  for (bool more = true; more; more = any_order && std::ranges::next_permutation(order).found) {
    const double cells = cell_misfit(theirs.structure, order, ours.structure);
    const double misfit = names + cells + (std::ranges::is_sorted(order) ? 0 : 0.002);
    if (misfit < best.misfit && (cells < 10 || names == 0))
      best = {misfit, 0, 0, reordering(order)};
  }
  return best;
}

}  // namespace

std::vector<PhaseMatch> match_phases(std::span<const PhaseInfo> theirs,
                                     std::span<const PhaseInfo> ours) {
  std::vector<PhasePair> pairs;
  for (size_t i = 0; i < theirs.size(); ++i) {
    for (size_t j = 0; j < ours.size(); ++j) {
      const PhasePair pair = judge_phases(theirs[i], ours[j]);
      if (std::isfinite(pair.misfit)) pairs.push_back({pair.misfit, i, j, pair.axes});
    }
  }
  std::ranges::sort(pairs, {}, [](const PhasePair& pair) {
    return std::tuple(std::round(1e4 * pair.misfit), pair.theirs, pair.ours);
  });
  std::vector<PhaseMatch> matches(theirs.size());
  for (const PhasePair& pair : pairs) {
    const auto phase = static_cast<std::int32_t>(pair.ours);
    if (matches[pair.theirs].phase < 0 &&
        std::ranges::count(matches, phase, &PhaseMatch::phase) == 0) {
      matches[pair.theirs] = {phase, pair.axes};
    }
  }
  return matches;
}

}  // namespace kikudex

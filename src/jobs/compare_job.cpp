#include "jobs/compare_job.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <numbers>
#include <utility>
#include "config/stored_config.hpp"
#include "core/quantile.hpp"
#include "io/maps/map_file.hpp"
#include "io/maps/phase_matching.hpp"
#include "io/maps/vendor_phases.hpp"

namespace kikudex {

namespace {

/// Two maps, with B's points and phases related to A's.
struct PairedMaps {
  OrientationMap a;
  OrientationMap b;
  std::vector<size_t> in_b{};          ///< For each point of A; no_point where B lacks it.
  std::vector<PhaseMatch> matches{};   ///< For each phase of B.
  std::vector<Symmetry> symmetries{};  ///< Likewise.

  OrientationPair orientations(size_t point) const {
    const size_t other = in_b[point];
    return {unpack(a.angles[point]), matches[b.phase[other]].axes * unpack(b.angles[other]),
            &symmetries[b.phase[other]]};
  }
};

void pair_map_points(PairedMaps& maps, const std::string& name_a, const std::string& name_b,
                     Monitor& monitor) {
  const std::string grid_a = describe_grid(maps.a.grid), grid_b = describe_grid(maps.b.grid);
  auto paired = paired_points(maps.a.grid, maps.a.region, maps.b);
  const bool square_a = maps.a.grid.lattice() == Lattice::square;
  if (!paired && square_a != (maps.b.grid.lattice() == Lattice::square)) {
    resample_square(square_a ? maps.b : maps.a);
    paired = paired_points(maps.a.grid, maps.a.region, maps.b);
    if (paired)
      monitor.note("the hexagonal map is resampled on a square grid, as with 'export --square'");
  }
  if (!paired) {
    throw InputError(fmt::format("{} is {}, but {} is {}; compare two maps of one scan", name_a,
                                 grid_a, name_b, grid_b));
  }
  maps.in_b = std::move(*paired);
  if (std::ranges::count(maps.in_b, no_point) == std::ssize(maps.in_b)) {
    throw InputError(fmt::format("{} and {} have no point in common; compare regions that overlap",
                                 name_a, name_b));
  }
}

void pair_map_phases(PairedMaps& maps, Comparison& found) {
  maps.matches = match_phases(maps.b.phases, maps.a.phases);
  const auto symmetry = [&](const PhaseInfo& phase) {
    const Symmetry own = Symmetry::of(phase.structure);
    return maps.a.is_result && maps.b.is_result ? own : own.laue();
  };
  for (const PhaseInfo& phase : maps.a.phases) found.phases.push_back({plain_name(phase.name), ""});
  for (size_t i = 0; i < maps.matches.size(); ++i) {
    const std::int32_t in_a = maps.matches[i].phase;
    const Symmetry own = symmetry(maps.b.phases[i]);
    const Symmetry other = in_a < 0 ? own : symmetry(maps.a.phases[in_a]);
    maps.symmetries.push_back(own.operators().size() > other.operators().size() ? own : other);
    (in_a < 0 ? found.phases.emplace_back() : found.phases[in_a]).in_b =
        plain_name(maps.b.phases[i].name);
  }
}

/// Returns the points of A that are indexed alike.
std::vector<size_t> count_map_agreement(const PairedMaps& maps, Comparison& found) {
  const std::vector<float>* score_a = maps.a.column("score");
  const std::vector<float>* score_b = maps.b.column("score");
  std::vector<float> reference, candidate;
  std::vector<size_t> alike;
  for (size_t point = 0; point < maps.in_b.size(); ++point) {
    const size_t other = maps.in_b[point];
    if (other == no_point) continue;
    ++found.points;
    const std::int32_t phase_a = maps.a.phase[point], phase_b = maps.b.phase[other];
    if (phase_a < 0) {
      ++(phase_b < 0 ? found.indexed_in_neither : found.only_in_b);
    } else if (phase_b < 0) {
      ++found.only_in_a;
    } else {
      if (maps.matches[phase_b].phase == phase_a) alike.push_back(point);
      if (score_a == nullptr || score_b == nullptr) continue;
      reference.push_back((*score_a)[point]);
      candidate.push_back((*score_b)[other]);
    }
  }
  found.indexed_alike = alike.size();
  if (!reference.empty()) {
    found.scores = relative_agreement(reference, candidate, 0.01, relative_floor(reference, 0.1));
  }
  return alike;
}

}  // namespace

Comparison compare_maps(const std::filesystem::path& a, const std::filesystem::path& b,
                        Monitor& monitor) {
  // A vendor's file may hold several scans, and a result knows which of them it is of.
  std::string group = stored_config_of(a).get("scan").optional_text("group");
  if (group.empty()) group = stored_config_of(b).get("scan").optional_text("group");
  const MapRequest request{group, std::vector<std::string>{"score"}};
  PairedMaps maps{read_map(a, monitor, request), read_map(b, monitor, request)};
  Comparison found;
  found.a_is_result = maps.a.is_result;
  found.b_is_result = maps.b.is_result;
  pair_map_points(maps, a.string(), b.string(), monitor);
  pair_map_phases(maps, found);
  const std::vector<size_t> alike = count_map_agreement(maps, found);
  if (alike.empty()) return found;

  std::vector<float> apart_deg;
  apart_deg.reserve(alike.size());
  for (const size_t point : alike) {
    monitor.throw_if_stopped();
    const auto [first, second, symmetry] = maps.orientations(point);
    apart_deg.push_back(
        static_cast<float>(to_degrees(symmetry->disorientation_radians(first, second))));
  }
  found.median_deg = quantile(apart_deg, 0.5);
  found.max_deg = quantile(apart_deg, 1);
  const auto close = std::ranges::count_if(apart_deg, [](float degrees) { return degrees <= 5; });
  found.within_5_deg = static_cast<double>(close) / static_cast<double>(alike.size());

  // Steps of the golden ratio favour no row or column.
  std::vector<OrientationPair> sample(std::min<size_t>(alike.size(), 500));
  for (size_t i = 0; i < sample.size(); ++i) {
    const double share = std::fmod(static_cast<double>(i) * std::numbers::phi, 1);
    const auto spread = static_cast<size_t>(share * static_cast<double>(alike.size()));
    sample[i] = maps.orientations(alike[sample.size() == alike.size() ? i : spread]);
  }
  found.frame = find_frame_rotation(sample);
  return found;
}

}  // namespace kikudex

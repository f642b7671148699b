#include "run/scan_orientations.hpp"

#include <fmt/format.h>
#include <algorithm>
#include "io/maps/map_file.hpp"
#include "io/maps/phase_matching.hpp"

namespace kikudex {

namespace {

std::vector<PhaseMatch> match_known_phases(const OrientationMap& map,
                                           std::span<const PhaseInfo> phases,
                                           const std::string& name, Monitor& monitor) {
  const std::vector<PhaseMatch> matches = match_phases(map.phases, phases);
  for (std::int32_t i = 0; i < std::ssize(matches); ++i) {
    if (std::ranges::find(map.phase, i) == map.phase.end()) continue;
    const std::string& theirs = map.phases[i].name;
    if (matches[i].phase < 0) {
      monitor.warn(
          fmt::format("{}: its phase {} matches no phase of the config in symmetry and cell, "
                      "so its orientations are not used",
                      name, theirs));
    } else if (theirs != phases[matches[i].phase].name) {
      monitor.note(fmt::format("{}: its phase {} is taken as {}", name, theirs,
                               phases[matches[i].phase].name));
    }
  }
  if (std::ranges::all_of(matches, [](const PhaseMatch& match) { return match.phase < 0; })) {
    throw InputError(fmt::format(
        "{}: it has none of the config's phases; name the map of this scan, or give a phase the "
        "name that 'kikudex inspect' shows for it",
        name));
  }
  return matches;
}

}  // namespace

KnownOrientations read_known_orientations(const std::filesystem::path& file,
                                          const std::string& group, const Grid& grid,
                                          const Block& region, std::span<const PhaseInfo> phases,
                                          Monitor& monitor) {
  const OrientationMap map = read_map(file, monitor, {group, std::vector<std::string>()});
  const std::optional<std::vector<size_t>> paired = paired_points(grid, region, map);
  if (!paired) {
    throw InputError(fmt::format("{}: it is {}, but the scan is {}; name the map of this scan",
                                 file.string(), describe_grid(map.grid), describe_grid(grid)));
  }
  const std::vector<PhaseMatch> matches = match_known_phases(map, phases, file.string(), monitor);
  KnownOrientations known{file, std::vector<std::int32_t>(grid.size(), -1),
                          std::vector<PackedEuler>(grid.size())};
  for (size_t i = 0; const size_t point : grid.points_in(region)) {
    const size_t index = (*paired)[i++];
    if (index == no_point || map.phase[index] < 0) continue;
    const PhaseMatch& match = matches[map.phase[index]];
    known.phase[point] = match.phase;
    known.angles[point] = pack(match.axes * unpack(map.angles[index]));
  }
  return known;
}

std::optional<KnownOrientations> vendor_orientations(const ScanConfig& config, const ScanFile& scan,
                                                     const Grid& grid, const Block& region,
                                                     std::span<const PhaseInfo> phases) {
  Monitor silent;
  for (const std::filesystem::path& file : {config.metadata, config.location.file}) {
    if (!is_map_file(file)) continue;
    try {
      KnownOrientations known =
          read_known_orientations(file, scan.group, grid, region, phases, silent);
      // A scan that was never indexed may hold the identity at every point.
      for (size_t point = 0; point < grid.size(); ++point) {
        if (known.phase[point] >= 0 && known.angles[point].big_phi != 0) return known;
      }
    } catch (const InputError&) {
      continue;
    }
  }
  return std::nullopt;
}

}  // namespace kikudex

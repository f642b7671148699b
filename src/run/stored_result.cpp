#include "run/stored_result.hpp"

#include <algorithm>
#include <utility>

#include "config/stored_config.hpp"
#include "io/files.hpp"
#include "io/maps/map_datasets.hpp"
#include "io/maps/readers.hpp"
#include "io/results/result_file.hpp"
#include "run/phase_hand.hpp"

namespace kikudex {
namespace {

std::vector<std::int32_t> stored_grain_ids(const std::filesystem::path& path,
                                           const OrientationMap& map) {
  const hdf5::Dataset column = hdf5::File::open(path).dataset("crystal_map/data/grain_id");
  std::vector<std::int32_t> ids = read_column<std::int32_t>(column, map.size());
  for (size_t point = 0; point < map.size(); ++point) {
    // The user may have removed points by setting their phase_id to -1.
    if (map.phase[point] < 0 || ids[point] < 0) ids[point] = -1;
    if (std::cmp_greater_equal(ids[point], map.size()))
      column.fail("it is damaged; --grain-threshold finds the grains again");
  }
  return ids;
}

}  // namespace

hdf5::File open_result(const std::filesystem::path& path) {
  require_readable(path);
  if (!hdf5::has_signature(path) || !is_result_file(hdf5::File::open(path)))
    throw InputError(
        path.string() +
        ": this is not a result; name a file that 'kikudex index' or 'kikudex merge' wrote");
  return hdf5::File::open(path);
}

std::vector<std::string> warnings_of_result(const std::filesystem::path& path,
                                            std::span<const PhaseInfo> phases) {
  std::vector<std::string> warnings = read_run_lines(path, "warnings");
  const std::optional<std::string> doubt = doubt_of_hand(read_run_text(path, "identity"), phases);
  if (doubt && std::ranges::count(warnings, *doubt) == 0) warnings.push_back(*doubt);
  return warnings;
}

MapGrains grains_of_result(const std::filesystem::path& path, const OrientationMap& map,
                           std::optional<double> threshold_deg) {
  MapGrains found;
  if (threshold_deg) {
    found.threshold_deg = *threshold_deg;
    found.of_point = find_grains(map, *threshold_deg);
  } else {
    found.threshold_deg = stored_config_of(path)
                              .get("output")
                              .get("grain_threshold_deg", Config().grain_threshold_deg)
                              .number(0, 180);
    found.of_point = stored_grain_ids(path, map);
  }
  found.grains = measure_grains(map, found.of_point);
  return found;
}

}  // namespace kikudex

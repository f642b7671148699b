#include <fmt/format.h>
#include <fmt/ranges.h>
#include <algorithm>
#include <sstream>
#include "core/stopwatch.hpp"
#include "io/toml/file.hpp"
#include "jobs/exports.hpp"
#include "jobs/jobs.hpp"
#include "run/identity.hpp"
#include "run/join.hpp"
#include "run/phase_hand.hpp"
#include "run/scan_changes.hpp"

namespace kikudex {

namespace {

/// The files by their shards' numbers, and the first one's header with the others' times and
/// warnings added.
struct ShardSet {
  void warn(const std::string& message, Monitor& monitor) {
    monitor.warn(message);
    header.record.warnings += message + "\n";
  }

  std::vector<std::filesystem::path> files;
  RunHeader header;
};

void add_record(RunRecord& sum, const RunRecord& record) {
  for (size_t i = 0; i < std::min(sum.seconds.size(), record.seconds.size()); ++i)
    sum.seconds[i].second += record.seconds[i].second;
  if (sum.device.find(record.device) == std::string::npos) sum.device += "; " + record.device;
  if (!sum.map_axes) sum.map_axes = record.map_axes;
  std::istringstream warnings(record.warnings);
  for (std::string line; std::getline(warnings, line);) {
    if (sum.warnings.find(line) == std::string::npos) sum.warnings += line + "\n";
  }
}

ShardSet gather_shards(std::span<const std::filesystem::path> paths, Monitor& monitor) {
  const ShardReader first(paths.front());
  const RunHeader& model = first.header();
  ShardSet set{std::vector<std::filesystem::path>(first.shard().count), model};
  for (const std::filesystem::path& path : paths) {
    monitor.throw_if_stopped();
    const ShardReader reader(path);
    const auto [index, count] = reader.shard();
    const auto refuse = [&](const std::string& reason) {
      throw InputError(fmt::format(
          "{}: this shard is not from the same run as {}: {}; name only the shards of one run",
          path.string(), paths.front().string(), reason));
    };
    if (!is_same_search(model.record.identity, reader.header().record.identity)) {
      throw InputError(
          fmt::format("{} and {} are from different versions of the search; run every shard again "
                      "with --resume, which replaces only the older ones",
                      paths.front().string(), path.string()));
    }
    if (reader.header().record.identity != model.record.identity)
      refuse(identity_difference(model.record.identity, reader.header().record.identity));
    if (count != set.files.size())
      refuse(
          fmt::format("that is one of {} shards, and this is one of {}", set.files.size(), count));
    if (reader.header().tile_points != model.tile_points)
      refuse("another version of kikudex has divided the map into different tiles");
    if (!set.files.at(index).empty()) {
      throw InputError(
          fmt::format("{}: shard {} is given twice, also as {}; name each shard only once",
                      path.string(), index, set.files[index].string()));
    }
    set.files[index] = path;
    if (reader.header().record.fitted != model.record.fitted) {
      set.warn(fmt::format("shard {} has a different fitted set-up from shard {}. Give all shards "
                           "the same compute.cache, or "
                           "run them from one shard's stored config",
                           index, first.shard().index),
               monitor);
    }
    if (&path != &paths.front()) add_record(set.header.record, reader.header().record);
  }
  std::vector<size_t> missing;
  for (size_t index = 0; index < set.files.size(); ++index) {
    if (set.files[index].empty()) missing.push_back(index);
  }
  if (!missing.empty()) {
    throw InputError(
        fmt::format("of {0} shards, these are missing: {1}; name them too, or make them with "
                    "`kikudex index CONFIG --shard {2}/{0} --resume`",
                    set.files.size(), fmt::join(missing, ", "), missing.front()));
  }
  if (set.header.record.device != model.record.device)
    monitor.note(
        "the shards ran on different devices, so scores may differ from a single run's in their "
        "last digits");
  return set;
}

/// The scan may have changed between two shards. Returns the stamp that is valid for all of them.
std::uint64_t check_same_patterns(ShardSet& set, const Config& config, Monitor& monitor) {
  std::vector<ScanReading> readings(set.files.size());
  std::ranges::transform(set.files, readings.begin(), read_scan_reading);
  std::erase_if(readings, [](const ScanReading& reading) { return reading.blocks.empty(); });
  if (readings.empty()) return 0;
  const auto is_like_first = [&](const ScanReading& reading) {
    return reading.stamp == readings[0].stamp;
  };
  if (std::ranges::all_of(readings, is_like_first)) return readings[0].stamp;
  if (std::error_code unknown; !std::filesystem::exists(config.scan.location.file, unknown)) {
    set.warn(
        "the shards were made from different copies of the scan. The scan was not found here, so "
        "only samples "
        "of the copies were compared",
        monitor);
    return 0;
  }
  QuietMonitor quiet(monitor);
  const Workspace work = open_workspace(on_this_cpu(config), Purpose::index, quiet);
  const ScanChanges changes(work, monitor);
  for (const std::filesystem::path& file : set.files) {
    if (changes.has_changed(read_scan_reading(file))) {
      throw InputError(
          file.string() +
          ": some patterns of the scan have changed since this shard was made; run every shard "
          "again with --resume --overwrite, which replaces only the outdated shards");
    }
  }
  return changes.stamp();
}

}  // namespace

IndexSummary merge_shards(std::span<const std::filesystem::path> shards,
                          const std::filesystem::path& path, bool overwrite, Monitor& monitor) {
  const Stopwatch stopwatch;
  ShardSet set = gather_shards(shards, monitor);
  // The shards may have been brought from another machine.
  for (std::string& name : set.header.exports) {
    const std::filesystem::path wanted = name;
    if (std::error_code unknown; !std::filesystem::is_directory(wanted.parent_path(), unknown))
      name = (path.parent_path() / wanted.filename()).string();
  }
  const Config config =
      read_config(parse_toml(set.header.record.config, {shards.front().string(), "."}), {});
  std::vector<std::filesystem::path> inputs = config.inputs();
  inputs.insert(inputs.end(), shards.begin(), shards.end());
  OutputFile output(path, overwrite, inputs);
  check_exports(set.header, overwrite, inputs, monitor);

  set.header.record.reading.stamp = check_same_patterns(set, config, monitor);
  if (const auto doubt = doubt_of_hand(set.header.record.identity, set.header.layout.phases))
    set.warn(*doubt, monitor);
  auto reader = std::make_shared<ShardReader>(set.files.front());
  const std::vector<std::vector<PackedEuler>> angles = reader->dictionary();
  const size_t tiles = set.header.tiles().size();
  const TileSource<SavedTile> source = [&](size_t tile) {
    while (tile >= reader->shard().end_tile(tiles))
      reader = std::make_shared<ShardReader>(set.files.at(reader->shard().index + 1));
    return [reader, tile] { return reader->tile(tile); };
  };
  ThreadPool pool(1);
  IndexSummary summary =
      write_result(output, set.header, angles, pool, source, monitor, [&](RunRecord& record) {
        for (auto& [step, seconds] : record.seconds)
          seconds += step == "total" ? stopwatch.seconds() : 0;
      });
  summary.exports = write_exports(set.header, path, overwrite, monitor);
  summary.seconds = stopwatch.seconds();
  return summary;
}

}  // namespace kikudex

#include "jobs/exports.hpp"

#include <fmt/format.h>
#include <numeric>
#include "config/config.hpp"
#include "config/stored_config.hpp"
#include "io/exports/map_writers.hpp"
#include "io/files.hpp"
#include "io/maps/readers.hpp"
#include "report/report.hpp"
#include "run/phase_hand.hpp"
#include "run/stored_result.hpp"

namespace kikudex {

namespace {

void require_export_name(const std::filesystem::path& output, bool emsoft) {
  if (is_map_export(output) != emsoft) return;
  throw InputError(fmt::format(
      "{}: {}", output.string(),
      emsoft ? "EMsoft's dot-product file is HDF5; end its name in .h5, or leave out --emsoft"
             : "a map's name must end in .ang, .ctf or .csv. EMsoft's dot-product file takes "
               "'export --emsoft'"));
}

void require_grain_table_options(const ExportRequest& request) {
  if (ending_of(request.output) != ".csv")
    throw InputError(request.output.string() +
                     ": the table of grains is CSV; end its name in .csv, or leave out --grains");
  if (request.emsoft || request.square)
    throw InputError(
        "--emsoft and --square apply to a map, not to the table of grains; leave them out");
}

/// Settles which points are written, and on what grid.
void arrange_export(ExportedMap& exported, const ExportRequest& request) {
  OrientationMap& map = exported.map;
  const std::string ending = ending_of(request.output);
  const bool hexagonal = map.grid.lattice() != Lattice::square;
  if (hexagonal && request.square) {
    exported.rows = resample_square(map);
  } else if (hexagonal && (request.emsoft || ending == ".ctf")) {
    throw InputError(fmt::format(
        "{}: this format cannot hold the hexagonal map of {}; add --square to resample it, or "
        "write .ang",
        request.output.string(), request.result.string()));
  } else if (ending == ".csv") {
    exported.rows.resize(map.size());
    std::iota(exported.rows.begin(), exported.rows.end(), 0);
  } else {
    exported.rows = crop_to_region(map);
  }
}

SampleRotation chosen_rotation(const ExportRequest& request, Monitor& monitor) {
  if (request.rotation) return *request.rotation;
  Parameters config = stored_config_of(request.result);
  const Parameters* stored = config.get("output").find("sample_rotation");
  if (stored == nullptr) return {};
  const SampleRotation rotation = read_sample_rotation(*stored);
  if (rotation.degrees != 0) {
    monitor.note(
        "the run's output.sample_rotation is applied; --sample-rotation 0,0,1,0 leaves it out");
  }
  return rotation;
}

RunOrigin origin_of(const std::filesystem::path& result) {
  Parameters config = stored_config_of(result);
  const auto file_name = [](Parameters& table, std::string_view key) {
    return std::filesystem::path(table.optional_text(key)).filename().string();
  };
  RunOrigin origin{file_name(config.get("scan"), "file"), "", 0};
  for (Parameters& phase : config.get("phase").tables()) {
    for (const char* key : {"master", "crystal", "dictionary"})
      origin.phase_file_name += file_name(phase, key);
  }
  origin.cubochoric_steps = static_cast<size_t>(
      config.get("search").optional_number("cubochoric_steps", 0, 1e6).value_or(0));
  return origin;
}

/// Neither format can state the sample's axes in a way that other programs read.
void note_unusual_axes(const ExportedMap& exported, const std::filesystem::path& output,
                       Monitor& monitor) {
  if (exported.map_axes() == usual_map_axes) return;
  monitor.note(fmt::format(
      "{}: the sample's axes on this map are \"{}\" (EDAX's setting {}). MTEX assumes \"{}\" for "
      "this format, so tell it when you load the file",
      output.string(), name_of(exported.map_axes()), edax_setting(exported.map_axes()),
      name_of(usual_map_axes)));
}

void check_export(const std::filesystem::path& output, const Grid& grid, Monitor& monitor) {
  require_export_name(output, false);
  if (ending_of(output) != ".ctf" || grid.lattice() == Lattice::square) return;
  require_resampling(grid);
  monitor.note(fmt::format("{} will be resampled, as .ctf has no hexagonal grid", output.string()));
}

void write_export(const std::filesystem::path& result, const std::filesystem::path& output,
                  const SampleRotation& rotation, bool overwrite, Monitor& monitor) {
  export_result({result, output, rotation, overwrite, ending_of(output) == ".ctf"}, monitor);
}

}  // namespace

size_t export_result(const ExportRequest& request, Monitor& monitor) {
  if (request.grains) require_grain_table_options(request);
  require_export_name(request.output, request.emsoft);
  const hdf5::File result = open_result(request.result);
  OutputFile output(request.output, request.overwrite,
                    stored_inputs(request.result, request.output));
  const std::vector<std::string> columns{"score",         "status",       "image_quality",
                                         "precision_deg", "significance", "osm",
                                         "kam_deg",       "adp",          "band_contrast"};
  ExportedMap exported{
      read_result_map(result, {"", columns}), {}, chosen_rotation(request, monitor)};
  exported.warnings = warnings_of_result(request.result, exported.map.phases);
  if (const auto doubt =
          doubt_of_hand(read_run_text(request.result, "identity"), exported.map.phases))
    monitor.warn(*doubt);
  if (request.grains) {
    const MapGrains found =
        grains_of_result(request.result, exported.map, request.grain_threshold_deg);
    const size_t count = write_grain_table(output, exported, found.grains, monitor);
    output.commit();
    return count;
  }
  const std::string ending = ending_of(request.output);
  if (request.grain_threshold_deg && ending == ".csv") {
    exported.grain_ids = find_grains(exported.map, *request.grain_threshold_deg);
  } else if (request.grain_threshold_deg) {
    monitor.note("this format holds no grains, so --grain-threshold changes nothing");
  }
  arrange_export(exported, request);
  if (request.emsoft) {
    if (exported.map.phases.size() != 1) {
      result.fail("it has several phases, and EMsoft's file holds one; write .ang or .ctf");
    }
    hdf5::File file = hdf5::File::create(output.temporary(), output.path());
    write_dot_products(file, result, exported, origin_of(request.result), monitor);
  } else if (ending == ".csv") {
    write_csv(output, result, exported, monitor);
  } else {
    (ending == ".ang" ? write_ang : write_ctf)(output, exported, monitor);
    note_unusual_axes(exported, request.output, monitor);
  }
  output.commit();
  return exported.map.size();
}

void check_exports(const RunHeader& header, bool overwrite,
                   std::span<const std::filesystem::path> inputs, Monitor& monitor) {
  for (const std::string& path : header.exports) {
    const OutputFile trial(path, overwrite, inputs);
    if (is_map_export(path)) check_export(path, header.layout.grid, monitor);
  }
}

std::vector<std::string> write_exports(const RunHeader& header, const std::filesystem::path& result,
                                       bool overwrite, Monitor& monitor) {
  std::vector<std::string> written;
  for (const std::string& path : header.exports) {
    if (!overwrite && std::filesystem::exists(path)) {
      monitor.note(path + " exists, and is left as it is; --resume --overwrite writes it anew");
      continue;
    }
    written.push_back(path);
    monitor.throw_if_stopped();
    if (is_map_export(path)) {
      write_export(result, path, header.sample_rotation, overwrite, monitor);
    } else {
      write_report({.results = {result}, .page = path, .overwrite = overwrite}, monitor);
    }
  }
  return written;
}

}  // namespace kikudex

#include "run/run_header.hpp"

#include <fmt/format.h>
#include <algorithm>

#include "io/files.hpp"
#include "io/toml/file.hpp"
#include "kikudex/version.hpp"
#include "run/phase_loading.hpp"

namespace kikudex {

RunHeader planned_header(const Workspace& work) {
  const Config& config = work.config();
  RunHeader header;
  header.layout = {work.resolved.grid, work.resolved.region, config.search.keep, false, {}};
  header.grain_threshold_deg = config.grain_threshold_deg;
  header.exports.assign(config.exports.begin(), config.exports.end());
  header.sample_rotation = config.sample_rotation;
  return header;
}

void describe_run(RunHeader& header, const Workspace& work, std::span<const Phase> phases,
                  const Fitted& fitted) {
  const Config& config = work.config();
  const PcVariation variation =
      fitted.moves_pc ? PcVariation{fitted.gradient, nullptr} : work.resolved.geometry.variation;
  header.layout.phases = infos_of(phases);
  header.layout.pcs_vary =
      config.all_have_masters() && (variation.any() || config.search.refine_pc);
  RunRecord& record = header.record;
  record.program_version = version();
  record.config = to_toml(fitted_config(work.resolved, fitted));
  record.fitted = fitted.changes;
  record.device = work.device->backend->description();
  record.pattern_shape = work.file.patterns->shape();
  record.map_axes = work.file.map_axes;
  if (config.scan.location.file.is_absolute())
    record.fingerprints.emplace_back("scan.file", fingerprint(config.scan.location.file));
  for (size_t i = 0; i < config.phases.size(); ++i) {
    if (!config.phases[i].has_file()) continue;
    record.fingerprints.emplace_back(fmt::format("phase.{}.{}", i, config.phases[i].file_key()),
                                     fingerprint(config.phases[i].file));
  }
}

void record_seconds(RunRecord& record, const StepTimes& times, double prepare, double save,
                    double total) {
  record.seconds = {{"prepare", prepare},
                    {"read", times.read},
                    {"preprocess", times.preprocess},
                    {"dictionary", times.dictionary},
                    {"products", times.products},
                    {"statistics", times.statistics},
                    {"refine", times.refine},
                    {"save", save},
                    {"total", total}};
}

void warn_of_orix_limits(const Config& config, Monitor& monitor) {
  const std::filesystem::path extension = config.output.extension();
  if (extension != ".h5" && extension != ".hdf5") {
    monitor.warn(fmt::format("{} will be an HDF5 file; orix opens it only if it ends in .h5",
                             config.output.string()));
  }
  for (const PhaseConfig& phase : config.phases) {
    if (std::ranges::any_of(phase.name, [](unsigned char byte) { return byte > 127; })) {
      monitor.note(fmt::format(
          "the name \"{}\" is stored as UTF-8, which orix does not display correctly", phase.name));
    }
  }
}

void mark_left_out(const ResolvedConfig& resolved, const Block& tile, Results& results) {
  if (resolved.chosen.empty()) return;
  for (size_t i = 0; const size_t point : resolved.grid.points_in(tile)) {
    if (!resolved.chosen[point]) results.points[i].set_status(Status::left_out, -1);
    ++i;
  }
}

size_t tile_number(std::span<const Block> tiles, const Block& tile) {
  const auto place = [](const Block& block) {
    return std::pair(block.first_row, block.first_column);
  };
  return std::ranges::lower_bound(tiles, place(tile), {}, place) - tiles.begin();
}

}  // namespace kikudex

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/hash.hpp"
#include "core/stopwatch.hpp"
#include "core/text.hpp"
#include "indexing/adaptive_search.hpp"
#include "indexing/exhaustive_search.hpp"
#include "io/cache.hpp"
#include "io/files.hpp"
#include "io/output_file.hpp"
#include "io/result_file.hpp"
#include "io/toml_file.hpp"
#include "kikudex/version.hpp"
#include "workflow/jobs.hpp"
#include "workflow/join.hpp"
#include "workflow/phase_setup.hpp"
#include "workflow/scan_setup.hpp"

namespace kikudex {
namespace {

/// The result is right all the same, but orix will not show it as it is.
void warn_of_orix_limits(const Config& config, Monitor& monitor) {
  const std::filesystem::path extension = config.output.extension();
  if (extension != ".h5" && extension != ".hdf5") {
    monitor.warn(fmt::format("{} will be an HDF5 file; orix opens it only if it ends in .h5",
                             config.output.string()));
  }
  for (const PhaseConfig& phase : config.phases) {
    if (std::ranges::any_of(phase.name, [](unsigned char byte) { return byte > 127; })) {
      monitor.note(
          fmt::format("the name \"{}\" is stored as UTF-8, which orix shows garbled", phase.name));
    }
  }
}

/// A score's peak is a few degrees wide, so a coarser grid can step over it.
void warn_of_coarse_grid(const Config& config, Monitor& monitor) {
  constexpr size_t coarsest_safe = 40;
  if (config.search.mode != SearchMode::fast && config.search.cubochoric_steps < coarsest_safe &&
      std::ranges::any_of(config.phases, &PhaseConfig::has_master)) {
    monitor.warn(
        fmt::format("search.cubochoric_steps = {} is so coarse that many points may get a "
                    "wrong orientation; use {} or more",
                    config.search.cubochoric_steps, coarsest_safe));
  }
}

RunRecord describe_run(const Workspace& work, const Grid& grid) {
  const Config& config = work.config;
  RunRecord record{std::string(version()),
                   to_toml(config.tree),
                   work.backend->description(),
                   grid.shape(),
                   {},
                   {}};
  record.fingerprints.emplace_back("scan.file", fingerprint(config.scan.location.file));
  for (size_t i = 0; i < config.phases.size(); ++i) {
    if (config.phases[i].is_built_in()) continue;
    record.fingerprints.emplace_back(fmt::format("phase.{}.{}", i, config.phases[i].file_key()),
                                     fingerprint(config.phases[i].file));
  }
  return record;
}

std::unique_ptr<Search> prepare_search(const Workspace& work, const Preparation& run,
                                       LoadedPhases& phases) {
  if (!phases.masters || run.settings.mode == SearchMode::exhaustive) {
    return make_exhaustive_search(run, std::move(phases.dictionary), std::move(phases.masters));
  }
  const Cache cache(work.config.compute.cache, work.monitor);
  return make_adaptive_search(
      run, std::move(*phases.masters), [&](std::uint64_t key, const auto& make) {
        return cache.get(hash_bytes(std::as_bytes(std::span(version())), key), make);
      });
}

IndexSummary start_summary(const Workspace& work, const Search& search) {
  IndexSummary summary;
  summary.output = work.config.output;
  summary.device = work.backend->description();
  summary.threads = work.resources.threads;
  for (const PhaseConfig& phase : work.config.phases) summary.phases.push_back({phase.name, 0});
  summary.entries = search.dictionary().size();
  summary.pattern_shape = search.pattern_shape();
  return summary;
}

void tally(const Results& results, IndexSummary& summary) {
  for (const PointResult& point : results.points) {
    ++summary.points;
    if (point.status != Status::indexed) {
      ++(point.status == Status::chance ? summary.chance_points : summary.unusable_points);
      continue;
    }
    ++summary.phases[point.phase].points;
    ++summary.indexed_by_source[static_cast<size_t>(point.source)];
    summary.mean_score +=
        (point.score - summary.mean_score) /
        static_cast<double>(summary.points - summary.unusable_points - summary.chance_points);
  }
}

void warn_of_unindexed(const IndexSummary& summary, Monitor& monitor) {
  if (summary.unusable_points > 0) {
    monitor.warn(
        fmt::format("{} of {} points have a missing, constant, saturated or non-finite pattern, "
                    "and get phase -1",
                    with_commas(summary.unusable_points), with_commas(summary.points)));
  }
  if (2 * summary.chance_points > summary.points - summary.unusable_points) {
    monitor.warn(
        "most patterns match no better than chance; check detector.pc and its convention, "
        "scan.flip, detector.mask and the phases");
  }
}

}  // namespace

IndexSummary index_scan(Config config, bool overwrite, Monitor& monitor) {
  const Stopwatch stopwatch;
  config.tree.get("scan").require("file", "name the scan under [scan], as in file = \"scan.h5\"");
  config.tree.get("output").require("file", "name it under [output], as in file = \"result.h5\"");
  OutputFile output(config.output, overwrite, config.inputs());

  Workspace work(std::move(config), monitor);
  check_output(output.path(), overwrite, work.scan.linked_files);
  const Grid grid = make_grid(work.config, work.scan, monitor);
  const Block region = chosen_region(work.config, grid);
  const Pipeline pipeline = make_pipeline(work.config, work.scan, *work.backend);
  LoadedPhases phases = load_phases(work, pipeline);
  StepTimes times;
  const Preparation run{*work.backend,
                        work.pool,
                        monitor,
                        times,
                        work.resources.memory_bytes,
                        grid,
                        *work.scan.patterns,
                        pipeline,
                        make_mask(work.config, pipeline.input_shape()),
                        work.config.search};
  const std::unique_ptr<Search> search = prepare_search(work, run, phases);
  warn_of_coarse_grid(work.config, monitor);
  warn_of_orix_limits(work.config, monitor);
  RunRecord record = describe_run(work, grid);
  IndexSummary summary = start_summary(work, *search);
  {
    std::vector<std::span<const PackedEuler>> angles(search->dictionary().sources().size());
    std::ranges::transform(search->dictionary().sources(), angles.begin(),
                           &DictionarySource::angles);
    hdf5::File file = hdf5::File::create(output.temporary(), output.path());
    ResultWriter writer(file, grid, grid.count_in(region), run.settings.keep, phases.infos, angles);
    const double prepare_seconds = stopwatch.seconds();

    std::atomic<double> write_seconds = 0;
    Join join(grid, region, run.settings.keep,
              [&](size_t first, std::span<const size_t> points, const Results& results) {
                const Timed timed(write_seconds);
                writer.write(first, points, results);
                tally(results, summary);
              });
    search->run(make_tiles(region, search->tile_points()),
                [&](const Block& tile, const Results& results) { join.add(tile, results); });

    record.seconds = {{"prepare", prepare_seconds},     {"read", times.read},
                      {"preprocess", times.preprocess}, {"dictionary", times.dictionary},
                      {"products", times.products},     {"statistics", times.statistics},
                      {"refine", times.refine},         {"write", write_seconds},
                      {"total", stopwatch.seconds()}};
    writer.finish(record);
  }
  output.commit();
  warn_of_unindexed(summary, monitor);
  summary.seconds = stopwatch.seconds();
  return summary;
}

}  // namespace kikudex

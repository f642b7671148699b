#include "run/join.hpp"

#include "core/progress_meter.hpp"
#include "core/stopwatch.hpp"
#include "indexing/setup/diagnosis.hpp"
#include "stats/joined_map.hpp"

namespace kikudex {

std::vector<std::string> complaints_about(const IndexSummary& summary) {
  std::vector<std::string> complaints;
  for (Fault& fault :
       diagnose_map({summary.points - summary.left_out_points, summary.unusable_points,
                     summary.chance_points, summary.unknown_points})) {
    // Pores and resin are usual, and the summary counts them.
    if (fault.kind != Fault::Kind::some_at_chance) complaints.push_back(std::move(fault.cause));
  }
  return complaints;
}

IndexSummary empty_summary(const RunHeader& header, DictionaryAngles dictionary) {
  IndexSummary summary;
  summary.device = header.record.device;
  for (const PhaseInfo& phase : header.layout.phases) summary.phases.push_back({phase.name, 0});
  for (const std::span<const PackedEuler> angles : dictionary) summary.entries += angles.size();
  summary.pattern_shape = header.scored_shape;
  return summary;
}

void tally(const Results& results, IndexSummary& summary) {
  for (const PointResult& point : results.points) {
    ++summary.points;
    summary.chance_points += point.status() == Status::chance ? 1 : 0;
    summary.unknown_points += point.status() == Status::unknown_phase ? 1 : 0;
    summary.unusable_points += point.status() == Status::no_pattern ? 1 : 0;
    summary.left_out_points += point.status() == Status::left_out ? 1 : 0;
    if (point.status() != Status::indexed) continue;
    ++summary.phases[point.best_phase()].points;
    ++summary.indexed_by_source[static_cast<size_t>(point["source"])];
    summary.mean_score +=
        (point["score"] - summary.mean_score) / static_cast<double>(summary.indexed_points());
  }
}

IndexSummary join_result(const RunHeader& header, DictionaryAngles dictionary, ThreadPool& pool,
                         const TileSource<Results>& source, Monitor& monitor,
                         const JoinSink& sink) {
  const ResultLayout& layout = header.layout;
  const std::vector<Symmetry> symmetries = symmetries_of(layout.phases);
  IndexSummary summary = empty_summary(header, dictionary);
  ProgressMeter meter(monitor, "points to write", layout.grid.count_in(layout.region));
  const GrainBuilder::Table table =
      join_tiles(layout.grid, header.tiles(), symmetries, header.grain_threshold_deg, pool, source,
                 [&](std::span<const size_t> points, const Results& results) {
                   monitor.throw_if_stopped();
                   sink.rows(points, results);
                   tally(results, summary);
                   meter.add(static_cast<double>(points.size()));
                 });
  sink.grains(table);
  summary.grains = table.grains.size();
  meter.finish();
  return summary;
}

IndexSummary write_result(OutputFile& output, RunHeader header, DictionaryAngles dictionary,
                          ThreadPool& pool, const TileSource<SavedTile>& source, Monitor& monitor,
                          const std::function<void(RunRecord&)>& complete_record,
                          const JoinSink& copy) {
  const Stopwatch stopwatch;
  const ResultLayout& layout = header.layout;
  IndexSummary summary;
  {
    hdf5::File file = hdf5::File::create(output.temporary(), output.path());
    ResultWriter writer(file, layout, dictionary);
    std::vector<ScanReading> readings(header.tiles().size());
    double waited = 0;
    const TileSource<Results> results_of = [&](size_t number) {
      const Stopwatch waiting;
      std::function<SavedTile()> load = source(number);
      waited += waiting.seconds();
      return [&readings, number, load = std::move(load)] {
        SavedTile tile = load();
        readings[number] = std::move(tile.reading);
        return std::move(tile.results);
      };
    };
    const auto write_rows = [&](std::span<const size_t> points, const Results& results) {
      writer.write(points, results, pool);
      copy.rows(points, results);
    };
    const auto write_grains = [&](const GrainBuilder::Table& table) {
      writer.write_grains(table);
      copy.grains(table);
    };
    summary =
        join_result(header, dictionary, pool, results_of, monitor, {write_rows, write_grains});
    summary.output = output.path();
    for (const ScanReading& reading : readings) header.record.reading.add(reading);
    const double seconds = stopwatch.seconds() - waited;
    if (complete_record) complete_record(header.record);

    for (const std::string& complaint : complaints_about(summary)) {
      monitor.warn(complaint);
      header.record.warnings += complaint + "\n";
    }
    header.record.seconds.emplace_back("write", seconds);
    write_run_record(file, header.record, layout.grid.shape());
  }
  output.commit();
  return summary;
}

}  // namespace kikudex

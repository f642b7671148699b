#pragma once

#include <functional>
#include <span>
#include "core/monitor.hpp"
#include "io/output_file.hpp"
#include "io/results/saved_work.hpp"
#include "stats/joined_map.hpp"

namespace kikudex {

struct IndexSummary {
  struct Phase {
    std::string name;
    size_t points = 0;
  };

  size_t indexed_points() const {
    return points - unusable_points - chance_points - unknown_points - left_out_points;
  }

  std::filesystem::path output;
  std::vector<std::string> exports;
  bool was_complete = false;  ///< Then there is nothing else to tell.
  std::string device;

  size_t threads = 0;
  size_t ranks = 1;
  size_t points = 0;
  size_t searched_points = 0;  ///< Searched in this attempt, not before a resumption.
  size_t left_out_points = 0;
  size_t unusable_points = 0;
  size_t chance_points = 0;   ///< No better than chance.
  size_t unknown_points = 0;  ///< With bands that no listed phase explains.
  std::array<size_t, 4> indexed_by_source{};
  size_t grains = 0;
  std::vector<Phase> phases;
  size_t entries = 0;
  Shape pattern_shape;    ///< As scored.
  double mean_score = 0;  ///< Of the indexed points.
  double seconds = 0;
};

/// Takes a joined map: first its points, and then its grains. See join_tiles().
struct JoinSink {
  RowSink rows = [](std::span<const size_t> /*points*/, const Results& /*results*/) {};
  std::function<void(const GrainBuilder::Table&)> grains = [](const GrainBuilder::Table&) {};
};

/// Joins a run's tiles, and counts its points.
IndexSummary join_result(const RunHeader& header, DictionaryAngles dictionary, ThreadPool& pool,
                         const TileSource<Results>& source, Monitor& monitor, const JoinSink& sink);

/// The last step of every run, whether plain, resumed, spread over ranks or merged: writes the
/// result with the maps that need neighbours. It can go on beside the search. `complete_record` is
/// called after the last tile, and may be empty. The summary lacks the threads and the seconds.
/// `copy` gets what is written.
IndexSummary write_result(OutputFile& output, RunHeader header, DictionaryAngles dictionary,
                          ThreadPool& pool, const TileSource<SavedTile>& source, Monitor& monitor,
                          const std::function<void(RunRecord&)>& complete_record = {},
                          const JoinSink& copy = {});

IndexSummary empty_summary(const RunHeader& header, DictionaryAngles dictionary);
void tally(const Results& results, IndexSummary& summary);
/// The warnings that a finished run's counts call for.
std::vector<std::string> complaints_about(const IndexSummary& summary);

}  // namespace kikudex

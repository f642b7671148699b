#pragma once

#include <optional>

#include "core/stopwatch.hpp"
#include "indexing/indexer.hpp"
#include "kikudex/indexer.hpp"
#include "run/join.hpp"
#include "run/phase_loading.hpp"
#include "run/run_monitor.hpp"
#include "run/workspace.hpp"

namespace kikudex {

/// The steps of `kikudex index`, with the tiles in memory. So nothing is left if it is stopped.
class MemoryRun {
 public:
  /// Throws InputError now if the config's output could not be written later.
  MemoryRun(const Workspace& work, bool overwrite, RunMonitor& monitor);

  /// Returns the result's columns by their names. It may be called once.
  std::map<std::string, ColumnValues> index(std::vector<Phase> phases, PhaseStore& store,
                                            Call& call);

 private:
  void search_and_join(const SearchLayout& layout, const ResultSink::SearchTiles& search,
                       const StepTimes& times);
  void keep(const Block& tile, Results& results);
  /// Each tile is taken once, and its memory is then released.
  Results take(size_t tile);

  const Stopwatch stopwatch_;
  const Workspace& work_;
  bool overwrite_;
  RunMonitor& monitor_;
  RunHeader header_;
  std::optional<OutputFile> output_;
  std::vector<Block> tiles_;
  std::vector<std::unique_ptr<Results>> found_;
  std::function<void(size_t tile)> announce_tile_;
  std::map<std::string, ColumnValues> columns_;
};

}  // namespace kikudex

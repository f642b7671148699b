#pragma once

// Each job makes a finished file, or throws and leaves none.

#include <deque>
#include <filesystem>

#include "config/config.hpp"
#include "run/join.hpp"
#include "run/phase_loading.hpp"
#include "run/resumption.hpp"
#include "run/team.hpp"

namespace kikudex {

/// Indexes scans one after another, and prepares their phases only once. So all the configs that it
/// is given must list the same phases.
class IndexRuns {
 public:
  /// If a run is stopped or fails, its finished tiles stay in OUTPUT.progress. In a team, only the
  /// leader's summary is filled.
  IndexSummary index(Config config, const IndexOptions& options, Monitor& monitor,
                     Team* team = nullptr);

 private:
  std::deque<PhaseStore> stores_;  ///< One for each device.
};

/// The same for one scan.
IndexSummary index_scan(Config config, const IndexOptions& options, Monitor& monitor);

IndexSummary merge_shards(std::span<const std::filesystem::path> shards,
                          const std::filesystem::path& path, bool overwrite, Monitor& monitor);

struct WrittenPatterns {
  size_t count = 0;
  Shape shape;
};

/// The dictionary that an exhaustive search of this one-phase config would project.
WrittenPatterns write_dictionary(Config config, const std::filesystem::path& path, bool overwrite,
                                 Monitor& monitor);

/// A synthetic scan that the same config can index. Its scan.file need not exist yet.
WrittenPatterns simulate_scan(Config config, const std::filesystem::path& path, bool overwrite,
                              Monitor& monitor);

}  // namespace kikudex

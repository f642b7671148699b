#pragma once

// Each job makes a finished file, or throws and leaves none.

#include <array>
#include <filesystem>
#include <string>
#include <vector>

#include <optional>
#include "io/shard_file.hpp"
#include "workflow/config.hpp"
#include "workflow/team.hpp"

namespace kikudex {

struct IndexSummary {
  struct Phase {
    std::string name;
    size_t points = 0;
  };

  size_t indexed_points() const {
    return points - unusable_points - chance_points - left_out_points;
  }

  std::filesystem::path output;
  std::vector<std::string> exports;
  bool was_complete = false;  ///< Then there is nothing else to tell.
  std::string device;
  size_t threads = 0;
  size_t ranks = 1;
  size_t points = 0;
  size_t searched_points = 0;  ///< Now, as against before a resumption.
  size_t left_out_points = 0;
  size_t unusable_points = 0;
  size_t chance_points = 0;  ///< No better than chance.
  std::array<size_t, 4> indexed_by_source{};
  size_t grains = 0;
  std::vector<Phase> phases;
  size_t entries = 0;
  Shape pattern_shape;    ///< As scored.
  double mean_score = 0;  ///< Of the indexed points.
  double seconds = 0;
};

struct IndexOptions {
  bool overwrite = false;
  bool resume = false;
  std::optional<Shard> shard{};
};

/// Prepare, tiles, join. If it is stopped or fails, the finished tiles stay in OUTPUT.progress. In
/// a team, only the leader's summary is filled.
IndexSummary index_scan(Config config, const IndexOptions& options, Monitor& monitor,
                        Team* team = nullptr);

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

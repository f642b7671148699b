#pragma once

// Each job takes a config to a finished file, or throws and leaves none.

#include <array>
#include <filesystem>
#include <string>
#include <vector>

#include "workflow/config.hpp"

namespace kikudex {

struct IndexSummary {
  struct Phase {
    std::string name;
    size_t points = 0;
  };

  std::filesystem::path output;
  std::string device;
  size_t threads = 0;
  size_t points = 0;
  size_t unusable_points = 0;
  size_t chance_points = 0;  ///< No better than chance.
  std::array<size_t, 3> indexed_by_source{};
  std::vector<Phase> phases;
  size_t entries = 0;
  Shape pattern_shape;    ///< As scored.
  double mean_score = 0;  ///< Of the indexed points.
  double seconds = 0;
};

/// Prepare, tiles, join.
IndexSummary index_scan(Config config, bool overwrite, Monitor& monitor);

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

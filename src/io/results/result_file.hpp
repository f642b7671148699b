#pragma once

#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>
#include "io/results/crystal_map.hpp"
#include "scan/map_axes.hpp"
#include "stats/grains.hpp"

namespace kikudex {

/// The patterns that a tile's results depend on: those of the tile, and of a margin around it.
struct BlockDigest {
  Block block;
  std::uint64_t digest = 0;
};

/// What a run has read of its scan. A run of version 0.1.0 has no blocks.
struct ScanReading {
  std::uint64_t stamp = 0;  ///< Of the scan's files, at a time when they held these patterns.
  std::vector<BlockDigest> blocks;

  void add(const ScanReading& other) {
    blocks.insert(blocks.end(), other.blocks.begin(), other.blocks.end());
  }
};

/// How a result came about.
struct RunRecord {
  std::string program_version;
  std::string config;
  std::string identity;  ///< What two runs share if they are the same run; a line for each setting.
  std::string device;
  std::string warnings;                                           ///< A line each.
  Shape pattern_shape;                                            ///< The full size.
  std::vector<std::pair<std::string, std::string>> fingerprints;  ///< By config key.
  std::vector<std::pair<std::string, double>> seconds;            ///< By step.
  /// As the scan states them. A shard keeps them in /run, and not in its sealed header.
  std::optional<MapAxes> map_axes;
  ScanReading reading;  ///< A shard keeps this in /run too.
  std::string fitted;   ///< And this: what the run changed in the given set-up, a line each.
};

/// As the group /run. It is the last thing written, so it flushes the file.
void write_run_record(hdf5::File& file, const RunRecord& record, Shape map_shape);

/// An attribute of /run; empty for a file that is no result or shard.
std::string read_run_text(const std::filesystem::path& path, const std::string& name);

/// The same for an attribute that has an item on each line.
std::vector<std::string> read_run_lines(const std::filesystem::path& path, const std::string& name);

/// Of a result or a shard.
ScanReading read_scan_reading(const std::filesystem::path& path);

struct ResultLayout {
  Grid grid;
  Block region;
  size_t keep = 0;
  bool pcs_vary = false;
  std::vector<PhaseInfo> phases;
};

/// The orientations of each phase.
using DictionaryAngles = std::span<const std::vector<PackedEuler>>;

/// Writes the result file of docs/result-file.md, from its first row to its last.
class ResultWriter {
 public:
  static constexpr std::int32_t format_version = 1;

  /// The file and the layout must outlive this.
  ResultWriter(hdf5::File& file, const ResultLayout& layout, DictionaryAngles dictionary);

  /// The next rows. `points` are the grid's numbers for them.
  void write(std::span<const size_t> points, const Results& results, ThreadPool& pool);
  /// Also turns the labels that were written into grains' numbers.
  void write_grains(const GrainBuilder::Table& table);

 private:
  hdf5::File& file_;

  CrystalMapWriter map_;
  hdf5::Dataset match_index_;
  hdf5::Dataset match_score_;
  hdf5::Dataset vmf_euler_;
  size_t result_rows_ = 0;
};

}  // namespace kikudex

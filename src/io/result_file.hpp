#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "io/crystal_map.hpp"

namespace kikudex {

/// How a result came about.
struct RunRecord {
  std::string program_version;
  std::string config;
  std::string device;
  Shape map_shape;
  std::vector<std::pair<std::string, std::string>> fingerprints;  ///< By config key.
  std::vector<std::pair<std::string, double>> seconds;            ///< By step.
};

/// Writes the result file of docs/result-file.md.
class ResultWriter {
 public:
  static constexpr std::int32_t format_version = 1;

  /// `dictionary` has the orientations of each phase. The file and the grid must outlive this.
  ResultWriter(hdf5::File& file, const Grid& grid, size_t count, size_t keep,
               std::span<const PhaseInfo> phases,
               std::span<const std::span<const PackedEuler>> dictionary);

  /// Rows first, first + 1, ... `points` are the grid's numbers for them.
  void write(size_t first, std::span<const size_t> points, const Results& results);

  void finish(const RunRecord& record);

 private:
  hdf5::File& file_;
  CrystalMapWriter map_;
  hdf5::Dataset match_index_;
  hdf5::Dataset match_score_;
  hdf5::Dataset vmf_euler_;
};

}  // namespace kikudex

#pragma once

#include <array>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>
#include "scan/columns.hpp"
#include "stats/boundaries.hpp"
#include "stats/map_grains.hpp"

namespace kikudex::report {

/// What a report is made from.
struct StoredRun {
  /// Throws InputError if the file is not one of our results. With a threshold, the grains are
  /// found again.
  StoredRun(std::filesystem::path result, std::optional<double> grain_threshold_deg,
            ThreadPool& pool);
  StoredRun(const StoredRun&) = delete;
  StoredRun& operator=(const StoredRun&) = delete;

  /// The median of a column over the indexed points; NaN if there is none.
  float typical(const std::string& column) const;
  MapAxes map_axes() const { return map.geometry.map_axes.value_or(usual_map_axes); }
  /// The numbers of the phases that some point has.
  std::vector<size_t> found_phases() const;

  std::filesystem::path path;
  OrientationMap map;  ///< With the columns that are shown; `status` is among them.
  MapGrains grains;
  Boundaries boundaries;
  std::string program_version;
  std::string device;
  std::string config;
  bool rotates_exports = false;     ///< Whether the config has an output.sample_rotation.
  std::vector<std::string> fitted;  ///< What the run changed in the given set-up.
  std::vector<std::string> warnings;
  std::vector<std::pair<std::string, double>> seconds;

  /// The points with each value of `status`, and the indexed points of each phase.
  std::array<size_t, status_names.size()> status_counts{};
  std::vector<size_t> phase_counts;
};

}  // namespace kikudex::report

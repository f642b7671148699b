#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/monitor.hpp"
#include "scan/grid.hpp"
#include "scan/pattern_source.hpp"
#include "simulation/detector.hpp"

namespace kikudex {

/// Where in a file the patterns are. Empty strings leave it to the format.
struct ScanLocation {
  std::filesystem::path file;
  std::string group;
  std::string dataset;
};

/// What a scan file says, in our conventions. Whatever it lacks or holds a placeholder for is
/// empty.
struct ScanFile {
  std::unique_ptr<PatternSource> patterns;
  /// Where the patterns really are, which links may make other files than the one named.
  std::vector<std::filesystem::path> linked_files;
  std::string group;  ///< The scan that was taken, in a format that has several.
  std::optional<Shape> map_shape;
  std::optional<Micrometres> step;
  std::optional<Matrix<float>> static_background;
  std::optional<PatternCentre> pc;  ///< The mean, if it varies.
  std::optional<double> sample_tilt_deg;
  std::optional<double> tilt_deg;
  std::optional<double> azimuthal_deg;
  std::optional<double> twist_deg;
  std::optional<double> kv;
};

ScanFile open_scan(const ScanLocation& location, Monitor& monitor);

}  // namespace kikudex

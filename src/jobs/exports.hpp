#pragma once

#include <filesystem>
#include <optional>
#include "core/monitor.hpp"
#include "io/results/saved_work.hpp"
#include "scan/sample_rotation.hpp"

namespace kikudex {

struct ExportRequest {
  std::filesystem::path result;
  std::filesystem::path output;
  std::optional<SampleRotation> rotation;  ///< By default, that of the result's config.
  bool overwrite = false;
  bool square = false;
  bool emsoft = false;  ///< EMsoft's dot-product file, whatever the output's name.
  bool grains = false;  ///< The table of grains instead of the map.
  std::optional<double> grain_threshold_deg{};
};

/// Returns the number of points or grains written.
size_t export_result(const ExportRequest& request, Monitor& monitor);

/// Those of the header. Unless `overwrite`, any that exist are left as they are. Returns those
/// written.
std::vector<std::string> write_exports(const RunHeader& header, const std::filesystem::path& result,
                                       bool overwrite, Monitor& monitor);

/// Throws InputError now for an export that could not be written then.
void check_exports(const RunHeader& header, bool overwrite,
                   std::span<const std::filesystem::path> inputs, Monitor& monitor);

}  // namespace kikudex

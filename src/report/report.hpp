#pragma once

#include <filesystem>
#include <optional>
#include <vector>
#include "core/monitor.hpp"

namespace kikudex {

struct ReportRequest {
  std::vector<std::filesystem::path> results;  ///< Several give an overview with a row for each.
  std::filesystem::path page;
  std::filesystem::path images{};   ///< A folder for each map as a PNG file. It may be empty.
  std::filesystem::path figures{};  ///< A folder for each figure as an SVG file. It may be empty.
  std::optional<double> grain_threshold_deg{};
  bool overwrite = false;
};

/// The folders are made if need be. Nothing is written if any of the names is refused.
void write_report(const ReportRequest& request, Monitor& monitor);

}  // namespace kikudex

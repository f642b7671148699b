#pragma once

#include <span>
#include <string>
#include <vector>

#include "config/config.hpp"
#include "core/monitor.hpp"

namespace kikudex {

/// The config for each scan of a series. A pattern such as *.h5 also finds the results of an
/// earlier run of the series, and those are left out with a note. Throws InputError if two scans
/// would write the same file, or if an output would replace a scan.
std::vector<Config> series_configs(const std::filesystem::path& file,
                                   std::span<const std::string> assignments,
                                   std::span<const std::string> scans, Monitor& monitor);

}  // namespace kikudex

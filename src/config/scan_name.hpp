#pragma once

// {scan} in the file names of a config.

#include <filesystem>
#include <string>
#include <vector>

#include "core/parameters.hpp"

namespace kikudex {

inline constexpr std::string_view scan_field = "{scan}";

/// What {scan} stands for: the stem of a file, or the whole name of a folder.
std::string scan_name(const std::filesystem::path& scan);

/// Replaces {scan} in the keys that allow it, if the config has a scan.file. Returns the folders of
/// the outputs that are named after the scan.
std::vector<std::filesystem::path> fill_scan_names(Parameters& tree);

}  // namespace kikudex

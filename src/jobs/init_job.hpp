#pragma once

#include <filesystem>
#include <string>
#include "core/monitor.hpp"

namespace kikudex {

/// A config for a scan, or the translation of an EMsoft namelist. If `output` is not empty, the
/// config is written there, with paths relative to its folder.
std::string init_config(const std::filesystem::path& input, const std::filesystem::path& output,
                        bool overwrite, Monitor& monitor);

}  // namespace kikudex

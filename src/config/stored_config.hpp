#pragma once

// What later commands take from the config that a result or a shard keeps.

#include <filesystem>
#include <vector>

#include "core/parameters.hpp"

namespace kikudex {

/// Empty for a file that is no result or shard.
Parameters stored_config_of(const std::filesystem::path& result);

/// The result and the files that it was made from, none of which may be overwritten. `output` is
/// added if its fingerprint shows that it is the scan or a phase's file, which protects inputs that
/// were moved.
std::vector<std::filesystem::path> stored_inputs(const std::filesystem::path& result,
                                                 const std::filesystem::path& output);

}  // namespace kikudex

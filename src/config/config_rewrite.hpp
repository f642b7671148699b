#pragma once

#include <filesystem>
#include <span>
#include <string>
#include "core/parameters.hpp"

namespace kikudex {

/// The text of a config file as the user typed it, with the assignments applied and with paths made
/// relative to the folder of `new_file`. `resolved` is the tree that was read from the file and the
/// assignments.
std::string rewritten_config(const std::filesystem::path& file,
                             std::span<const std::string> assignments, const Parameters& resolved,
                             const std::filesystem::path& new_file);

}  // namespace kikudex

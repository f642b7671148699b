#pragma once

#include <filesystem>
#include <span>
#include <string>
#include "core/parameters.hpp"

namespace kikudex {

/// A sorted line "key = value" for each setting that a result depends on, with fingerprints in
/// place of the inputs' paths. So a run may be moved, or go on with another [compute].
std::string run_identity(const Parameters& config,
                         std::span<const std::filesystem::path> linked_files);

/// In words, from the first few lines that differ.
std::string identity_difference(const std::string& old_identity, const std::string& new_identity);

}  // namespace kikudex

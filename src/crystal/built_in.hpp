#pragma once

#include <string_view>

#include "crystal/structure.hpp"

namespace kikudex {

/// Whether a `crystal` is meant as the name of a built-in one: it has no dot and no slash.
bool is_built_in_name(std::string_view crystal);

std::vector<std::string_view> built_in_names();

/// A common phase at room temperature. Letter case is ignored. Throws InputError for another name.
Structure built_in_crystal(std::string_view name);

}  // namespace kikudex

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "crystal/structure.hpp"

namespace kikudex {

/// A common phase, from built_in_crystals.txt.
struct BuiltInCrystal {
  std::string name;
  std::vector<std::string> other_names;
  std::string formula;
  std::string space_group;  ///< With its setting, as in "Pbnm" and "Fd-3m:2".
  std::string source;       ///< The publication, and any approximation that was made.
  Structure structure;
};

/// Whether a `crystal` is meant as the name of a built-in one: it has no dot and no slash.
bool is_built_in_name(std::string_view crystal);

const std::vector<BuiltInCrystal>& built_in_crystals();

/// By its main name or another one; null if there is none. Letter case is ignored, and a space or
/// an underscore counts as a hyphen.
const BuiltInCrystal* find_built_in(std::string_view name);

/// The message for a name that find_built_in() does not know.
std::string unknown_crystal(std::string_view name);

/// Takes the names that find_built_in() takes. Throws InputError for any other.
Structure built_in_crystal(std::string_view name);

}  // namespace kikudex

#pragma once

#include <string>
#include <vector>
#include "stages/stage.hpp"

namespace kikudex {

/// Every stage, in the order in which they are listed.
const std::vector<StageKind>& stage_kinds();

/// The kind that a table names. Refuses unknown and missing keys, and fills in the defaults.
const StageKind& checked_kind(Parameters& table);

/// For people: each stage with its keys.
std::string describe_stages();

}  // namespace kikudex

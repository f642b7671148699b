#pragma once

#include "io/maps/map_records.hpp"

namespace kikudex {

/// Gives records.map its grid and region, and puts its lists in their order. The header counts
/// where the positions bear it out, and otherwise the positions do.
void place_records(MapRecords& records, const std::string& name, Monitor& monitor);

}  // namespace kikudex

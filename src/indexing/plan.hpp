#pragma once

#include "core/resources.hpp"
#include "indexing/preparation.hpp"

namespace kikudex {

/// The size of a tile. It follows from the scan and the settings, and never from the machine.
size_t tile_points(const Preparation& run);

/// How an exhaustive search divides its work. No result depends on any of it.
struct SearchPlan {
  size_t batch_patterns = 1;  ///< Loaded by one thread, and multiplied in one call.
  size_t chunk_entries = 1;   ///< Of the dictionary, likewise.
  size_t pass_patterns = 1;   ///< Held against each chunk. A pass takes whole tiles, one at least.
};

/// As many patterns in a pass as the memory holds, since each pass makes the dictionary anew; but
/// no more than take about five minutes. Throws InputError if one tile of the region does not fit.
SearchPlan plan_search(const Preparation& run, const Block& region, const Resources& resources);

}  // namespace kikudex

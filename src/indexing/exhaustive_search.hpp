#pragma once

#include <functional>
#include <span>

#include "core/monitor.hpp"
#include "core/thread_pool.hpp"
#include "indexing/plan.hpp"
#include "scan/results.hpp"

namespace kikudex {

/// Takes the results of a tile's points, holes included, in the grid's order.
using TileSink = std::function<void(const Block& tile, const Results& results)>;

/// Matches every pattern of the tiles against every entry of the dictionary.
///
/// A pass holds the patterns of several tiles. Each thread makes a chunk of the dictionary and
/// offers it to all of them, or loads patterns for the next pass, so that reading, projecting and
/// multiplying overlap. The sink is called on the calling thread. Throws Stopped, between chunks,
/// if the monitor asks for it.
void search_exhaustively(const Preparation& run, const SearchPlan& plan,
                         std::span<const Block> tiles, ThreadPool& pool, Monitor& monitor,
                         StepTimes& times, const TileSink& sink);

}  // namespace kikudex

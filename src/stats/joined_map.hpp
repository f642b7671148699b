#pragma once

#include <functional>
#include <span>

#include "core/thread_pool.hpp"
#include "scan/grid.hpp"
#include "scan/results.hpp"
#include "stats/grains.hpp"

namespace kikudex {

/// This is called for the tiles in their order, and may wait for a tile. It returns a function that
/// loads the tile, which any thread may call.
template <class Tile>
using TileSource = std::function<std::function<Tile()>(size_t tile)>;

using RowSink = std::function<void(std::span<const size_t> points, const Results& results)>;

/// Hands a region's tiles to the sink as runs of points in the map's order, with the columns that
/// need neighbours filled. There, grain_id is a label, which the returned table turns into a
/// grain's number. It holds two rows of tiles. `symmetries` has one for each phase.
GrainBuilder::Table join_tiles(const Grid& grid, std::span<const Block> tiles,
                               std::span<const Symmetry> symmetries, double grain_threshold_deg,
                               ThreadPool& pool, const TileSource<Results>& source,
                               const RowSink& sink);

}  // namespace kikudex

#pragma once

#include "indexing/preprocess/scan_reader.hpp"

namespace kikudex {

/// How an exhaustive search divides its work. No result depends on any of it.
struct SearchPlan {
  size_t batch_patterns = 1;  ///< Loaded by one thread, and multiplied in one call.
  size_t chunk_entries = 1;   ///< Of the dictionary, likewise.
  size_t pass_patterns = 1;   ///< Held against each chunk.
};

/// Of one point.
size_t result_bytes(size_t keep);

/// The most points whose rows and results take 64 MiB, up to 4096.
size_t points_per_tile(size_t keep, const RowFormat& format);

/// The memory of the join. It holds two rows of tiles, and a copy of one while writing it.
size_t join_bytes(Shape map, size_t keep, size_t tile_points);

/// A pass gets as many patterns as fit in the memory besides `held_bytes`, since each pass makes
/// the dictionary again. It takes at most about five minutes, but has at least `least_patterns`.
SearchPlan plan_search(const ScanReader& reader, size_t keep, const RowFormat& format,
                       size_t entries, size_t least_patterns, size_t held_bytes);

}  // namespace kikudex

#pragma once

#include <functional>
#include <span>

#include "indexing/dictionary.hpp"
#include "indexing/preprocess/scan_reader.hpp"
#include "scan/results.hpp"

namespace kikudex {

/// Takes the results of a tile's points, holes included, in the grid's order. Several threads may
/// call at once.
using TileSink = std::function<void(const Block& tile, Results& results)>;

/// Receives the number of points done, which may be a fraction. Any thread may call.
using PointCounter = std::function<void(double points)>;

/// Raise this with every change to the answers that a config gives. Saved tiles and shards carry
/// it, so that those of two searches are never joined. Version 0.1.0 had search 1.
inline constexpr int search_version = 4;

/// How a search divides one scan. Its functions are valid for as long as the search exists.
struct SearchLayout {
  size_t tile_points = 0;  ///< It follows from the scan and the settings, never from the machine.
  Shape scored_shape;      ///< Of the patterns that the final scores are of.
  /// A tile's results depend on the patterns of this block, and on the fixed sample.
  std::function<Block(const Block& tile)> read_for;
  /// The orientations that the matches refer to, for each phase.
  std::function<std::vector<std::vector<PackedEuler>>()> angles;
};

/// A prepared search. A point's result does not depend on which other tiles are in the call.
class Search {
 public:
  virtual ~Search() = default;

  virtual SearchLayout layout() const = 0;

  /// Calls the sink with the tiles in any order. Throws Stopped within moments if the
  /// monitor asks for it. After DeviceFull it can be called again, and plans anew.
  virtual void run(std::span<const Block> tiles, const TileSink& sink,
                   const PointCounter& count) = 0;
};

/// Runs the search. Whenever the device's memory runs out, the back end shrinks its batches, and
/// the tiles that the sink has not had are searched again.
void run_shrinking(Search& search, const ScanReader& reader, std::span<const Block> tiles,
                   const TileSink& sink, const PointCounter& count);

}  // namespace kikudex

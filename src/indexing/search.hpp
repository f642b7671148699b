#pragma once

#include <functional>
#include <mutex>
#include <span>

#include "indexing/dictionary.hpp"
#include "indexing/preparation.hpp"
#include "scan/results.hpp"

namespace kikudex {

/// Takes the results of a tile's points, holes included, in the grid's order.
using TileSink = std::function<void(const Block& tile, const Results& results)>;

/// A prepared search. A point's result does not depend on the tiles that it is asked for with.
class Search {
 public:
  virtual ~Search() = default;

  /// What the matches refer to.
  virtual const Dictionary& dictionary() const = 0;
  /// Of the patterns that the final scores are of.
  virtual Shape pattern_shape() const = 0;
  /// The size of a tile. It follows from the scan and the settings, and never from the machine.
  virtual size_t tile_points() const = 0;

  /// Calls the sink on the calling thread. Throws Stopped within moments if the monitor asks for
  /// it.
  virtual void run(std::span<const Block> tiles, const TileSink& sink) = 0;
};

/// Tells a monitor of the points done, which several threads may add in fractions.
class PointCounter {
 public:
  PointCounter(const Preparation& run, std::span<const Block> tiles) : monitor_(run.monitor) {
    for (const Block& tile : tiles) progress_.total += static_cast<double>(run.grid.count_in(tile));
    monitor_.report(progress_);
  }

  /// Only finish() reaches the total.
  void add(double points) {
    const std::scoped_lock lock(mutex_);
    progress_.done = std::min(progress_.done + points, 0.9999 * progress_.total);
    monitor_.report(progress_);
  }

  void finish() { monitor_.report({progress_.unit, progress_.total, progress_.total}); }

 private:
  Monitor& monitor_;
  std::mutex mutex_;
  Progress progress_{"patterns"};
};

}  // namespace kikudex

#pragma once

#include <functional>
#include <map>
#include <span>
#include <vector>

#include "scan/grid.hpp"
#include "scan/results.hpp"

namespace kikudex {

/// Puts finished tiles, which may come in any order, into the order of the region's points. It
/// holds a row of tiles only until that row is complete.
class Join {
 public:
  /// Takes rows first, first + 1, ... of the result, and the grid's numbers for them.
  using Sink = std::function<void(size_t first, std::span<const size_t> points, const Results&)>;

  Join(const Grid& grid, const Block& region, size_t keep, Sink sink);

  void add(const Block& tile, const Results& results);

 private:
  struct Band {
    std::vector<size_t> points;
    Results results;
    size_t filled = 0;
  };

  const Grid& grid_;
  Block region_;
  size_t keep_;
  Sink sink_;
  std::map<size_t, Band> bands_;  ///< By their first row on the map.
};

}  // namespace kikudex

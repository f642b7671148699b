#pragma once

#include <array>
#include <vector>

#include "scan/orientation_map.hpp"

namespace kikudex {

/// Where the points of a map lie, and which of them touch. A point is an index into the map's
/// lists.
class MapNeighbours {
 public:
  /// The map must outlive this.
  explicit MapNeighbours(const OrientationMap& map)
      : map_(map), places_(map.grid.points_in(map.region)) {}

  /// The neighbour on the left, the one above in the same column, and on a hexagonal grid the other
  /// one above. A missing neighbour is no_point. These name each pair of neighbours once.
  std::array<size_t, 3> earlier(size_t point) const;

  /// Whether it is in the first or last row, or at an end of its row. A line has only two ends.
  bool is_on_edge(size_t point) const;

  size_t row_of(size_t point) const { return map_.grid.row_of(places_[point]); }
  size_t column_of(size_t point) const { return map_.grid.column_of(places_[point]); }
  Micrometres position(size_t point) const { return map_.grid.position(places_[point]); }

 private:
  const OrientationMap& map_;
  std::vector<size_t> places_;
};

}  // namespace kikudex

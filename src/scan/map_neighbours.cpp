#include "scan/map_neighbours.hpp"

namespace kikudex {

std::array<size_t, 3> MapNeighbours::earlier(size_t point) const {
  const size_t row = row_of(point), column = places_[point] - map_.grid.point(row, 0);
  std::array<size_t, 3> found{column > map_.region.first_column ? point - 1 : no_point,
                              map_.index_of(row - 1, column).value_or(no_point), no_point};
  if (map_.grid.lattice() != Lattice::square)
    found[2] = map_.index_of(row - 1, row % 2 == 0 ? column - 1 : column + 1).value_or(no_point);
  return found;
}

bool MapNeighbours::is_on_edge(size_t point) const {
  const Block& region = map_.region;
  if (region.shape.rows == 1 || region.shape.columns == 1)
    return point == 0 || point + 1 == map_.size();
  const size_t row = row_of(point), column = column_of(point);
  return row == region.first_row || row + 1 == region.first_row + region.shape.rows ||
         column == region.first_column || !map_.index_of(row, column + 1);
}

}  // namespace kikudex

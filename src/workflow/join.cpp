#include "workflow/join.hpp"

#include <algorithm>
#include <utility>

namespace kikudex {

Join::Join(const Grid& grid, const Block& region, size_t keep, Sink sink)
    : grid_(grid), region_(region), keep_(keep), sink_(std::move(sink)) {}

void Join::add(const Block& tile, const Results& results) {
  const std::vector<size_t> points = grid_.points_in(tile);
  if (points.empty()) return;
  const auto rows_of_region = [&](size_t first_row, size_t rows) {
    return Block{first_row, region_.first_column, {rows, region_.shape.columns}};
  };
  const size_t above =
      grid_.count_in(rows_of_region(region_.first_row, tile.first_row - region_.first_row));
  // A tile of one row is in order as it is, so a long line is never held whole.
  if (tile.shape.rows == 1)
    return sink_(above + tile.first_column - region_.first_column, points, results);
  if (!bands_.contains(tile.first_row)) {
    std::vector<size_t> all = grid_.points_in(rows_of_region(tile.first_row, tile.shape.rows));
    Results empty(all.size(), keep_);
    bands_.emplace(tile.first_row, Band{std::move(all), std::move(empty)});
  }
  Band& band = bands_.at(tile.first_row);
  for (size_t i = 0; i < points.size(); ++i) {
    band.results.assign(std::ranges::lower_bound(band.points, points[i]) - band.points.begin(),
                        results, i);
  }
  band.filled += points.size();
  if (band.filled < band.points.size()) return;
  sink_(above, band.points, band.results);
  bands_.erase(tile.first_row);
}

}  // namespace kikudex

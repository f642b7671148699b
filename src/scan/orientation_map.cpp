#include "scan/orientation_map.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "kikudex/errors.hpp"

namespace kikudex {
namespace {

template <class T>
void select_values(std::vector<T>& values, const std::vector<size_t>& sources, T absent) {
  std::vector<T> selected(sources.size(), absent);
  for (size_t i = 0; i < sources.size(); ++i) {
    if (sources[i] != no_point) selected[i] = values[sources[i]];
  }
  values = std::move(selected);
}

/// The map's point nearest to a place that is measured from the corner of its region.
size_t nearest_point(const OrientationMap& map, Micrometres place) {
  const Micrometres step = map.grid.step();
  const auto above = static_cast<size_t>(place.y / step.y);
  const auto left = static_cast<size_t>(place.x / step.x);
  size_t nearest = no_point;
  double least = std::numeric_limits<double>::infinity();
  for (size_t r = above - std::min<size_t>(above, 1); r <= above + 1; ++r) {
    const size_t row = map.region.first_row + r;
    for (size_t c = left - std::min<size_t>(left, 1); c <= left + 1; ++c) {
      const std::optional<size_t> index = map.index_of(row, map.region.first_column + c);
      const double x = (static_cast<double>(c) + (row % 2 == 1 ? 0.5 : 0)) * step.x;
      const double distance = std::hypot(x - place.x, static_cast<double>(r) * step.y - place.y);
      // Of two that are equally near, the first: rounding must not decide.
      if (index && distance < least - 1e-4 * step.x) {
        least = distance;
        nearest = *index;
      }
    }
  }
  return nearest;
}

/// What crop_to_region() keeps.
Block cropped_block(const Grid& grid, Block region) {
  if (grid.lattice() != Lattice::square && region.first_row % 2 == 1) {
    --region.first_row;
    ++region.shape.rows;
  }
  return region;
}

/// The map's index for each of the points, when the grid's block `here` is the map's `there`.
std::vector<size_t> indices_at(const Grid& grid, std::vector<size_t> points, const Block& here,
                               const OrientationMap& map, const Block& there) {
  for (size_t& point : points) {
    point = map.index_of(grid.row_of(point) - here.first_row + there.first_row,
                         grid.column_of(point) - here.first_column + there.first_column)
                .value_or(no_point);
  }
  return points;
}

}  // namespace

const std::vector<float>* OrientationMap::column(const std::string& name) const {
  const auto found = columns.find(name);
  return found == columns.end() ? nullptr : &found->second;
}

std::optional<size_t> OrientationMap::index_of(size_t row, size_t column_number) const {
  // Before the region's corner these wrap around, and so lie beyond its end.
  const size_t r = row - region.first_row;
  const size_t c = column_number - region.first_column;
  if (r >= region.shape.rows || c >= region.shape.columns ||
      column_number >= grid.row_length(row)) {
    return std::nullopt;
  }
  const auto in_rows = [&](size_t rows) {
    return grid.count_in({region.first_row, region.first_column, {rows, region.shape.columns}});
  };
  return r / 2 * in_rows(2) + in_rows(r % 2) + c;
}

std::string describe_grid(const Grid& grid) {
  return (grid.lattice() == Lattice::square ? "a map of " : "a hexagonal map of ") +
         to_string(grid.shape());
}

void select_points(OrientationMap& map, const std::vector<size_t>& sources) {
  select_values(map.angles, sources, PackedEuler{});
  select_values(map.phase, sources, -1);
  for (auto& [name, values] : map.columns) select_values(values, sources, not_computed);
}

void require_resampling(const Grid& grid) {
  if (grid.step().y < 10 * grid.step().x) return;
  throw InputError(
      "the step in y is at least 10 times the step in x, so the map cannot be resampled on a "
      "square grid; check "
      "scan.step_um, or write .ang");
}

std::vector<size_t> resample_square(OrientationMap& map) {
  require_resampling(map.grid);
  const Micrometres step = map.grid.step();
  const double height = static_cast<double>(map.region.shape.rows - 1) * step.y;
  const Shape shape{static_cast<size_t>(std::lround(height / step.x)) + 1,
                    map.region.shape.columns};
  const Grid square(Lattice::square, shape, {step.x, step.x});
  std::vector<size_t> sources(square.size());
  for (size_t point = 0; point < sources.size(); ++point) {
    sources[point] = nearest_point(map, square.position(point));
  }
  select_points(map, sources);
  map.grid = square;
  map.region = square.whole();
  return sources;
}

std::vector<size_t> crop_to_region(OrientationMap& map) {
  const Block kept = cropped_block(map.grid, map.region);
  const std::vector<size_t> sources = indices_at(map.grid, map.grid.points_in(kept), {}, map, {});
  const bool short_rows = sources.size() < kept.shape.size();
  const Lattice hexagonal = short_rows ? Lattice::hexagonal_trimmed : Lattice::hexagonal;
  select_points(map, sources);
  map.grid = Grid(map.grid.lattice() == Lattice::square ? Lattice::square : hexagonal, kept.shape,
                  map.grid.step());
  map.region = map.grid.whole();
  return sources;
}

std::optional<std::vector<size_t>> paired_points(const Grid& grid, const Block& region,
                                                 const OrientationMap& map) {
  std::vector<size_t> points = grid.points_in(region);
  if ((grid.lattice() == Lattice::square) == (map.grid.lattice() == Lattice::square)) {
    const Block here = cropped_block(grid, region);
    const Block there = cropped_block(map.grid, map.region);
    for (const auto& [ours, theirs] : {std::pair{grid.whole(), map.grid.whole()},
                                       {here, map.grid.whole()},
                                       {grid.whole(), there}}) {
      if (ours.shape == theirs.shape) return indices_at(grid, std::move(points), ours, map, theirs);
    }
  }
  if (grid.size() != map.grid.size() || (grid.shape().rows > 1 && map.grid.shape().rows > 1)) {
    return std::nullopt;
  }
  return indices_at(map.grid, std::move(points), {}, map, {});
}

}  // namespace kikudex

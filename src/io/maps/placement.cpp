#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/text.hpp"
#include "io/maps/map_records.hpp"
#include "io/scans/placement.hpp"

namespace kikudex {
namespace {

constexpr double place_tolerance_steps = 0.24;

/// Whether record i lies at point i, as far as its position tells.
bool runs_in_order(const MapRecords& records, const Grid& grid) {
  const std::vector<Micrometres>& positions = records.positions;
  if (records.map.size() > grid.size()) return false;
  if (positions.empty()) return true;
  // A whole map may start anywhere and run either way; one that is cut off starts at 0.
  const bool whole = records.map.size() == grid.size();
  // A line may run in any direction.
  if (whole && (grid.shape().rows == 1 || grid.shape().columns == 1)) return true;
  const Micrometres origin = whole && is_somewhere(positions[0]) ? positions[0] : Micrometres{};
  const auto agrees = [](double given, double start, double expected, double step) {
    // Some programs print only five digits.
    return std::abs(std::abs(given - start) - expected) <=
           place_tolerance_steps * step + 1e-4 * std::abs(given);
  };
  for (size_t i = 0; i < positions.size(); ++i) {
    const Micrometres expected = grid.position(i);
    if (is_somewhere(positions[i]) &&
        (!agrees(positions[i].x, origin.x, expected.x, grid.step().x) ||
         !agrees(positions[i].y, origin.y, expected.y, grid.step().y))) {
      return false;
    }
  }
  return true;
}

using RecordCells = std::vector<std::optional<MapCell>>;

/// The cell of each record that has a position. Empty if none has, or any lies off such a grid.
RecordCells cells_from(const MapRecords& records, Micrometres origin, Shape within) {
  const auto whole = [](double steps, size_t limit) {
    const double nearest = std::round(steps);
    const bool fits = std::abs(steps - nearest) <= place_tolerance_steps && nearest >= 0 &&
                      nearest < static_cast<double>(limit);
    return fits ? static_cast<size_t>(nearest) : no_point;
  };
  RecordCells cells;
  for (size_t i = 0; i < records.positions.size(); ++i) {
    const Micrometres& place = records.positions[i];
    if (!is_somewhere(place)) continue;
    const size_t row = whole((place.y - origin.y) / records.step.y, within.rows);
    const double shift = records.hexagonal && row % 2 == 1 ? 0.5 : 0;
    const size_t column = whole((place.x - origin.x) / records.step.x - shift, within.columns);
    if (row == no_point || column == no_point) return {};
    cells.resize(records.positions.size());
    cells[i] = MapCell{row, column};
  }
  return cells;
}

/// Measured from the least position. A hexagonal map may begin with a shifted row, which then
/// becomes row 1.
RecordCells cells_from_corner(const MapRecords& records) {
  Micrometres corner{HUGE_VAL, HUGE_VAL};
  for (const Micrometres& place : records.positions) {
    if (is_somewhere(place)) corner = {std::min(corner.y, place.y), std::min(corner.x, place.x)};
  }
  const Shape any{most_map_file_points, most_map_file_points};
  RecordCells cells = cells_from(records, corner, any);
  if (!cells.empty() || !records.hexagonal) return cells;
  return cells_from(records, {corner.y - records.step.y, corner.x}, any);
}

/// A few records must not make us allocate for a huge map.
void require_dense(const OrientationMap& map, const std::string& name) {
  const Shape shape = map.region.shape;
  if (shape.size() > std::min(most_map_file_points, 1'000'000 + 100 * map.size())) {
    throw InputError(fmt::format(
        "{}: its {} points are spread over a map of {}; check the step and the size in its header",
        name, with_commas(map.size()), to_string(shape)));
  }
}

void place_by_position(MapRecords& records, const std::string& name) {
  RecordCells cells;
  if (records.shape) cells = cells_from(records, {}, *records.shape);
  const bool fits_header = !cells.empty();
  if (!fits_header) cells = cells_from_corner(records);
  if (cells.empty()) {
    throw InputError(fmt::format(
        "{}: its {} points do not fit the map that its header describes (steps of {:g} um along x "
        "and {:g} along y); fix the header, or export the map again",
        name, with_commas(records.map.size()), records.step.x, records.step.y));
  }
  const Shape around = shape_around(cells);
  const Shape shape = fits_header ? records.shape.value_or(around) : around;
  MapCell first{around.rows, around.columns};
  for (const std::optional<MapCell>& cell : cells) {
    if (cell) first = {std::min(first.row, cell->row), std::min(first.column, cell->column)};
  }
  OrientationMap& map = records.map;
  map.grid = Grid(records.hexagonal ? hexagonal_lattice(cells, shape) : Lattice::square, shape,
                  records.step);
  map.region = {first.row, first.column, {around.rows - first.row, around.columns - first.column}};
  require_dense(map, name);
  std::vector<size_t> sources(map.grid.count_in(map.region), no_point);
  for (size_t i = 0; i < cells.size(); ++i) {
    const std::optional<MapCell>& cell = cells[i];
    if (!cell) continue;
    size_t& source = sources.at(map.index_of(cell->row, cell->column).value_or(no_point));
    if (source != no_point) {
      throw InputError(fmt::format(
          "{}: points {} and {} lie at the same place; export one map, or one slice, to a file",
          name, source + 1, i + 1));
    }
    source = i;
  }
  select_points(map, sources);
}

/// False if the records do not follow the header's grid.
bool place_in_order(MapRecords& records, const std::string& name) {
  if (!records.shape) return false;
  OrientationMap& map = records.map;
  for (const Lattice lattice : {Lattice::square, Lattice::hexagonal_trimmed, Lattice::hexagonal}) {
    map.grid = Grid(lattice, *records.shape, records.step);
    if (records.hexagonal == (lattice == Lattice::square) || !runs_in_order(records, map.grid)) {
      continue;
    }
    map.region = map.grid.whole();
    if (map.size() == map.grid.size()) return true;
    map.region.shape.rows = map.grid.row_of(map.size() - 1) + 1;
    require_dense(map, name);
    std::vector<size_t> sources(map.size());
    std::iota(sources.begin(), sources.end(), 0);
    sources.resize(map.grid.count_in(map.region), no_point);
    select_points(map, sources);
    return true;
  }
  return false;
}

}  // namespace

void place_records(MapRecords& records, const std::string& name, Monitor& monitor) {
  const size_t count = records.map.size();
  records.step = true_step(records);
  if (!records.shape && records.positions.empty()) records.shape = Shape{1, count};
  if (!place_in_order(records, name)) place_by_position(records, name);
  const OrientationMap& map = records.map;
  if (records.shape == map.grid.shape() && count < map.grid.size()) {
    monitor.warn(fmt::format("{} holds only {} of the {} points of its map; is it cut off?", name,
                             with_commas(count), with_commas(map.grid.size())));
  }
}

}  // namespace kikudex

#include "config/scan_name_order.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "config/scan_metadata.hpp"
#include "io/scans/placement.hpp"

namespace kikudex {
namespace {

/// The map that the names give if they are read in one order.
struct NameReading {
  NameOrder order;
  CellsOnLattice places;
  Shape shape;
};

bool share_a_cell(std::span<const std::optional<MapCell>> cells) {
  std::vector<std::pair<size_t, size_t>> taken;
  for (const std::optional<MapCell>& cell : cells) {
    if (cell) taken.emplace_back(cell->row, cell->column);
  }
  std::ranges::sort(taken);
  return std::ranges::adjacent_find(taken) != taken.end();
}

/// Those of the two orders in which the numbers form a map.
std::vector<NameReading> name_readings(const ScanFile& scan) {
  std::vector<NameReading> readings;
  for (const NameOrder order : {NameOrder::row_column, NameOrder::column_row}) {
    const size_t row = order == NameOrder::row_column ? 0 : 1;
    std::vector<Micrometres> positions;
    positions.reserve(scan.bare_numbers.size());
    for (const std::array<double, 2>& pair : scan.bare_numbers)
      positions.push_back({pair.at(row), pair.at(1 - row)});
    std::optional<CellsOnLattice> places = cells_at(positions);
    if (!places || share_a_cell(places->cells)) continue;
    const Shape shape = shape_around(places->cells);
    readings.push_back({order, std::move(*places), shape});
  }
  return readings;
}

/// A scan that was stopped early fills only a part of its map.
void keep_those_that_fit(std::vector<NameReading>& readings, Shape map) {
  std::erase_if(readings, [&](const NameReading& reading) {
    return reading.shape.rows > map.rows || reading.shape.columns > map.columns;
  });
}

/// The shape and lattice that the config and its metadata give.
std::pair<std::optional<Shape>, Lattice> configured_map(const ScanConfig& config, ScanFile& scan) {
  ScanFile bare;
  if (!config.metadata.empty()) {
    Monitor silent;  // It is read again, once the images are placed.
    bare.patterns = std::move(scan.patterns);
    add_metadata(config.metadata, config.location.file.string(), config.map_shape.has_value(), bare,
                 silent);
    scan.patterns = std::move(bare.patterns);
  }
  return {config.map_shape ? config.map_shape : bare.map_shape, bare.lattice};
}

[[noreturn]] void ask_for_name_order(const std::string& folder, std::string_view finding) {
  throw InputError(fmt::format(
      "{}: its images are named by two numbers, {}; set scan.name_order to \"row_column\" or "
      "\"column_row\", or to \"sequence\" if the numbers are not positions on the map",
      folder, finding));
}

}  // namespace

bool needs_name_order(const ScanFile& scan) {
  std::vector<NameReading> readings = name_readings(scan);
  if (readings.empty()) return false;
  if (scan.map_shape) keep_those_that_fit(readings, *scan.map_shape);
  return !scan.map_shape || readings.size() != 1;
}

void place_by_bare_numbers(const Config& config, ScanFile& scan, Monitor& monitor) {
  const std::optional<NameOrder> given = config.scan.name_order;
  const std::string folder = config.scan.location.file.string();

  if (scan.bare_numbers.empty() && config.tree.at("scan.name_order") != nullptr &&
      (given != NameOrder::sequence || scan.map_shape)) {
    config.fail("scan.name_order",
                fmt::format("is for a folder of images whose names have a row and a column as bare "
                            "numbers, such as 6_4.tif, and {} is not such a folder; leave it out",
                            folder));
  }
  if (scan.bare_numbers.empty() || given == NameOrder::sequence) return;
  std::vector<NameReading> readings = name_readings(scan);
  if (given)
    std::erase_if(readings, [&](const NameReading& reading) { return reading.order != given; });
  if (readings.empty()) {
    throw InputError(fmt::format(
        "{}: the two numbers in its images' names repeat or do not form a grid; keep only one scan "
        "in the folder, or set scan.name_order to \"sequence\" to take them in the order of their "
        "names",
        folder));
  }

  const auto [map, lattice] = configured_map(config.scan, scan);
  if (!given && !map) {
    ask_for_name_order(folder, "and without scan.map_shape either may be the row");
  }
  if (map) {
    const Shape named = readings.front().shape;
    keep_those_that_fit(readings, *map);
    // A map of one line has no use for rows and columns.
    if (readings.empty() && !given && map->rows == 1 && map->columns == scan.patterns->count())
      return;
    if (readings.empty()) {
      throw InputError(fmt::format(
          "{}: the numbers in its images' names span {} points, which does not fit the map of {}; "
          "correct scan.map_shape or scan.name_order",
          folder, to_string(named), to_string(*map)));
    }
    if (readings.size() > 1) {
      ask_for_name_order(folder,
                         fmt::format("and on a map of {} either may be the row", to_string(*map)));
    }
  }

  const NameReading& reading = readings.front();
  const CellsOnLattice& places = reading.places;
  if (!place_in_cells(scan, places.lattice == Lattice::square ? lattice : places.lattice,
                      places.cells, map.value_or(Shape{}))) {
    throw InputError(fmt::format(
        "{}: its images fill less than 1% of a map of {}; correct scan.map_shape, or set "
        "scan.name_order to \"sequence\"",
        folder, to_string(map.value_or(reading.shape))));
  }
  scan.bare_numbers.clear();
  const bool complete = std::ranges::count(scan.holes, true) == 0;
  if (complete) scan.holes.clear();
  const bool row_first = reading.order == NameOrder::row_column;
  // Otherwise the map is simply the order of the names, whatever the config says.
  if (!row_first || !complete) scan.name_order = row_first ? "row_column" : "column_row";
  if (given) return;
  monitor.note(fmt::format("{}: by the map's shape, the first number in each name is the {}",
                           folder, row_first ? "row" : "column"));
}

}  // namespace kikudex

#include "io/maps/readers.hpp"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>

#include "core/text.hpp"
#include "io/maps/map_datasets.hpp"
#include "io/masters/cell_operators.hpp"
#include "io/results/result_file.hpp"

namespace kikudex {
namespace {

toml::table stored_config(const hdf5::Group& run) {
  try {
    return toml::parse(run.text_attribute("config"));
  } catch (const toml::parse_error&) {
    run.fail("its config is damaged; index the scan again");
  }
}

/// Of a list, or of a lone number.
std::vector<double> config_numbers(const toml::table& config, std::string_view key) {
  const auto node = config.at_path(key);
  if (node.is_number()) return {node.value_or(0.0)};
  std::vector<double> values;
  if (const toml::array* list = node.as_array()) {
    for (const toml::node& item : *list) values.push_back(item.value_or(0.0));
  }
  return values;
}

template <class Number>
std::optional<Shape> stored_shape(const std::vector<Number>& sides) {
  const auto is_size = [](Number side) { return side >= 1 && side <= Number{4'000'000'000}; };
  if (sides.size() != 2 || !std::ranges::all_of(sides, is_size)) return std::nullopt;
  return Shape{static_cast<size_t>(sides[0]), static_cast<size_t>(sides[1])};
}

MapGeometry stored_geometry(const hdf5::Group& run, const toml::table& config) {
  MapGeometry geometry;
  const std::vector<double> pc = config_numbers(config, "detector.pc");
  if (pc.size() == 3) geometry.pc = {pc[0], pc[1], pc[2]};
  const std::string given = lower_case(config["detector"]["pc_convention"].value_or(""));
  for (size_t i = 0; i < pc_convention_names.size(); ++i) {
    if (given == pc_convention_names.at(i)) geometry.pc_convention = static_cast<PcConvention>(i);
  }
  geometry.pixel_size_um = config["detector"]["pixel_size_um"].value_or(0.0);
  geometry.pattern_shape = stored_shape(run.whole_attribute("pattern_shape"));
  if (!geometry.pattern_shape) {
    geometry.pattern_shape = stored_shape(config_numbers(config, "detector.shape"));
  }
  geometry.sample_tilt_deg = config["detector"]["sample_tilt"].value<double>();
  geometry.tilt_deg = config["detector"]["tilt"].value<double>();
  geometry.azimuthal_deg = config["detector"]["azimuthal"].value<double>();
  geometry.twist_deg = config["detector"]["twist"].value<double>();
  geometry.kv = config["scan"]["kv"].value<double>();
  geometry.map_axes = map_axes_named_in(run.text_attribute("map_axes"));
  return geometry;
}

void read_result_grid(OrientationMap& map, const hdf5::Group& root, const hdf5::Group& run,
                      const toml::table& config) {
  const hdf5::Group data = root.group("crystal_map/data");
  const std::optional<Shape> shape = stored_shape(run.whole_attribute("map_shape"));
  if (!shape) run.fail("it lacks the map's shape; index the scan again");
  map.region = {0, 0, *shape};
  const std::vector<double> region = config_numbers(config, "scan.region");
  if (region.size() == 4) {
    const auto at = [&](size_t i) { return static_cast<size_t>(std::clamp(region[i], 0.0, 4e9)); };
    map.region = {at(0), at(1), {at(2), at(3)}};
  }
  const bool square = root.text("crystal_map/header/grid_type") == "square";
  const auto holds_region = [&](Lattice lattice) {
    return map.size() > 0 && map.region.shape.rows <= 2 * map.size() + 1 &&
           Grid(lattice, *shape, {}).count_in(map.region) == map.size();
  };
  Lattice lattice = square ? Lattice::square : Lattice::hexagonal;
  if (!square && !holds_region(lattice)) lattice = Lattice::hexagonal_trimmed;
  if (!holds_region(lattice)) {
    data.fail("its points do not fill the map or its region; index the scan again");
  }

  // The last point's place gives the step, except along an axis on which it is at 0.
  const std::vector<double> given = config_numbers(config, "scan.step_um");
  Micrometres step = given.empty() ? Micrometres{1, 1} : Micrometres{given.front(), given.back()};
  const Grid unit(lattice, *shape, {1, 1});
  const Micrometres steps = unit.position(unit.points_in(map.region).back());
  for (const auto& [name, axis] : {std::pair{"x", &Micrometres::x}, {"y", &Micrometres::y}}) {
    const hdf5::Dataset column = data.dataset(name);
    double last = 0;
    if (column.extents() == hdf5::Extents{map.size()}) column.read({map.size() - 1}, {1}, &last);
    if (steps.*axis > 0) step.*axis = last / steps.*axis;
    if (!(step.*axis > 0 && step.*axis < 1e9)) column.fail("it is damaged; index the scan again");
  }
  map.grid = Grid(lattice, *shape, step);
}

PhaseInfo read_result_phase(const hdf5::Group& root, size_t number) {
  const hdf5::Group header = root.group(fmt::format("crystal_map/header/phases/{}", number));
  const hdf5::Group own = root.group(fmt::format("phases/{}", number));
  PhaseInfo phase{header.text("name"), {}};
  const double space_group = own.number_attribute("space_group").value_or(0);
  const auto [a, b, c, alpha, beta, gamma] = read_cell(header, "structure/lattice/abcABG");
  phase.structure.lengths_angstrom = {a, b, c};
  phase.structure.angles_deg = {alpha, beta, gamma};
  if (!(space_group >= 1 && space_group <= 230 && determinant(cell_axes(phase.structure)) > 0)) {
    own.fail("its space group or its cell is damaged; index the scan again");
  }
  phase.structure.space_group = static_cast<int>(space_group);
  read_cell_operators(own, phase.structure);
  return phase;
}

}  // namespace

bool is_result_file(const hdf5::Group& root) {
  return root.has("crystal_map/data") && root.has("run") && root.has("phases");
}

OrientationMap read_result_map(const hdf5::Group& root, const MapRequest& request) {
  const hdf5::Group run = root.group("run");
  if (run.number_attribute("format_version").value_or(0) > ResultWriter::format_version) {
    root.fail("a later version of kikudex wrote this; use that version");
  }
  const toml::table config = stored_config(run);
  const hdf5::Group data = root.group("crystal_map/data");
  OrientationMap map;
  map.format = "kikudex result";
  map.is_result = true;
  map.geometry = stored_geometry(run, config);
  if (!map.geometry.pc && data.has_dataset("pcx")) {
    map.geometry.pc = {column_mean(data, "pcx"), column_mean(data, "pcy"),
                       column_mean(data, "pcz")};
  }
  map.angles = read_angle_columns(data, {"phi1", "Phi", "phi2"});
  map.phase = read_column<std::int32_t>(data.dataset("phase_id"), map.angles.size());
  read_result_grid(map, root, run, config);
  while (root.has(fmt::format("phases/{}", map.phases.size()))) {
    map.phases.push_back(read_result_phase(root, map.phases.size()));
  }
  const auto [least, most] = std::ranges::minmax(map.phase);
  if (least < -1 || most >= std::ssize(map.phases)) {
    data.fail("phase_id names a phase that the file lacks; index the scan again");
  }
  constexpr std::array basic{"phi1", "Phi", "phi2", "phase_id", "x", "y", "id", "is_in_data"};
  for (const std::string& name : request.columns ? *request.columns : data.members()) {
    if (std::ranges::find(basic, name) != basic.end() || !data.has_dataset(name)) continue;
    const hdf5::Dataset column = data.dataset(name);
    if (column.holds_numbers()) map.columns[name] = read_column<float>(column, map.size());
  }
  for (const Column& column : result_columns) {
    if (column.kind != Column::detector || !request.columns ||
        std::ranges::count(*request.columns, column.name) == 0)
      continue;
    if (const std::string path = detector_path(column); root.has_dataset(path))
      map.columns[std::string(column.name)] = read_column<float>(root.dataset(path), map.size());
  }
  return map;
}

}  // namespace kikudex

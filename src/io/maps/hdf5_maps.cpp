#include "io/maps/readers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/text.hpp"
#include "io/maps/map_datasets.hpp"
#include "io/text_lines.hpp"
#include "io/vendors/headers.hpp"

namespace kikudex {
namespace {

void add_map_column(OrientationMap& map, const hdf5::Group& data, const std::string& theirs,
                    const std::string& ours, float factor = 1) {
  if (!data.has_dataset(theirs)) return;
  std::vector<float>& values = map.columns[ours];
  values = read_column<float>(data.dataset(theirs), map.angles.size());
  for (float& value : values) value *= factor;
}

std::optional<Shape> map_header_shape(const hdf5::Group& header, const std::string& rows,
                                      const std::string& columns) {
  const auto side = [&](const std::string& name) {
    return static_cast<size_t>(std::clamp(header.number(name).value_or(0), 0.0, 4e9));
  };
  const Shape shape{side(rows), side(columns)};
  return shape.size() > 0 ? std::optional(shape) : std::nullopt;
}

Micrometres map_header_step(const hdf5::Group& header, const std::string& y, const std::string& x) {
  return {std::abs(header.number(y).value_or(0)), std::abs(header.number(x).value_or(0))};
}

void take_map_geometry(OrientationMap& map, const VendorHeader& stated) {
  static_cast<StatedSetUp&>(map.geometry) = stated.set_up;
  std::array<double, 3> mean{};
  bool varies = false;
  for (size_t axis = 0; axis < mean.size(); ++axis) {
    std::vector<double> known = stated.pcs.at(axis);
    std::erase_if(known, [](double value) { return !std::isfinite(value); });
    if (known.empty()) return;
    mean.at(axis) = std::reduce(known.begin(), known.end()) / static_cast<double>(known.size());
    varies = varies || std::ranges::min(known) != std::ranges::max(known);
  }
  set_map_pc(map.geometry, mean, stated.pc_convention);
  const auto is_per_point = [&](const auto& values) { return values.size() == map.angles.size(); };
  if (!map.geometry.pc || !varies || !std::ranges::all_of(stated.pcs, is_per_point)) return;
  for (size_t axis = 0; axis < mean.size(); ++axis)
    map.columns[pc_columns.at(axis)].assign(stated.pcs.at(axis).begin(), stated.pcs.at(axis).end());
}

/// Zeros if they are absent.
Vector3 header_triple(const hdf5::Group& header, const std::string& name) {
  if (!header.has_dataset(name) || header.dataset(name).size() != 3) return {};
  const std::vector<double> values = header.dataset(name).read_all<double>();
  return {values[0], values[1], values[2]};
}

/// Programs store a code as a number or as text.
std::string stored_code(const hdf5::Group& group, const std::string& name) {
  if (!group.has_dataset(name) || !group.dataset(name).holds_numbers()) return group.text(name);
  return fmt::format("{:g}", group.number(name).value_or(0));
}

/// Counting from 1, with 0 for not indexed.
void read_phase_numbers(OrientationMap& map, const hdf5::Group& data) {
  map.phase = read_column<std::int32_t>(data.dataset("Phase"), map.angles.size());
  std::ranges::replace(map.phase, 0, -1);
}

/// What EDAX's file and EMsoft's imitation of it share. The phase column is as the file has it.
MapRecords read_edax_layout(const hdf5::Group& data, const hdf5::Group& header,
                            std::vector<PackedEuler> angles) {
  MapRecords records;
  OrientationMap& map = records.map;
  map.angles = std::move(angles);
  records.shape = map_header_shape(header, "nRows", "nColumns");
  records.step = map_header_step(header, "Step Y", "Step X");
  const std::string alignment = "Cartesian Alignment";
  for (const auto& [number, group] : numbered_groups(header, "Phase")) {
    VendorPhase& phase = records.phases[number];
    phase.name = group.text("MaterialName");
    size_t i = 0;
    for (const std::string part : {"a", "b", "c", "alpha", "beta", "gamma"}) {
      phase.cell.at(i++) = group.number("Lattice Constant " + part).value_or(0);
    }
    // Which of these a file has depends on the version of OIM.
    for (const char* name : {"Symmetry", "LGsymID", "PGsymID", "Point Group"}) {
      if (!phase.symmetry) phase.symmetry = edax_symmetry(stored_code(group, name), phase.cell);
    }
    phase.alignment = stored_code(group.has(alignment) ? group : header, alignment);
  }
  map.phase.resize(map.angles.size());
  if (data.has("Phase")) map.phase = read_column<std::int32_t>(data.dataset("Phase"), map.size());
  add_map_column(map, data, "IQ", "iq");
  return records;
}

MapRecords read_edax_map(const hdf5::Group& scan, Monitor& monitor) {
  const hdf5::Group data = scan.group("EBSD/Data");
  const hdf5::Group header = scan.group("EBSD/Header");
  MapRecords records =
      read_edax_layout(data, header, read_angle_columns(data, {"Phi1", "Phi", "Phi2"}));
  OrientationMap& map = records.map;
  map.format = "EDAX HDF5";
  records.hexagonal = header.text("Grid Type") == "HexGrid";
  records.positions = read_positions(data, "X Position", "Y Position", map.size());
  add_map_column(map, data, "CI", "ci");
  add_map_column(map, data, "Fit", "fit");
  const std::vector<float>* confidence = map.column("ci");
  for (size_t i = 0; i < map.size(); ++i) {
    const bool invalid = !records.positions.empty() && records.positions[i].x < -1e6;
    if (invalid) records.positions[i].x = NAN;
    if (invalid || map.angles[i].phi1 > 12.5 || (confidence != nullptr && (*confidence)[i] < 0)) {
      map.phase[i] = -1;
    }
  }
  const bool by_emsphinx = lower_case(scan.group("/").text("Manufacturer")).starts_with("emsphinx");
  settle_phase_column(records, by_emsphinx ? PhaseCounting::emsphinx : PhaseCounting::edax,
                      by_emsphinx ? map.column("iq") : confidence);
  take_map_geometry(map, read_edax_header(scan));
  const double setting = header.number("Coordinate System/ID").value_or(2);
  if (setting != 2) {
    monitor.note(
        fmt::format("{} has EDAX's coordinate setting {:g}, not the usual 2; its angles "
                    "are used unchanged",
                    scan.label(), setting));
  }
  return records;
}

MapRecords read_dot_product_map(const hdf5::Group& scan, Monitor& /*monitor*/) {
  const hdf5::Group data = scan.group("EBSD/Data");
  const hdf5::Group header = scan.group("EBSD/Header");
  const bool refined = data.has("RefinedEulerAngles");
  const hdf5::Dataset table = data.dataset(refined ? "RefinedEulerAngles" : "EulerAngles");
  // The lists may be padded beyond the map, and Y Position is wrong.
  const std::optional<Shape> shape = map_header_shape(header, "nRows", "nColumns");
  const size_t count = std::min(column_length(table), shape ? shape->size() : no_point);
  MapRecords records = read_edax_layout(data, header, read_angle_table(table, count));
  records.map.format = "EMsoft dot products";
  settle_phase_column(records, PhaseCounting::edax, nullptr);
  add_map_column(records.map, data, refined ? "RefinedDotProducts" : "CI", "score");
  const auto symmetry = emsoft_symmetry(data.number("PointGroupNumber").value_or(0));
  if (symmetry && records.phases.size() == 1) records.phases.begin()->second.symmetry = symmetry;
  return records;
}

MapRecords read_oxford_map(const hdf5::Group& scan, Monitor& monitor) {
  const hdf5::Group data = scan.group("EBSD/Data");
  const hdf5::Group header = scan.group("EBSD/Header");
  MapRecords records;
  OrientationMap& map = records.map;
  map.format = "Oxford .h5oina";
  records.oxford_frames = true;
  const hdf5::Dataset table = data.dataset("Euler");
  map.angles = read_angle_table(table, column_length(table));
  read_phase_numbers(map, data);
  records.positions = read_positions(data, "X", "Y", map.size());
  records.shape = map_header_shape(header, "Y Cells", "X Cells");
  records.step = map_header_step(header, "Y Step", "X Step");
  for (const auto& [number, group] : numbered_groups(header, "Phases")) {
    const Vector3 lengths = header_triple(group, "Lattice Dimensions");
    const Vector3 angles = scaled(header_triple(group, "Lattice Angles"), to_degrees(1));
    records.phases[number] = {
        group.text("Phase Name"),
        oxford_symmetry(group.number("Laue Group").value_or(0),
                        group.number("Space Group").value_or(0)),
        {lengths[0], lengths[1], lengths[2], angles[0], angles[1], angles[2]}};
  }
  add_map_column(map, data, "Mean Angular Deviation", "mad", static_cast<float>(to_degrees(1)));
  add_map_column(map, data, "Bands", "bands");
  add_map_column(map, data, "Band Contrast", "bc");
  add_map_column(map, data, "Band Slope", "bs");
  take_map_geometry(map, read_oxford_header(scan, monitor));
  return records;
}

MapRecords read_bruker_map(const hdf5::Group& scan, Monitor& /*monitor*/) {
  const hdf5::Group data = scan.group("EBSD/Data");
  const hdf5::Group header = scan.group("EBSD/Header");
  MapRecords records;
  OrientationMap& map = records.map;
  map.format = "Bruker HDF5";
  records.oxford_frames = true;
  map.angles = read_angle_columns(data, {"phi1", "PHI", "phi2"}, to_radians(1));
  read_phase_numbers(map, data);
  records.step = map_header_step(header, "YSTEP", "XSTEP");
  records.positions = read_positions(scan, "EBSD/SEM/IX", "EBSD/SEM/IY", map.size());
  if (records.positions.empty()) {
    records.positions = read_positions(scan, "SEM/SEM IX", "SEM/SEM IY", map.size());
  }
  if (records.positions.empty()) records.shape = map_header_shape(header, "NROWS", "NCOLS");
  if (!(records.step.x > 0)) records.step.x = 1;
  if (!(records.step.y > 0)) records.step.y = records.step.x;
  for (Micrometres& place : records.positions) {
    place = {place.y * records.step.y, place.x * records.step.x};
  }
  for (const auto& [number, group] : numbered_groups(header, "Phases")) {
    records.phases[number] = {group.text("Name"),
                              space_group_symmetry(group.number("IT").value_or(0)),
                              read_cell(group, "LatticeConstants")};
  }
  add_map_column(map, data, "MAD", "mad");
  add_map_column(map, data, "NIndexedBands", "bands");
  take_map_geometry(map, read_bruker_header(scan));
  return records;
}

MapRecords read_orix_map(const hdf5::Group& root) {
  const hdf5::Group data = root.group("crystal_map/data");
  const hdf5::Group header = root.group("crystal_map/header");
  MapRecords records;
  OrientationMap& map = records.map;
  map.format = "orix";
  map.angles = read_angle_columns(data, {"phi1", "Phi", "phi2"});
  map.phase = read_column<std::int32_t>(data.dataset("phase_id"), map.angles.size());
  const std::vector<double> shown = stored_values(data, "is_in_data");
  for (size_t i = 0; i < std::min(shown.size(), map.size()); ++i) {
    if (shown[i] == 0) map.phase[i] = -1;
  }
  records.positions = read_positions(data, "x", "y", map.size());
  records.hexagonal = header.text("grid_type").starts_with("hex");
  if (header.text("scan_unit") == "nm") {
    for (Micrometres& place : records.positions) place = {place.y / 1000, place.x / 1000};
  }
  for (const auto& [number, group] : numbered_groups(header, "phases")) {
    const std::optional<double> space_group = parse_decimal(stored_code(group, "space_group"));
    records.phases[number] = {group.text("name"),
                              space_group ? space_group_symmetry(*space_group)
                                          : named_symmetry(group.text("point_group")),
                              read_cell(group, "structure/lattice/abcABG")};
  }
  add_map_column(map, data, data.has("score") ? "score" : "scores", "score");
  return records;
}

MapRecords read_kikuchipy_map(const hdf5::Group& scan, Monitor& /*monitor*/) {
  MapRecords records = read_orix_map(scan.group("EBSD/CrystalMap"));
  records.map.format = "kikuchipy";
  take_map_geometry(records.map, read_kikuchipy_header(scan));
  return records;
}

struct MapLayout {
  const char* mark;  ///< What only this layout has in a scan's group.
  MapRecords (*read)(const hdf5::Group&, Monitor&);
};

constexpr std::array<MapLayout, 5> map_layouts{{
    {"/EBSD/Data/TopMatchIndices", read_dot_product_map},
    {"/EBSD/Data/Phi1", read_edax_map},
    {"/EBSD/Data/Euler", read_oxford_map},
    {"/EBSD/Data/PHI", read_bruker_map},
    {"/EBSD/CrystalMap/crystal_map", read_kikuchipy_map},
}};

/// The root's groups that hold a map.
std::vector<std::pair<std::string, const MapLayout*>> scans_with_maps(const hdf5::File& file) {
  std::vector<std::pair<std::string, const MapLayout*>> scans;
  for (const std::string& name : file.members()) {
    for (const MapLayout& layout : map_layouts) {
      if (file.has_dataset(name) || !file.has(name + layout.mark)) continue;
      scans.emplace_back(name, &layout);
      break;
    }
  }
  return scans;
}

}  // namespace

bool holds_map(const hdf5::File& file) {
  return file.has("crystal_map/data") || !scans_with_maps(file).empty();
}

OrientationMap read_hdf5_map(const hdf5::File& file, const MapRequest& request, Monitor& monitor) {
  if (is_result_file(file)) return read_result_map(file, request);
  if (file.has("crystal_map/data")) return assemble_map(read_orix_map(file), file.label(), monitor);
  const auto scans = scans_with_maps(file);
  if (scans.empty()) {
    file.fail(
        "it holds no orientations; name a result, an .ang or .ctf file, or an HDF5 file that was "
        "saved after indexing");
  }
  const auto named =
      std::ranges::find_if(scans, [&](const auto& scan) { return scan.first == request.group; });
  const auto& [name, layout] = named == scans.end() ? scans.front() : *named;
  if (named == scans.end() && scans.size() > 1) {
    monitor.note(
        fmt::format("{} holds {} maps; \"{}\" is taken", file.label(), scans.size(), name));
  }
  return assemble_map(layout->read(file.group(name), monitor), file.label(), monitor);
}

}  // namespace kikudex

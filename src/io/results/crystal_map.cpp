#include "io/results/crystal_map.hpp"

#include <array>
#include <optional>

#include <algorithm>
#include <tuple>
#include "crystal/symmetry.hpp"

namespace kikudex {
namespace {

/// orix derives the point group from the space group in one fixed setting, which is wrong for some
/// crystals. For those we write no space group, but the largest of orix's point groups that is a
/// subgroup of the true one.
std::optional<std::string_view> orix_substitute(std::string_view point_group) {
  static const std::map<std::string_view, std::string_view> substitutes{
      {"2", "121"},   {"m", "1m1"}, {"2/m", "121"},  {"-4m2", "-4"},
      {"312", "312"}, {"31m", "3"}, {"-31m", "312"}, {"-62m", "321"}};
  const auto found = substitutes.find(point_group);
  return found == substitutes.end() ? std::nullopt : std::optional(found->second);
}

/// The same for axes that do not lie as in the standard setting.
std::string_view orix_subgroup(const Structure& structure) {
  const auto twofold = [](size_t axis) {
    Matrix3 matrix = scaled(identity3, -1);
    matrix.at(axis).at(axis) = 1;
    return matrix;
  };
  const Matrix3 x = twofold(0), y = twofold(1), z = twofold(2);
  const Matrix3 third{{{-0.5, -std::sqrt(0.75), 0}, {std::sqrt(0.75), -0.5, 0}, {0, 0, 1}}};
  const Matrix3 quarter{{{0, -1, 0}, {1, 0, 0}, {0, 0, 1}}};
  const auto minus = [](const Matrix3& matrix) { return scaled(matrix, -1); };
  const std::vector<std::tuple<std::string_view, Matrix3, Matrix3>> generators{
      {"321", third, x},
      {"312", third, y},
      {"-42m", minus(quarter), x},
      {"222", x, y},
      {"-4", minus(quarter), z},
      {"3", third, third},
      {"2/m", z, minus(z)},
      {"211", x, x},
      {"121", y, y},
      {"112", z, z},
      {"m11", minus(x), minus(x)},
      {"1m1", minus(y), minus(y)},
      {"11m", minus(z), minus(z)}};
  const std::vector<Matrix3> own = point_operators(structure);
  const auto has = [&](const Matrix3& a) {
    return std::ranges::any_of(own, [&](const Matrix3& b) {
      return dot(a[0], b[0]) + dot(a[1], b[1]) + dot(a[2], b[2]) > 3 - 1e-4;
    });
  };
  for (const auto& [name, first, second] : generators) {
    if (has(first) && has(second)) return name;
  }
  return "1";
}

void write_phase(hdf5::Group group, const PhaseInfo& phase, size_t number) {
  const Structure& structure = phase.structure;
  group.add_text("name", phase.name).annotate("", "The phase's name, in UTF-8");
  const OrixPhase shown = orix_phase(structure, number);
  group.add_text("color", shown.colour).annotate("", "Matplotlib's name of a colour for the phase");
  const std::optional<std::string_view>& substitute = shown.point_group;
  (substitute ? group.add_text("space_group", "None")
              : group.add_number<std::int64_t>("space_group", structure.space_group))
      .annotate("", "None where orix would take the axes of this space group wrongly");
  group.add_text("point_group", substitute.value_or("None"))
      .annotate("", "None where the space group gives it; else the nearest subgroup that orix has");

  const auto [a, b, c] = structure.lengths_angstrom;
  const auto [alpha, beta, gamma] = structure.angles_deg;
  group.add<double>("structure/lattice/abcABG", {a, b, c, alpha, beta, gamma})
      .annotate("angstrom, deg", "The cell's lengths and angles");
  group.add<double>("structure/lattice/baserot", {1, 0, 0, 0, 1, 0, 0, 0, 1}, {3, 3})
      .annotate("1", "The rotation of the cell's base");
  group.add_group("structure/atoms");
}

}  // namespace

OrixPhase orix_phase(const Structure& structure, size_t number) {
  constexpr std::array colours{"blue",  "orange", "green", "red",   "purple",
                               "brown", "pink",   "gray",  "olive", "cyan"};
  const Symmetry symmetry = Symmetry::of(structure);
  return {std::string("tab:") + colours[number % colours.size()],
          symmetry.has_standard_axes() ? orix_substitute(symmetry.point_group())
                                       : orix_subgroup(structure)};
}

CrystalMapWriter::CrystalMapWriter(hdf5::Group root, const Grid& grid, size_t count,
                                   std::span<const PhaseInfo> phases,
                                   const std::vector<Column::Kind>& kinds)
    : grid_(grid), data_(root.add_group("crystal_map/data")) {
  root.add_text("manufacturer", "orix").annotate("", "The layout of crystal_map");
  hdf5::Group header = root.add_group("crystal_map/header");
  header.add_text("scan_unit", "um").annotate("", "The unit of x and y");
  header.add_text("grid_type", grid.lattice() == Lattice::square ? "square" : "hexagonal")
      .annotate("", "The arrangement of the points");
  for (size_t number = 0; number < phases.size(); ++number) {
    write_phase(header.add_group("phases/" + std::to_string(number)), phases[number], number);
  }
  data_.add_dataset<double>("x", {count})
      .annotate("um", "Position to the right of the map's first point");
  data_.add_dataset<double>("y", {count}).annotate("um", "Position below the map's first point");
  data_.add_dataset<std::int64_t>("id", {count}).annotate("1", "The row's number");
  data_.add_dataset<hdf5::Flag>("is_in_data", {count}).annotate("1", "True for every point");
  for (const Column& column : result_columns) {
    if (column.kind != Column::basic && std::ranges::count(kinds, column.kind) == 0) continue;
    hdf5::Dataset dataset = with_type(column.type, [&]<class T>(T /*zero*/) {
      return column.kind == Column::detector
                 ? root.add_dataset<T>(detector_path(column), {count})
                 : data_.add_dataset<T>(std::string(column.name), {count});
    });
    dataset.annotate(column.unit, column.description);
    columns_.emplace(column_number(column.name), std::move(dataset));
  }
}

void CrystalMapWriter::write(size_t first, std::span<const size_t> points,
                             std::span<const PointResult> results, ThreadPool& pool) {
  const auto fill = [&]<class T>(hdf5::Dataset& dataset, T /*type*/, const auto& value_at) {
    std::vector<T> values(points.size());
    for (size_t i = 0; i < values.size(); ++i) values[i] = static_cast<T>(value_at(i));
    dataset.write<T>(first, values);
  };
  pool.for_each(columns_.size(), [&](size_t i) {
    auto& [number, dataset] = *std::next(columns_.begin(), static_cast<std::ptrdiff_t>(i));
    const auto value_at = [&, place = number](size_t row) { return results[row].values[place]; };
    with_type(result_columns[number].type,
              [&, &into = dataset](auto type) { fill(into, type, value_at); });
  });
  std::array others{data_.dataset("x"), data_.dataset("y"), data_.dataset("id"),
                    data_.dataset("is_in_data")};
  fill(others[0], 0.0, [&](size_t i) { return grid_.position(points[i]).x; });
  fill(others[1], 0.0, [&](size_t i) { return grid_.position(points[i]).y; });
  fill(others[2], std::int64_t{}, [&](size_t i) { return first + i; });
  fill(others[3], hdf5::Flag{}, [](size_t /*i*/) { return hdf5::Flag::yes; });
}

std::vector<Orientation> read_map_orientations(const hdf5::Group& root) {
  const hdf5::Group data = root.group("crystal_map/data");
  const std::vector<double> phi1 = data.dataset("phi1").read_all<double>();
  const std::vector<double> big_phi = data.dataset("Phi").read_all<double>();
  const std::vector<double> phi2 = data.dataset("phi2").read_all<double>();
  if (big_phi.size() != phi1.size() || phi2.size() != phi1.size()) {
    data.fail("phi1, Phi and phi2 differ in length; the file is damaged");
  }
  std::vector<Orientation> orientations(phi1.size());
  for (size_t i = 0; i < phi1.size(); ++i)
    orientations[i] = from_euler({phi1[i], big_phi[i], phi2[i]});
  return orientations;
}

}  // namespace kikudex

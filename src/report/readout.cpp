#include "report/page.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <utility>
#include "report/markup.hpp"
#include "scan/columns.hpp"

namespace kikudex::report {

namespace {

using ValueAt = std::function<double(size_t point)>;

struct Field {
  std::string_view title;
  std::string_view unit{};
  int decimals = 0;
  std::vector<std::string_view> names{};  ///< What the values 0, 1, ... stand for.
};

/// Empty if no pixel has a value.
std::string readout_row(const Field& field, const Raster& raster, const ValueAt& value_at) {
  const double scale = std::pow(10, field.decimals);
  std::vector<double> steps;
  steps.reserve(raster.points.values().size());
  double least = INFINITY, most = -least;
  for (const size_t point : raster.points.values()) {
    const double step =
        point == no_point ? double{not_computed} : std::round(value_at(point) * scale);
    steps.push_back(step);
    if (!(std::abs(step) < 2e9)) continue;
    least = std::min(least, step);
    most = std::max(most, step);
  }
  if (least > most) return "";
  const size_t width = divide_up(std::bit_width(static_cast<size_t>(most - least + 1)), 8);
  std::string bytes;
  for (const double step : steps) {
    const size_t code = step >= least && step <= most ? static_cast<size_t>(step - least + 1) : 0;
    for (size_t i = 0; i < width; ++i) bytes += static_cast<char>(code >> (8 * i));
  }
  std::string names;
  for (const std::string_view name : field.names)
    names += fmt::format("<li>{}</li>", escaped(name));
  return fmt::format(
      R"(<tr data-least="{:.0f}" data-decimals="{}" data-unit="{}" data-width="{}" data-codes="{}"><th>{}</th><td><output></output><ol hidden>{}</ol></td></tr>)"
      "\n",
      least, field.decimals, field.unit, width, base64(bytes), field.title, names);
}

}  // namespace

std::string readout_table(const StoredRun& run, const Raster& raster) {
  const OrientationMap& map = run.map;
  std::string rows;
  const auto add = [&](const Field& field, const ValueAt& value_at) {
    rows += readout_row(field, raster, value_at);
  };
  const auto add_column = [&](const Field& field, std::string_view column, float least) {
    const std::vector<float>* values = map.column(std::string(column));
    if (values == nullptr) return;
    add(field, [&](size_t i) { return (*values)[i] >= least ? (*values)[i] : not_computed; });
  };

  const std::vector<size_t> places = map.grid.points_in(map.region);
  add({"Row"}, [&](size_t i) { return static_cast<double>(map.grid.row_of(places[i])); });
  add({"Column"}, [&](size_t i) { return static_cast<double>(map.grid.column_of(places[i])); });
  add_column({.title = "Status", .names = {status_names.begin(), status_names.end()}}, "status", 0);
  Field phase{"Phase"};
  for (const PhaseInfo& info : map.phases) phase.names.emplace_back(info.name);
  add_column(phase, "best_phase_id", 0);
  const std::vector<float>& status = map.columns.at("status");
  for (const auto& [title, member] : {std::pair{"φ₁", &PackedEuler::phi1},
                                      {"Φ", &PackedEuler::big_phi},
                                      {"φ₂", &PackedEuler::phi2}}) {
    add({title, "°", 2}, [&, angle = member](size_t i) {
      return to_degrees(has_angles(static_cast<Status>(status[i])) ? map.angles[i].*angle
                                                                   : not_computed);
    });
  }
  add({"Grain"}, [&ids = run.grains.of_point](size_t i) {
    return ids[i] >= 0 ? ids[i] : double{not_computed};
  });
  for (const Column& column : result_columns) {
    if (column.kind == Column::mapped)
      add_column({column.title, unit_sign(column.unit), column.decimals}, column.name, -INFINITY);
  }
  add_column({.title = "Source", .names = {source_names.begin(), source_names.end()}}, "source", 0);
  return fmt::format(
      "<table id=\"readout\" data-rows=\"{}\" data-columns=\"{}\" hidden>\n{}</table>\n",
      raster.points.rows(), raster.points.columns(), rows);
}

}  // namespace kikudex::report

#include "report/stored_run.hpp"

#include "config/stored_config.hpp"
#include "core/quantile.hpp"
#include "io/maps/readers.hpp"
#include "io/results/result_file.hpp"
#include "run/stored_result.hpp"

namespace kikudex::report {
namespace {

OrientationMap shown_map(const hdf5::File& file) {
  std::vector<std::string> columns;
  for (const Column& column : result_columns) {
    if (column.kind != Column::basic && column.name != "kappa" && column.name != "grain_id")
      columns.emplace_back(column.name);
  }
  OrientationMap map = read_result_map(file, {.columns = columns});
  const std::vector<float>* statuses = map.column("status");
  if (statuses == nullptr) file.fail("it lacks the points' status; index the scan again");
  const auto is_known = [](float status) {
    return status >= 0 && status < static_cast<float>(status_names.size());
  };
  if (!std::ranges::all_of(*statuses, is_known))
    file.fail("a point's status is damaged; index the scan again");

  // For a point that is not indexed these mean nothing, and would take up most of the colour bar.
  for (const char* name : {"precision_deg", "phase_margin", "orientation_margin"}) {
    const auto column = map.columns.find(name);
    for (size_t i = 0; column != map.columns.end() && i < map.size(); ++i) {
      if (map.phase[i] < 0) column->second[i] = not_computed;
    }
  }
  return map;
}

}  // namespace

StoredRun::StoredRun(std::filesystem::path result, std::optional<double> grain_threshold_deg,
                     ThreadPool& pool)
    : path(std::move(result)),
      map(shown_map(open_result(path))),
      grains(grains_of_result(path, map, grain_threshold_deg)),
      boundaries(map, grains.threshold_deg, pool),
      fitted(read_run_lines(path, "fitted")),
      warnings(warnings_of_result(path, map.phases)),
      phase_counts(map.phases.size()) {
  for (const float status : map.columns.at("status"))
    ++status_counts.at(static_cast<size_t>(status));
  for (const std::int32_t phase : map.phase) {
    if (phase >= 0) ++phase_counts[phase];
  }
  const hdf5::Group record = hdf5::File::open(path).group("run");
  program_version = record.text_attribute("program_version");
  device = record.text_attribute("device");
  config = record.text_attribute("config");
  rotates_exports = stored_config_of(path).at("output.sample_rotation") != nullptr;
  constexpr std::string_view timing = "seconds.";
  for (const std::string& name : record.attribute_names()) {
    if (name.starts_with(timing))
      seconds.emplace_back(name.substr(timing.size()), record.number_attribute(name).value_or(0));
  }
}

float StoredRun::typical(const std::string& column) const {
  std::vector<float> values;
  if (const std::vector<float>* all = map.column(column)) {
    for (size_t i = 0; i < map.size(); ++i) {
      if (map.phase[i] >= 0) values.push_back((*all)[i]);
    }
  }
  return quantile(values, 0.5);
}

std::vector<size_t> StoredRun::found_phases() const {
  std::vector<size_t> found;
  for (size_t phase = 0; phase < phase_counts.size(); ++phase) {
    if (phase_counts[phase] > 0) found.push_back(phase);
  }
  return found;
}

}  // namespace kikudex::report

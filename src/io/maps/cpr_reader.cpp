// Oxford's .cpr: lines of "key=value" under headings in square brackets. Its points are in a binary
// .crc file beside it, which is not read.

#include <fmt/format.h>

#include <cmath>
#include <map>

#include "core/text.hpp"
#include "io/maps/map_records.hpp"
#include "io/maps/readers.hpp"
#include "io/text_lines.hpp"
#include "io/vendors/header_values.hpp"
#include "io/vendors/oxford_angles.hpp"
#include "kikudex/errors.hpp"

namespace kikudex {
namespace {

/// The values by "heading.key", in lower case.
class CprValues {
 public:
  CprValues(std::string_view text, const std::string& name) : name_(name) {
    TextLines lines(text, name);
    std::string heading;
    while (lines.next()) {
      std::string_view line = lines.line();
      if (line.size() > 2 && line.starts_with('"') && line.ends_with('"'))
        line = trim_blanks(line.substr(1, line.size() - 2));
      const size_t equals = line.find('=');
      if (line.starts_with('[') && equals == std::string_view::npos) {
        heading = lower_case(trim_blanks(line.substr(1, line.find(']') - 1)));
      } else if (equals != std::string_view::npos) {
        entries_[heading + "." + lower_case(trim_blanks(line.substr(0, equals)))] = {
            std::string(trim_blanks(line.substr(equals + 1))), lines.place()};
      }
    }
  }

  /// Empty if it is absent.
  std::string text(const std::string& key) const {
    const auto found = entries_.find(key);
    return found == entries_.end() ? "" : found->second.value;
  }

  /// None if it is absent, empty or NaN.
  std::optional<double> number(const std::string& key) const {
    const std::string value = text(key);
    if (value.empty() || lower_case(value) == "nan") return std::nullopt;
    const std::optional<double> parsed = parse_decimal(value);
    if (!parsed) fail(key, "is not a number; write it as in 1234.5");
    return parsed;
  }

  /// 0 if it is absent.
  size_t count(const std::string& key, size_t most) const {
    const double value = number(key).value_or(0);
    if (value < 0 || value > static_cast<double>(most) || value != std::floor(value))
      fail(key, fmt::format("should be a whole number from 0 to {}; correct the line", most));
    return static_cast<size_t>(value);
  }

  /// None unless all three are there.
  std::optional<std::array<double, 3>> triple(const std::string& heading,
                                              const std::array<const char*, 3>& keys) const {
    std::array<double, 3> values{};
    for (size_t i = 0; i < keys.size(); ++i) {
      const std::optional<double> value = number(heading + "." + keys.at(i));
      if (!value) return std::nullopt;
      values.at(i) = *value;
    }
    return values;
  }

  const std::string& name() const { return name_; }

 private:
  struct Entry {
    std::string value;
    std::string place;
  };

  [[noreturn]] void fail(const std::string& key, std::string_view complaint) const {
    const Entry& entry = entries_.at(key);
    throw InputError(fmt::format("{}: '{:.40}' {}", entry.place, entry.value, complaint));
  }

  std::string name_;
  std::map<std::string, Entry> entries_;
};

MapGeometry cpr_geometry(const CprValues& values) {
  MapGeometry geometry;
  geometry.kv = usable_kv(values.number("job.kv"));
  geometry.sample_tilt_deg = usable_sample_tilt(values.number("job.tiltangle"));
  check_oxford_tilt_axis(geometry, values.number("job.tiltaxis").value_or(0), values.name());
  set_oxford_map_axes(geometry, values.number("general.scanningrotationangle"), values.name());
  if (const auto euler_deg = values.triple("semfields", {"doeuler1", "doeuler2", "doeuler3"}))
    set_oxford_detector_angles(geometry, *euler_deg);
  if (auto pc = values.triple("projectionparameters", {"pcx", "pcy", "dd"})) {
    // Here PCY is a fraction of the height, and in Oxford's other files one of the width. VHRatio
    // is the pattern's height over its width.
    const double ratio = values.number("projectionparameters.vhratio").value_or(0);
    if (ratio > 0) (*pc)[1] *= ratio;
    set_map_pc(geometry, *pc, PcConvention::oxford);
  }
  return geometry;
}

Grid cpr_grid(const CprValues& values) {
  Shape shape{values.count("job.ycells", most_map_file_points),
              values.count("job.xcells", most_map_file_points)};
  // Points that the operator chose lie on no grid.
  if (shape.size() == 0) shape = {1, values.count("job.noofpoints", most_map_file_points)};
  if (shape.size() == 0 || shape.size() > most_map_file_points) {
    throw InputError(fmt::format(
        "{}: xCells and yCells under [Job] must give a map of 1 to {} points; export the project "
        "again",
        values.name(), with_commas(most_map_file_points)));
  }
  const auto step = [&](const std::string& key, double fallback) {
    const double given = std::abs(values.number(key).value_or(0));
    return given > 1e-9 && given < 1e9 ? given : fallback;
  };
  const double x = step("job.griddistx", step("job.griddist", 1));
  return {Lattice::square, shape, {step("job.griddisty", x), x}};
}

std::vector<PhaseInfo> cpr_phases(const CprValues& values) {
  std::vector<PhaseInfo> phases;
  for (size_t number = 1; number <= values.count("phases.count", most_map_phases); ++number) {
    const std::string heading = fmt::format("phase{}.", number);
    const auto value = [&](const char* key) { return values.number(heading + key).value_or(0); };
    const VendorPhase phase{
        values.text(heading + "structurename"),
        oxford_symmetry(value("lauegroup"), value("spacegroup")),
        {value("a"), value("b"), value("c"), value("alpha"), value("beta"), value("gamma")}};
    if (const std::optional<Structure> structure = structure_of(phase))
      phases.push_back({phase.name, *structure});
  }
  return phases;
}

}  // namespace

OrientationMap parse_cpr(std::string_view text, const std::string& name) {
  const CprValues values(text, name);
  OrientationMap map;
  map.format = "Oxford .cpr";
  map.grid = cpr_grid(values);
  map.phases = cpr_phases(values);
  map.geometry = cpr_geometry(values);
  return map;
}

}  // namespace kikudex

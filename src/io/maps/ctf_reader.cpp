#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "core/text.hpp"
#include "io/maps/map_records.hpp"
#include "io/maps/readers.hpp"
#include "io/text_lines.hpp"
#include "io/vendors/header_values.hpp"
#include "io/vendors/oxford_angles.hpp"

namespace kikudex {
namespace {

class CtfParser {
 public:
  CtfParser(std::string_view text, const std::string& name, Monitor& monitor)
      : lines_(text, name), monitor_(monitor) {}

  MapRecords parse() {
    read_header();
    while (lines_.next()) read_row(split_fields(lines_.line()));
    if (largest_angle_ > 0 && largest_angle_ < 6.3 && records_.map.size() > 10) {
      monitor_.warn(
          fmt::format("{}: no angle is over 6.3, as if in radians; they are read as degrees, "
                      "because the .ctf format uses degrees",
                      lines_.name()));
    }
    if (interactive_) arrange_in_line();
    records_.map.format = "Oxford .ctf";
    records_.oxford_frames = true;
    return std::move(records_);
  }

 private:
  /// Up to and including the names of the columns.
  void read_header() {
    Shape shape;
    Vector3 acquisition_deg{};
    while (lines_.next()) {
      const std::string line = lower_case(lines_.line());
      const std::vector<std::string_view> fields = split_fields(line);
      if (fields.size() < 2) continue;
      const std::string_view key = fields[0];
      if (std::ranges::find(fields, "euler1") != fields.end()) {
        find_columns(fields);
        records_.shape = shape;
        note_acquisition(acquisition_deg);
        set_oxford_detector_angles(records_.map.geometry, detector_euler_deg_);
        return;
      }
      if (key == "jobmode") interactive_ = fields[1] == "interactive";
      if (key == "prj" && line.find("indexed by kikudex") != std::string::npos)
        records_.map.geometry.map_axes = map_axes_named_in(line);
      if (key == "xcells") shape.columns = lines_.count(fields[1]);
      if (key == "ycells") shape.rows = lines_.count(fields[1]);
      if (key == "xstep") records_.step.x = std::abs(lines_.number(fields[1]));
      if (key == "ystep") records_.step.y = std::abs(lines_.number(fields[1]));
      if (key == "acqe1") acquisition_deg[0] = lines_.number(fields[1]);
      if (key == "acqe2") acquisition_deg[1] = lines_.number(fields[1]);
      if (key == "acqe3") acquisition_deg[2] = lines_.number(fields[1]);
      if (key == "phases") read_phases(lines_.count(fields[1]));
      if (key != "prj" && key != "author") read_conditions(fields);
    }
    lines_.fail(
        "the file ends without the line that names the columns (Phase, X, Y, ... Euler1); copy or "
        "export it again");
  }

  /// The operator chose these points one by one, so their positions are on no grid.
  void arrange_in_line() {
    records_.positions.clear();
    records_.shape.reset();
    monitor_.note(
        fmt::format("{} has points that are not on a grid (JobMode Interactive); they are taken as "
                    "one row, in the file's order",
                    lines_.name()));
  }

  void note_acquisition(const Vector3& degrees) {
    if (degrees == Vector3{}) return;
    monitor_.note(
        fmt::format("{} records a specimen rotation (AcqE {:g} deg), which is not applied",
                    lines_.name(), fmt::join(degrees, ", ")));
  }

  void read_conditions(const std::vector<std::string_view>& fields) {
    MapGeometry& geometry = records_.map.geometry;
    for (size_t i = 1; i < fields.size(); ++i) {
      const std::optional<double> value = parse_decimal(fields[i]);
      if (fields[i - 1] == "kv" && value.value_or(0) > 0) geometry.kv = value;
      if (fields[i - 1] == "tiltangle") geometry.sample_tilt_deg = usable_sample_tilt(value);
      if (!value) continue;
      if (fields[i - 1] == "tiltaxis") check_oxford_tilt_axis(geometry, *value, lines_.name());
      if (fields[i - 1] == "detectororientatione1") detector_euler_deg_[0] = *value;
      if (fields[i - 1] == "detectororientatione2") detector_euler_deg_[1] = *value;
      if (fields[i - 1] == "detectororientatione3") detector_euler_deg_[2] = *value;
    }
  }

  void read_phases(size_t count) {
    if (count > most_map_phases)
      lines_.fail("the number of phases is too large; is the file damaged?");
    for (size_t number = 1; number <= count && lines_.next(); ++number) {
      records_.phases[static_cast<std::int32_t>(number)] = read_phase();
    }
  }

  VendorPhase read_phase() const {
    // Lengths and angles are joined by semicolons, and the name may be empty or hold blanks.
    const bool tabs = lines_.line().find('\t') != std::string_view::npos;
    const std::vector<std::string_view> fields = split_fields(lines_.line(), tabs ? "\t" : " ");
    VendorPhase phase;
    for (size_t half = 0; half < 2; ++half) {
      const std::vector<std::string_view> values =
          split_fields(half < fields.size() ? fields[half] : "", ";");
      if (values.size() != 3 || fields.size() < 3) {
        lines_.fail("a phase was expected, as in 3.52;3.52;3.52 90;90;90 Nickel 11 225");
      }
      for (size_t i = 0; i < 3; ++i) phase.cell.at(3 * half + i) = lines_.number(values[i]);
    }
    const auto number = [&](size_t i) {
      return i < fields.size() ? parse_decimal(fields[i]).value_or(0) : 0;
    };
    // The Laue class is the first number after the name that agrees with the space group after it.
    for (const bool strict : {true, false}) {
      for (size_t i = strict ? 3 : 2; i < fields.size(); ++i) {
        if (strict && !tabs && i + 1 < fields.size() && !parse_decimal(fields[i + 1])) continue;
        phase.symmetry = oxford_symmetry(number(i), number(i + 1));
        if (!phase.symmetry || (strict && phase.symmetry->space_group != number(i + 1))) continue;
        phase.name = fmt::format("{}", fmt::join(std::span(fields).subspan(2, i - 2), " "));
        return phase;
      }
    }
    phase.name = fields[2];
    return phase;
  }

  void find_columns(const std::vector<std::string_view>& names) {
    row_length_ = names.size();
    for (size_t i = 0; i < names.size(); ++i) {
      if (names[i] == "mad" || names[i] == "bands" || names[i] == "bc" || names[i] == "bs") {
        extras_[std::string(names[i])] = i;
      }
    }
    constexpr std::array wanted{"phase", "x", "y", "euler1", "euler2", "euler3"};
    for (size_t i = 0; i < wanted.size(); ++i) {
      places_.at(i) = static_cast<size_t>(std::ranges::find(names, wanted.at(i)) - names.begin());
      if (places_.at(i) == names.size()) {
        lines_.fail(fmt::format("the column {} is missing; export the map again", wanted.at(i)));
      }
    }
  }

  void read_row(const std::vector<std::string_view>& fields) {
    if (fields.size() < row_length_ && lines_.is_unfinished()) return;
    if (fields.size() != row_length_) {
      lines_.fail(fmt::format("this row has {} values for {} columns; fix it, or export it again",
                              fields.size(), row_length_));
    }
    const auto radians = [&](size_t i) {
      const double degrees = lines_.number(fields[places_.at(i)]);
      if (std::abs(degrees) > 720) lines_.fail("an angle is over 720 degrees; fix the row");
      largest_angle_ = std::max(largest_angle_, std::abs(degrees));
      return static_cast<float>(to_radians(degrees));
    };
    OrientationMap& map = records_.map;
    const size_t phase = std::min<size_t>(lines_.count(fields[places_[0]]), 1'000'000);
    map.phase.push_back(phase == 0 ? -1 : static_cast<std::int32_t>(phase));
    map.angles.push_back({radians(3), radians(4), radians(5)});
    records_.positions.push_back(
        {lines_.number(fields[places_[2]]), lines_.number(fields[places_[1]])});
    for (const auto& [name, place] : extras_) {
      const std::optional<double> value = parse_decimal(fields[place]);
      map.columns[name].push_back(value ? static_cast<float>(std::clamp(*value, -1e30, 1e30))
                                        : not_computed);
    }
  }

  TextLines lines_;
  Monitor& monitor_;
  MapRecords records_;
  size_t row_length_ = 0;
  std::array<size_t, 6> places_{};  ///< Of phase, x, y and the three angles.
  std::map<std::string, size_t> extras_;
  double largest_angle_ = 0;
  bool interactive_ = false;
  std::array<double, 3> detector_euler_deg_{};
};

}  // namespace

OrientationMap parse_ctf(std::string_view text, const std::string& name, Monitor& monitor) {
  return assemble_map(CtfParser(text, name, monitor).parse(), name, monitor);
}

}  // namespace kikudex

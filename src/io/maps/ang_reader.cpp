#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/text.hpp"
#include "io/maps/map_records.hpp"
#include "io/maps/readers.hpp"
#include "io/text_lines.hpp"
#include "io/vendors/header_values.hpp"

namespace kikudex {
namespace {

class AngParser {
 public:
  AngParser(std::string_view text, const std::string& name) : lines_(text, name) {}

  MapRecords parse() {
    while (lines_.next()) {
      std::string_view line = lines_.line();
      if (line.starts_with("\"#") && line.ends_with('"')) line = line.substr(1, line.size() - 2);
      if (!line.starts_with('#')) {
        read_row(split_fields(line));
      } else if (records_.map.size() == 0) {
        read_header_line(trim_blanks(line.substr(1)));
      }
    }
    for (const auto& [phase, code] : symmetry_codes_)
      phase->symmetry = edax_symmetry(code, phase->cell);
    settle_phase_column(records_, phase_counting(), records_.map.column(confidence_column_));
    records_.map.format = "EDAX .ang";
    records_.shape = shape_;
    // EMsoft writes x-star with a sign that depends on its version, which the file does not give.
    if (!by_emsoft_) set_map_pc(records_.map.geometry, pc_, PcConvention::edax);
    return std::move(records_);
  }

 private:
  void read_header_line(std::string_view line) {
    const size_t key_length = std::min(line.find_first_of(" \t:"), line.size());
    const std::string key = lower_case(line.substr(0, key_length));
    std::string_view value = trim_blanks(line.substr(key_length));
    if (value.starts_with(':')) value = trim_blanks(value.substr(1));
    by_emsoft_ = by_emsoft_ || (key == "info" && value.find("EMsoft") != std::string_view::npos);
    // In these programs' files, the confidence index is a dot product.
    if (by_emsoft_ || (key == "info" && value.starts_with("indexed by kikudex")))
      confidence_column_ = "score";
    read_phase_line(key, value);
    if (value.empty()) return;
    MapGeometry& geometry = records_.map.geometry;
    if (key == "version" || (key == "numberfamilies" && value != "0")) may_be_emsphinx_ = false;
    if (key == "frames") geometry.map_axes = map_axes_named_in(value);
    if (key == "grid") records_.hexagonal = lower_case(value).starts_with("hex");
    if (key == "xstep") records_.step.x = lines_.number(value);
    if (key == "ystep") records_.step.y = lines_.number(value);
    if (key == "nrows") shape_.rows = lines_.count(value);
    if (key == "ncols_odd") shape_.columns = lines_.count(value);
    if (key == "x-star") pc_[0] = lines_.number(value);
    if (key == "y-star") pc_[1] = lines_.number(value);
    if (key == "z-star") pc_[2] = lines_.number(value);
    if (key == "sampletiltangle")
      geometry.sample_tilt_deg = usable_sample_tilt(lines_.number(value));
    if (key == "cameraelevationangle") geometry.tilt_deg = lines_.number(value);
    if (key == "cameraazimuthalangle") geometry.azimuthal_deg = lines_.number(value);
    if (key == "cameratwistangle") geometry.twist_deg = lines_.number(value);
  }

  void start_phase(size_t number) {
    if (number > 100'000 || records_.phases.contains(static_cast<std::int32_t>(number))) {
      lines_.fail("this phase's number is repeated or out of range; number the phases 1, 2, ...");
    }
    phase_ = &records_.phases[static_cast<std::int32_t>(number)];
    named_ = false;
  }

  void read_phase_line(const std::string& key, std::string_view value) {
    if (key == "phase" && parse_decimal(value)) start_phase(lines_.count(value));
    if (key != "materialname" && key != "symmetry" && key != "latticeconstants") return;
    // Old files do not number their phases.
    if (phase_ == nullptr || (named_ && key == "materialname")) {
      start_phase(records_.phases.size() + 1);
    }
    if (key == "materialname") {
      phase_->name = value;
      named_ = true;
      if (!value.empty()) may_be_emsphinx_ = false;
    } else if (key == "symmetry") {
      symmetry_codes_.emplace_back(phase_, value);
    } else {
      const std::vector<std::string_view> fields = split_fields(value);
      if (fields.size() != 6) lines_.fail("LatticeConstants needs a, b, c and three angles");
      for (size_t i = 0; i < 6; ++i) phase_->cell.at(i) = lines_.number(fields[i]);
    }
  }

  void read_row(const std::vector<std::string_view>& fields) {
    if (records_.phases.empty()) {
      lines_.fail("no phase is described before this line; an .ang file starts with lines of '#'");
    }
    if (row_length_ == 0) row_length_ = std::max<size_t>(fields.size(), 8);
    if (fields.size() < row_length_ && lines_.is_unfinished()) return;
    if (fields.size() != row_length_) {
      lines_.fail(fmt::format("this row has {} values, not {}; put blanks or tabs between them",
                              fields.size(), row_length_));
    }
    const auto value = [&](size_t i) {
      return static_cast<float>(std::clamp(lines_.number(fields[i]), -1e30, 1e30));
    };
    OrientationMap& map = records_.map;
    const PackedEuler angles{value(0), value(1), value(2)};
    const float largest =
        std::max({std::abs(angles.phi1), std::abs(angles.big_phi), std::abs(angles.phi2)});
    if (largest > 12.6) lines_.fail("these angles seem to be degrees; an .ang file holds radians");
    const float confidence = value(6);
    map.angles.push_back(angles);
    map.phase.push_back(confidence < 0 || largest > 12.5 ? -1 : phase_of(fields[7]));
    records_.positions.push_back({lines_.number(fields[4]), lines_.number(fields[3])});
    map.columns["iq"].push_back(value(5));
    map.columns[confidence_column_].push_back(confidence < 0 ? not_computed : confidence);
    if (row_length_ >= 10) map.columns["fit"].push_back(value(9));
  }

  std::int32_t phase_of(std::string_view field) const {
    if (lines_.number(field) < 0) return -1;
    return static_cast<std::int32_t>(std::min<size_t>(lines_.count(field), 1'000'000));
  }

  /// The file does not say who wrote it. EMSphInx names no phase and lists no reflectors, and its
  /// rows never have the number of the header's last phase.
  PhaseCounting phase_counting() const {
    const auto count = static_cast<std::int32_t>(records_.phases.size());
    const std::vector<std::int32_t>& column = records_.map.phase;
    const auto holds = [&](std::int32_t number) { return std::ranges::count(column, number) > 0; };
    const bool marks_none = count < emsphinx_no_phase && holds(emsphinx_no_phase);
    const bool from_zero = (may_be_emsphinx_ || marks_none) && !records_.phases.contains(0) &&
                           records_.phases.contains(count) && !holds(count);
    return from_zero ? PhaseCounting::emsphinx : PhaseCounting::edax;
  }

  TextLines lines_;
  MapRecords records_;
  VendorPhase* phase_ = nullptr;
  bool named_ = false;
  bool by_emsoft_ = false;
  bool may_be_emsphinx_ = true;
  /// They are resolved once the cell is known.
  std::vector<std::pair<VendorPhase*, std::string_view>> symmetry_codes_;
  Shape shape_;
  std::array<double, 3> pc_{};
  std::string confidence_column_ = "ci";
  size_t row_length_ = 0;
};

}  // namespace

OrientationMap parse_ang(std::string_view text, const std::string& name, Monitor& monitor) {
  return assemble_map(AngParser(text, name).parse(), name, monitor);
}

}  // namespace kikudex

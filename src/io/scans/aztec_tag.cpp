// The XML that Oxford's AZtec puts in a private tag of each pattern that it saves as TIFF.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <pugixml.hpp>

#include "core/text.hpp"
#include "io/scans/readers.hpp"
#include "io/text_lines.hpp"
#include "io/vendors/oxford_angles.hpp"

namespace kikudex {
namespace {

/// What is missing or no number is NaN.
struct AztecTag {
  std::array<double, 3> pc{};
  std::array<double, 3> detector_euler_deg{};
  double sample_tilt_deg = 0;
  double kv = 0;
  std::string tilt_axis;
};

/// None if the text is not such a tag, or is damaged.
std::optional<AztecTag> parse_aztec_tag(const std::string& text) {
  pugi::xml_document document;
  if (!document.load_buffer(text.data(), text.size())) return std::nullopt;
  const pugi::xml_node pattern = document.child("oina-image").child("ebsp-image");
  if (!pattern) return std::nullopt;
  const auto number = [&](const char* name) {
    return parse_decimal(trim_blanks(pattern.child_value(name))).value_or(NAN);
  };
  return AztecTag{
      {number("pattern-center-x-pu"), number("pattern-center-y-pu"),
       number("detector-distance-pu")},
      {number("detector-orientation-euler1-deg"), number("detector-orientation-euler2-deg"),
       number("detector-orientation-euler3-deg")},
      number("specimen-tilt-deg"),
      number("sem-acc-voltage-kv"),
      lower_case(trim_blanks(pattern.child_value("specimen-tilt-axis")))};
}

bool set_ups_differ(const AztecTag& a, const AztecTag& b) {
  const auto differ = [](double one, double other) { return std::abs(one - other) > 0.05; };
  return differ(a.sample_tilt_deg, b.sample_tilt_deg) || differ(a.kv, b.kv) ||
         !std::ranges::equal(a.detector_euler_deg, b.detector_euler_deg, std::not_fn(differ));
}

}  // namespace

void take_aztec_geometry(ScanFile& scan, const std::function<std::string(size_t)>& tag_of,
                         const std::string& label, Monitor& monitor) {
  const std::string text = tag_of(0);
  const std::optional<AztecTag> first = parse_aztec_tag(text);
  if (!first) {
    if (text.find("<ebsp-image") == std::string::npos) return;
    return monitor.warn(fmt::format(
        "{}: AZtec's tag is damaged, so its geometry is not used; export the patterns again, or "
        "give the PC and all four angles under [detector]",
        label));
  }
  scan.kv = usable_kv(first->kv);
  if (std::isfinite(first->sample_tilt_deg)) {
    scan.sample_tilt_deg = usable_sample_tilt(std::remainder(first->sample_tilt_deg, 360));
  }
  set_oxford_detector_angles(scan, first->detector_euler_deg);
  if (first->tilt_axis == "y") {
    scan.caveats.push_back(fmt::format(
        "{}: the tilt axis is the map's y axis, but orientations are given as if it were x",
        label));
  }

  std::array<std::vector<double>, 3> pcs;
  bool warned = false;
  for (size_t i = 0; i < scan.patterns->count(); ++i) {
    monitor.throw_if_stopped();
    const std::optional<AztecTag> tag = i == 0 ? first : parse_aztec_tag(tag_of(i));
    for (size_t axis = 0; axis < pcs.size(); ++axis)
      pcs.at(axis).push_back(tag ? tag->pc.at(axis) : NAN);
    if (warned || !tag || !set_ups_differ(*first, *tag)) continue;
    warned = true;
    monitor.warn(fmt::format(
        "{}: pattern {} was recorded at different angles or a different voltage from the first "
        "pattern, whose values are used for all; index the patterns of each set-up separately",
        label, with_commas(i + 1)));
  }
  set_pattern_centres(scan, pcs, PcConvention::oxford);
}

}  // namespace kikudex

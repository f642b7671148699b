#include <fmt/format.h>
#include <algorithm>
#include <cmath>
#include <utility>

#include "core/matrix3.hpp"
#include "core/quantile.hpp"
#include "run/fit/causes.hpp"
#include "run/fit/fit_text.hpp"
#include "run/phase_loading.hpp"
#include "run/scan_orientations.hpp"
#include "stats/frame_rotation.hpp"

namespace kikudex {
namespace {

double radians_between(const Vector3& a, const Vector3& b) {
  return std::acos(std::clamp(dot(a, b), -1.0, 1.0));
}

Vector3 normal_on_screen(const Detector& detector) {
  return rotate(conjugate(detector.mounting().q), {0, 0, 1});
}

/// `normal` is that of the sample by the vendor's orientations, in our screen's frame.
Fault explain_normal(const Workspace& work, const Detector& detector, const Vector3& normal,
                     double slack) {
  const Vector3 expected = normal_on_screen(detector);
  // To a centrosymmetric pattern, a mirror is a rotation by 180 degrees about the mirror's normal.
  constexpr std::array<Vector3, 4> signs{{{1, 1, 1}, {-1, 1, -1}, {1, -1, -1}, {-1, -1, 1}}};
  for (size_t flip = 1; flip < signs.size(); ++flip) {
    const Vector3 flipped{signs[flip][0] * normal[0], signs[flip][1] * normal[1],
                          signs[flip][2] * normal[2]};
    if (radians_between(flipped, expected) > slack) continue;
    return {Fault::Kind::mirrored,
            fmt::format("judging by the orientations in the scan's file, the patterns are {}",
                        mirror_words.at(flip)),
            {flip_setting(work.config(), static_cast<Flip>(flip))}};
  }
  Fault fault{Fault::Kind::tilted,
              fmt::format("the orientations in the scan's file are tilted by {:.1f} degrees from "
                          "those that kikudex finds; compare detector.sample_tilt and "
                          "detector.tilt with the microscope's settings",
                          to_degrees(radians_between(normal, expected)))};
  const double change =
      std::round(10 * std::remainder(to_degrees(std::atan2(normal[2], normal[1]) -
                                                std::atan2(expected[2], expected[1])),
                                     360)) /
      10;
  Detector tilted = detector;
  tilted.angles.sample_tilt_deg += change;
  if (radians_between(normal, normal_on_screen(tilted)) > slack) return fault;
  fault.fixes = {setting("detector", "sample_tilt", Parameters(tilted.angles.sample_tilt_deg)),
                 setting("detector", "tilt", Parameters(detector.angles.tilt_deg - change))};
  return fault;
}

}  // namespace

VendorComparison compare_with_vendor(const Workspace& work, const Calibration& calibration) {
  const PatternModel& model = calibration.fit.model;
  const Grid& grid = work.resolved.grid;
  const std::optional<KnownOrientations> theirs = vendor_orientations(
      work.config().scan, work.file, grid, grid.whole(), infos_of(model.phases));
  if (!theirs) return {};
  std::vector<Symmetry> classes;
  classes.reserve(model.phases.size());
  for (const Phase& phase : model.phases) classes.push_back(phase.symmetry.laue());
  std::vector<Anchor> compared;
  std::vector<OrientationPair> pairs;
  std::vector<float> degrees;
  for (const Anchor& anchor : calibration.fit.anchors) {
    if (!std::cmp_equal(theirs->phase[anchor.point], anchor.phase)) continue;
    compared.push_back(anchor);
    pairs.push_back(
        {anchor.orientation, unpack(theirs->angles[anchor.point]), &classes[anchor.phase]});
    degrees.push_back(static_cast<float>(
        to_degrees(classes[anchor.phase].disorientation_radians(pairs.back().a, pairs.back().b))));
  }
  if (pairs.empty()) return {};
  VendorComparison found{
      fmt::format("its orientations differ from kikudex's by {:.2f} deg (median)",
                  quantile(degrees, 0.5)),
      {}};
  const std::optional<FrameRotation> frame = find_frame_rotation(pairs);
  if (!frame || count_grains(model, compared) < policy::least_compared_grains) return found;
  const Quaternion q = from_axis_angle(frame->rotation.axis, to_radians(frame->rotation.degrees));
  found.fact += fmt::format(", and by {:.2f} after a rotation of the sample by {}",
                            frame->median_deg, describe_rotation(q));
  // The vendor's own pattern centre may be off, which rotates all its orientations.
  const PatternCentre pc = model.detector.pc;
  const double slack = policy::tilted_frame_radians +
                       rotation_radians(model.detector.correction_for(work.file.pc.value_or(pc)).q);
  // Frames may differ by any rotation about the normal, so only a tilt of the normal counts.
  const Vector3 normal = rotate(conjugate(q * model.detector.mounting().q), {0, 0, 1});
  if (radians_between(normal, normal_on_screen(model.detector)) > slack)
    found.fault = explain_normal(work, model.detector, normal, slack);
  return found;
}

}  // namespace kikudex

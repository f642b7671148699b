#include "indexing/setup/calibration.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/matrix3.hpp"
#include "indexing/fit/blur_fit.hpp"
#include "indexing/setup/cone_search.hpp"

namespace kikudex {
namespace {

/// Patterns of one grain are not independent, so the errors count grains. The scatter among a few
/// grains cannot show their bias, so the errors also have a lower limit.
void widen_errors(GeometryFit& fit, size_t grains) {
  const double repeats = static_cast<double>(fit.anchors.size()) / static_cast<double>(grains);
  const double floor =
      std::hypot(policy::least_pc_error, policy::one_grain_pc_error / static_cast<double>(grains));
  for (double& error : fit.pc_error) error = std::hypot(error * std::sqrt(repeats), floor);
  for (Vector3& errors : fit.gradient_error) errors = scaled(errors, std::sqrt(repeats));
  fit.gradient_chi_squared /= repeats;
}

}  // namespace

size_t count_grains(const PatternModel& model, std::span<const Anchor> anchors,
                    double same_radians) {
  std::vector<Anchor> grains;
  for (const Anchor& anchor : anchors) {
    const auto is_its_grain = [&](const Anchor& grain) {
      return grain.phase == anchor.phase &&
             model.phases[grain.phase].symmetry.within(grain.orientation, anchor.orientation,
                                                       same_radians);
    };
    if (std::ranges::none_of(grains, is_its_grain)) grains.push_back(anchor);
  }
  return grains.size();
}

Surveyed approach_pc(const ScanReader& reader, Surveyed start, const Remember& remember) {
  constexpr size_t most_rounds = 3;
  const RowFormat format = coarse_format(reader.set_up);
  PatternModel blurred = start.model.with_blur(cone_blur_radians, reader.engine.pool);
  for (size_t round = 0; round < most_rounds && !start.survey.anchors.empty(); ++round) {
    const std::vector<Anchor>& anchors = start.survey.anchors;
    blurred.detector = fit_geometry({reader, format, anchors}, blurred, anchors).model.detector;
    const Vector3 shift = blurred.detector.pc - start.model.detector.pc;
    if (!(std::sqrt(dot(shift, shift)) > policy::resurveyed_pc_shift)) break;
    PatternModel moved = start.model;
    moved.detector = blurred.detector;
    Survey there(reader, moved, remember);
    if (there.strength <= start.survey.strength) break;
    start = {std::move(moved), std::move(there)};
  }
  return start;
}

bool Calibration::rules_out(const Geometry& other) const {
  const Vector3 shift = fit.model.detector.pc - other.detector.pc;
  double chi_squared = 0;
  for (size_t i = 0; i < 3; ++i) chi_squared += std::pow(shift[i] / fit.pc_error[i], 2);
  return gradient_fitted || chi_squared > policy::least_pc_chi_squared;
}

Calibration calibrate(const ScanReader& reader, const Surveyed& start, MapAxes axes) {
  const RowFormat format = fine_format(reader.set_up);
  const AnchorRows patterns(reader, format, start.survey.anchors);
  Calibration found{fit_geometry(patterns, start.model, start.survey.anchors)};
  found.grains = count_grains(start.model, found.fit.anchors);
  widen_errors(found.fit, found.grains);
  if (found.fit.anchors.size() >= policy::least_gradient_anchors) {
    const DriftDirections drift = drift_directions(start.model.detector, axes);
    GeometryFit sloped = fit_geometry(patterns, found.fit.model, found.fit.anchors, &drift);
    widen_errors(sloped, found.grains);
    found.gradient_fitted = sloped.gradient_chi_squared > policy::least_gradient_chi_squared;
    if (found.gradient_fitted) found.fit = std::move(sloped);
  }
  found.blur_deg = fit_blur_deg(patterns, found.fit);
  return found;
}

}  // namespace kikudex

#include "indexing/fit/geometry_fit.hpp"

#include <algorithm>
#include <cmath>

#include "core/matrix3.hpp"
#include "core/stopwatch.hpp"
#include "indexing/fit/derivatives.hpp"
#include "indexing/search/finding.hpp"

namespace kikudex {
namespace {

/// One pattern in a fit, at its start.
struct Subject {
  std::span<const float> pattern;
  size_t phase = 0;
  Orientation orientation;
  PatternCentre pc;
  /// The first three shared parameters move the pattern centre along x, y and z. Any others move it
  /// along these.
  std::vector<Vector3> drifts{};

  PatternCentre pc_at(std::span<const double> shared) const {
    PatternCentre moved = pc + Vector3{shared[0], shared[1], shared[2]};
    for (size_t i = 0; i < drifts.size(); ++i) moved = moved + scaled(drifts[i], shared[3 + i]);
    return moved;
  }
};

/// Without a pool, it works on the calling thread.
FitResult fit_subjects(Backend& backend, ThreadPool* pool, const PatternModel& model,
                       const RowFormat& format, std::span<const Subject> subjects, size_t steps) {
  const auto sum_pixels = [&](const FitPlace& place, std::span<RegressionSums> sums) {
    const auto sum_one = [&](size_t s) {
      const Subject& subject = subjects[s];
      const auto to_crystal =
          SymmetryOp{place.rotations[s]} * subject.orientation * model.detector.mounting();
      const std::array<RayTangent, 3> rotations = rotation_tangents(to_crystal);
      std::vector<RayTangent> tangents(rotations.begin(), rotations.end());
      const std::array<RayTangent, 3> shifts =
          pc_tangents(model.detector.shape, format.total_binning);
      tangents.insert(tangents.end(), shifts.begin(), shifts.end());
      for (const Vector3& drift : subject.drifts)
        tangents.push_back({{},
                            {drift[0] * shifts[0].shift[0], drift[1] * shifts[1].shift[1],
                             drift[2] * shifts[2].shift[2]}});
      sums[s] = regression_sums(
          pattern_derivatives(backend, *model.phases[subject.phase].seen(),
                              model.detector_for(format, subject.pc_at(place.shared)), to_crystal,
                              format.mask, tangents),
          subject.pattern);
    };
    if (pool != nullptr) return pool->for_each(sums.size(), sum_one);
    for (size_t s = 0; s < sums.size(); ++s) sum_one(s);
  };
  // A start may be far off. Real patterns are smoother than the model, which makes steps too short.
  return gauss_newton({.patterns = subjects.size(),
                       .shared_parameters = subjects.empty() ? 3 : 3 + subjects[0].drifts.size(),
                       .pixels = format.mask.count(),
                       .max_steps = steps,
                       .longest_rotation = to_radians(3),
                       .longest_shift = 0.03,
                       .shortest_shift = 5e-5,
                       .growth = 1.3,
                       .is_near = subjects.size() > 1,
                       .sum_pixels = sum_pixels});
}

}  // namespace

AnchorRows::AnchorRows(const ScanReader& scan, const RowFormat& row_format,
                       std::span<const Anchor> anchors)
    : reader(scan), format(row_format), rows({anchors.size(), format.mask.count()}) {
  std::vector<size_t> points(anchors.size());
  std::ranges::transform(anchors, points.begin(), &Anchor::point);
  in_parts(reader.engine, format, points.size(), 8, [&](RowRange part) {
    const Buffer some = reader.rows(format, std::span(points).subspan(part.first, part.count)).rows;
    std::ranges::copy(reader.engine.backend.download(some), rows.row(part.first).data());
  });
}

DriftDirections drift_directions(const Detector& detector, MapAxes axes) {
  const auto along = [&](const Vector3& on_sample) {
    const auto [right, up, forward] = rotate(conjugate(detector.mounting().q), on_sample);
    const double aspect =
        static_cast<double>(detector.shape.rows) / static_cast<double>(detector.shape.columns);
    return Vector3{right * aspect, -up, -forward};
  };
  const size_t down = axes == MapAxes::x_up || axes == MapAxes::x_down ? 0 : 1;
  return {along(identity3[down]), along(identity3[1 - down])};
}

GeometryFit fit_geometry(const AnchorRows& patterns, const PatternModel& model,
                         std::span<const Anchor> anchors, const DriftDirections* drift) {
  constexpr size_t most_steps = 20;
  const Grid& grid = patterns.reader.grid;
  const Engine& engine = patterns.reader.engine;
  // The gradient is fitted as the change from the map's centre to its edge.
  const std::array to_edge{static_cast<double>(grid.shape().rows) / 2,
                           static_cast<double>(grid.shape().columns) / 2};
  std::vector<Subject> subjects;
  for (const Anchor& anchor : anchors) {
    subjects.push_back({patterns.rows.row(subjects.size()), anchor.phase, anchor.orientation,
                        model.pc_at(grid, anchor.point)});
    for (size_t axis = 0; drift != nullptr && axis < 2; ++axis)
      subjects.back().drifts.push_back(
          scaled((*drift)[axis], steps_from_centre(grid, anchor.point)[axis] / to_edge[axis]));
  }
  engine.monitor.throw_if_stopped();
  const FitResult found =
      fit_subjects(engine.backend, &engine.pool, model, patterns.format, subjects, most_steps);
  GeometryFit fit{model, {anchors.begin(), anchors.end()}, found.score_before, found.score};
  for (size_t s = 0; s < anchors.size(); ++s)
    fit.anchors[s].orientation = SymmetryOp{found.patterns[s].rotation} * anchors[s].orientation;
  fit.model.detector.pc =
      model.detector.pc + Vector3{found.shared[0], found.shared[1], found.shared[2]};
  std::copy_n(found.shared_errors.begin(), 3, fit.pc_error.begin());
  for (size_t axis = 0; drift != nullptr && axis + 3 < found.shared.size(); ++axis) {
    const double size = found.shared[3 + axis], error = found.shared_errors[3 + axis];
    for (size_t i = 0; i < 3; ++i) {
      fit.model.variation.gradient[axis][i] += size * (*drift)[axis][i] / to_edge[axis];
      fit.gradient_error[axis][i] = error * std::abs((*drift)[axis][i]) / to_edge[axis];
    }
    fit.gradient_chi_squared += std::pow(size / error, 2);
  }
  return fit;
}

void fit_own_centres(const Engine& engine, const PatternModel& model, const RowFormat& format,
                     const Buffer& rows, std::span<PointResult* const> points) {
  const Timed timed(engine.times.refine);
  const Matrix<float> patterns = engine.backend.download_rows(rows);
  for (size_t row = 0; row < points.size(); ++row) {
    PointResult& point = *points[row];
    if (point.status() != Status::indexed) continue;
    const Subject subject{patterns.row(row), static_cast<size_t>(point.best_phase()),
                          from_euler(point.angles()), pc_of(point)};
    const FitResult found = fit_subjects(engine.backend, nullptr, model, format, {&subject, 1}, 8);
    const Refined& refined = found.patterns[0];
    point.set_angles(to_euler(model.phases[subject.phase].symmetry.reduce(
        SymmetryOp{refined.rotation} * subject.orientation)));
    set_pc(point, subject.pc_at(found.shared));
    point["score"] = refined.score;
    point["precision_deg"] = to_degrees(refined.precision_radians);
  }
}

}  // namespace kikudex

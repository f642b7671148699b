#include "indexing/search/second_search.hpp"

#include <Eigen/Core>
#include <Eigen/LU>
#include <algorithm>
#include <cmath>

#include "core/matrix3.hpp"
#include "indexing/fit/error_scale.hpp"
#include "indexing/search/patch_search.hpp"
#include "indexing/setup/survey.hpp"

namespace kikudex {
namespace {

constexpr SearchSettings second_settings{.mode = SearchMode::fast, .keep = 1};

SetUp without_averaging(SetUp set_up) {
  set_up.averaging.reset();
  return set_up;
}

}  // namespace

SecondSearch::SecondSearch(const ScanReader& reader, const PatternModel& model, const Call& call)
    : averaging_radius_(reader.set_up.averaging ? reader.set_up.averaging->radius : 0),
      reader_(reader.engine, {reader.grid, reader.patterns}, without_averaging(reader.set_up)),
      point_search_(PointSearch::prepare(reader_, second_settings, model, call.remember)),
      search_(*point_search_) {
  if (averaging_radius_ > 0)
    error_scale_ =
        measure_error_scale(reader_, model, point_search_->fine(), Survey(*point_search_).anchors);
}

size_t SecondSearch::needed_bytes(const Engine& engine, const Scan& scan, const SetUp& set_up,
                                  const PatternModel& model, size_t tiles_at_once) {
  return AutoSearch::needed_bytes({engine, scan, without_averaging(set_up)}, second_settings, model,
                                  tiles_at_once);
}

void SecondSearch::amend(const Block& tile, Results& results) const {
  const std::vector<size_t> points = reader_.grid.points_in(tile);
  SearchedRows rows = point_search_->allocate(search_.most_places());
  for (const Block& block : search_.patches_in(tile)) {
    const Patch patch(reader_.grid, block);
    const Results own = search_patch(*point_search_, patch, rows);
    std::vector<const PointResult*> found(patch.points().size());
    for (size_t i = 0; i < own.points.size(); ++i) found[patch.own()[i]] = &own.points[i];
    for (const size_t place : patch.own()) {
      const auto known = std::ranges::lower_bound(points, patch.points()[place]);
      if (known == points.end() || *known != patch.points()[place]) continue;
      PointResult& point = results.points[known - points.begin()];
      if (!has_angles(point.status())) continue;
      if (found[place]->status() == Status::unknown_phase) {
        point.set_status(Status::unknown_phase, point.best_phase());
      } else if (averaging_radius_ > 0) {
        point["precision_deg"] = std::sqrt(std::pow(point["precision_deg"], 2) +
                                           squared_bias(patch, found, place, point));
      }
    }
  }
}

double SecondSearch::squared_bias(const Patch& patch, std::span<const PointResult* const> found,
                                  size_t place, const PointResult& averaged) const {
  // At the edge of a bent grain, all averaged neighbours lie on one side, which biases the mean. A
  // plane fitted to the orientations of the single patterns has no such bias, but more noise.
  const Symmetry& symmetry = point_search_->model().phases[averaged.best_phase()].symmetry;
  const Orientation own = from_euler(averaged.angles());
  const Patch::Offset middle = patch.offset(place);
  Eigen::Matrix3d normal = Eigen::Matrix3d::Zero(), moments = normal;
  patch.around(middle, static_cast<std::ptrdiff_t>(averaging_radius_), [&](size_t other) {
    const PointResult& single = *found[other];
    const double error = error_scale_ * single["precision_deg"];
    if (single.status() != Status::indexed || single.best_phase() != averaged.best_phase() ||
        !(error > 0))
      return;
    const Quaternion q = symmetry.reduce({from_euler(single.angles()).q * conjugate(own.q)}).q;
    if (rotation_radians(q) > policy::same_peak_radians) return;
    const Vector3 rotation_deg = scaled(Vector3{q.x, q.y, q.z}, to_degrees(std::copysign(2, q.w)));
    const auto [row, column] = patch.offset(other);
    const Eigen::Vector3d terms(1, static_cast<double>(row - middle.row),
                                static_cast<double>(column - middle.column));
    normal += terms * terms.transpose() / (error * error);
    moments += terms * Eigen::RowVector3d(rotation_deg[0], rotation_deg[1], rotation_deg[2]) /
               (error * error);
  });
  if (normal(0, 0) == 0) return 0;
  // This keeps the matrix invertible for a map of one line.
  normal.diagonal().tail<2>().array() += 1e-6 * normal(0, 0);
  const Eigen::Matrix3d covariance = normal.inverse();
  // Both estimates come from the same patterns, so the variance of their difference is the
  // difference of their variances.
  const double noise = std::abs(covariance(0, 0) - std::pow(averaged["precision_deg"], 2));
  return std::max((covariance * moments).row(0).squaredNorm() - noise, 0.0);
}

}  // namespace kikudex

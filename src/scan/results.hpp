#pragma once

#include <string>
#include <vector>

#include "core/matrix.hpp"
#include "crystal/symmetry.hpp"
#include "scan/columns.hpp"

namespace kikudex {

/// A value for each of the result_columns. It starts as a point without a usable pattern.
struct PointResult {
  PointResult() { std::ranges::transform(result_columns, values.begin(), &Column::missing); }

  double& operator[](ColumnName column) { return values[column.number]; }
  double operator[](ColumnName column) const { return values[column.number]; }

  Status status() const { return static_cast<Status>((*this)["status"]); }
  /// Of the angles, also if the point is not indexed; -1 if there are none.
  int best_phase() const { return static_cast<int>((*this)["best_phase_id"]); }
  EulerRadians angles() const { return {(*this)["phi1"], (*this)["Phi"], (*this)["phi2"]}; }

  void set_status(Status status, int best_phase);
  void set_angles(const EulerRadians& angles);

  std::array<double, result_columns.size()> values{};
};

/// What was found at some points, in their order.
struct Results {
  Results(size_t count, size_t keep)
      : points(count), match_index({count, keep}, -1), match_score({count, keep}, not_computed) {}

  /// Copies one point of `other` to `place`.
  void assign(size_t place, const Results& other, size_t other_place);

  std::vector<PointResult> points;
  Matrix<std::int32_t> match_index;
  Matrix<float> match_score;
};

/// A phase as a map's file describes it.
struct PhaseInfo {
  std::string name;
  Structure structure;
};

std::vector<Symmetry> symmetries_of(std::span<const PhaseInfo> phases);

}  // namespace kikudex

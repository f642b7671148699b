#include "indexing/fit/derivatives.hpp"

#include <vector>

#include "core/dot_product.hpp"
#include "core/matrix3.hpp"

namespace kikudex {

std::array<RayTangent, 3> rotation_tangents(const Rotation<Crystal, Screen>& to_crystal) {
  const auto about = [&](const Vector3& axis) {
    return RayTangent{rotate(conjugate(to_crystal.q), axis)};
  };
  return {about(identity3[0]), about(identity3[1]), about(identity3[2])};
}

std::array<RayTangent, 3> pc_tangents(Shape full_size, size_t binning) {
  const double width = static_cast<double>(full_size.columns) / static_cast<double>(binning);
  const double height = static_cast<double>(full_size.rows) / static_cast<double>(binning);
  return {{{{}, {-width, 0, 0}}, {{}, {0, height, 0}}, {{}, {0, 0, height}}}};
}

Matrix<float> pattern_derivatives(Backend& backend, const CubeMap& map, const Detector& detector,
                                  const Rotation<Crystal, Screen>& to_crystal, const Mask& mask,
                                  std::span<const RayTangent> tangents) {
  // All derivatives follow from the two along the screen, which are central differences.
  const View view = detector.view(to_crystal);
  const float reach = 0.002F * static_cast<float>(detector.shape.rows);
  std::array<View, 5> views{view, view, view, view, view};
  for (size_t i = 0; i < 3; ++i) {
    views[1].first_pixel[i] += reach * view.right[i];
    views[2].first_pixel[i] -= reach * view.right[i];
    views[3].first_pixel[i] -= reach * view.down[i];
    views[4].first_pixel[i] += reach * view.down[i];
  }
  const Matrix<float> images = backend.download_rows(backend.project(map, views, detector.shape));
  // A ray's length does not matter, so each tangent is a displacement field on the screen that is
  // quadratic in x and y.
  const auto [left, top, distance] = detector.ray(0, 0);
  const size_t width = detector.shape.columns;
  std::vector<float> x(mask.count()), y(x), along_x(x), along_y(x), outwards(x);
  Matrix<float> rows({1 + tangents.size(), mask.count()});
  size_t n = 0;
  for (const auto [first, count] : mask.runs()) {
    for (size_t pixel = first, row = first / width, column = first % width; pixel < first + count;
         ++pixel, ++n) {
      x[n] = static_cast<float>(left) + static_cast<float>(column);
      y[n] = static_cast<float>(top) - static_cast<float>(row);
      rows(0, n) = images(0, pixel);
      along_x[n] = images(1, pixel) - images(2, pixel);
      along_y[n] = images(3, pixel) - images(4, pixel);
      outwards[n] = x[n] * along_x[n] + y[n] * along_y[n];
      column = column + 1 < width ? column + 1 : 0;
      row += column == 0 ? 1 : 0;
    }
  }
  for (size_t i = 0; i < tangents.size(); ++i) {
    const auto& [axis, shift] = tangents[i];
    const auto term = [&](double value) { return static_cast<float>(value / (2 * reach)); };
    const float to_x = term(shift[0] + axis[1] * distance),
                to_y = term(shift[1] - axis[0] * distance);
    const float twist = term(axis[2]), growth = term(-shift[2] / distance);
    const float growth_x = term(axis[1] / distance), growth_y = term(-axis[0] / distance);
    const std::span<float> row = rows.row(1 + i);
    for (size_t k = 0; k < row.size(); ++k)
      row[k] = (to_x - twist * y[k]) * along_x[k] + (to_y + twist * x[k]) * along_y[k] +
               (growth + growth_x * x[k] + growth_y * y[k]) * outwards[k];
  }
  return rows;
}

RegressionSums regression_sums(Matrix<float> rows, std::span<const float> pattern) {
  RegressionSums sums;
  const std::vector<float> ones(rows.columns(), 1);
  for (size_t i = 0; i < rows.rows(); ++i) {
    // Without their means, the rows' own sums are zero and their products lose no digits.
    const std::span<float> row = rows.row(i);
    const float mean = dot_product(row, ones) / static_cast<float>(row.size());
    for (float& value : row) value -= mean;
    sums.yf.at(i) = dot_product(row, pattern);
    for (size_t j = 0; j <= i; ++j) sums.ff[i][j] = dot_product(row, rows.row(j));
  }
  return sums;
}

}  // namespace kikudex

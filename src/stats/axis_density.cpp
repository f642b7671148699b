#include "stats/axis_density.hpp"

#include <algorithm>
#include <cmath>

namespace kikudex {
namespace {

/// Where an axis lies in the square around the projection: the row and the column, from 0 to
/// `size`.
std::array<double, 2> place_in_square(const Vector3& axis, size_t size) {
  const double half = static_cast<double>(size) / 2;
  const double factor = std::copysign(half, axis[2]) / std::sqrt(1 + std::abs(axis[2]));
  return {half + factor * axis[1], half + factor * axis[0]};
}

/// Of a coordinate, which rounding may have put just outside, or a damaged file made NaN.
size_t cell_of(double place, size_t cells) {
  return place > 0 ? std::min(static_cast<size_t>(place), cells - 1) : 0;
}

}  // namespace

Vector3 from_equal_area(std::complex<double> place) {
  const double square = std::min(std::norm(place), 2.0), factor = std::sqrt(2 - square);
  return {factor * place.real(), factor * place.imag(), 1 - square};
}

void AxisCounts::add(const Vector3& axis) {
  const auto [row, column] = place_in_square(axis, side);
  Vector3& sum = sums_(cell_of(row, side), cell_of(column, side));
  for (size_t i = 0; i < 3; ++i) sum[i] += std::copysign(1.0, axis[2]) * axis[i];
}

AxisDensity::AxisDensity(const AxisCounts& counts) {
  struct Cell {
    Vector3 direction;
    double count = 0;
  };
  std::vector<Cell> cells;
  double total = 0;
  for (const Vector3& sum : counts.sums_.values()) {
    const double count = std::sqrt(dot(sum, sum));
    if (!(count > 0)) continue;
    for (const double sign : {1, -1}) cells.push_back({scaled(sum, sign / count), count});
    total += count;
  }
  // Only cells within 4 sigma count. Sorted by x, they are all in one stretch of the list.
  constexpr double sigma = to_radians(sigma_deg), k = 1 / (sigma * sigma), reach = 4 * sigma;
  const auto x_of = [](const Cell& cell) { return cell.direction[0]; };
  std::ranges::sort(cells, {}, x_of);
  const double least_cosine = std::cos(reach);
  const auto coordinate = [](size_t node) {
    return 2 * static_cast<double>(node) / (side - 1) - 1;
  };
  for (size_t row = 0; row < side; ++row) {
    for (size_t column = 0; column < side; ++column) {
      const std::complex place(coordinate(column), coordinate(row));
      if (std::norm(place) > 1.1) continue;
      const Vector3 direction = from_equal_area(place);
      double sum = 0;
      for (auto cell = std::ranges::lower_bound(cells, direction[0] - reach, {}, x_of);
           cell != cells.end() && x_of(*cell) < direction[0] + reach; ++cell) {
        const double cosine = dot(cell->direction, direction);
        if (cosine > least_cosine) sum += cell->count * std::exp(k * (cosine - 1));
      }
      nodes_(row, column) = sum * k / total;  // The kernel's mean over the sphere is 1 / k.
    }
  }
}

double AxisDensity::at(const Vector3& direction) const {
  const auto [y, x] = place_in_square(direction, side - 1);
  const size_t row = cell_of(y, side - 1), column = cell_of(x, side - 1);
  const auto along_row = [&, right = x - static_cast<double>(column)](size_t r) {
    return std::lerp(nodes_(r, column), nodes_(r, column + 1), right);
  };
  return std::lerp(along_row(row), along_row(row + 1), y - static_cast<double>(row));
}

}  // namespace kikudex

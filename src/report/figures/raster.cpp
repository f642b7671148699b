#include "report/figures/raster.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace kikudex::report {

namespace {

constexpr double longest_side = 4096;

/// The middle one of the cells that pixel `i` covers.
size_t cell_under(size_t i, size_t pixels, size_t cells) {
  return (2 * i + 1) * cells / (2 * pixels);
}

Shape within_limits(Shape shape, double most_pixels) {
  const auto rows = static_cast<double>(shape.rows), columns = static_cast<double>(shape.columns);
  const double scale = std::min(1.0, std::sqrt(most_pixels / (std::min(rows, longest_side) *
                                                              std::min(columns, longest_side))));
  const auto side = [&](double cells) {
    return static_cast<size_t>(std::max(1.0, std::min(cells, longest_side) * scale));
  };
  return {side(rows), side(columns)};
}

Matrix<size_t> sampled(const OrientationMap& map, Shape pixels) {
  const Block& region = map.region;
  Matrix<size_t> points(pixels);
  for (size_t r = 0; r < pixels.rows; ++r) {
    const size_t row = region.first_row + cell_under(r, pixels.rows, region.shape.rows);
    for (size_t c = 0; c < pixels.columns; ++c) {
      const size_t column =
          region.first_column + cell_under(c, pixels.columns, region.shape.columns);
      points(r, c) = map.index_of(row, column).value_or(no_point);
    }
  }
  return points;
}

/// Two pixels for each point, and odd rows one pixel to the right.
Matrix<size_t> as_bricks(const Matrix<size_t>& points, size_t first_row) {
  Matrix<size_t> bricks({points.rows(), 2 * points.columns() + 1}, no_point);
  for (size_t r = 0; r < points.rows(); ++r) {
    const size_t shift = (first_row + r) % 2;
    for (size_t c = 0; c < 2 * points.columns(); ++c) bricks(r, c + shift) = points(r, c / 2);
  }
  return bricks;
}

}  // namespace

Raster figure_raster(const OrientationMap& map, double most_pixels) {
  const Shape shape = map.region.shape, pixels = within_limits(shape, most_pixels);
  const Micrometres step = map.grid.step();
  Raster raster{
      sampled(map, pixels),
      {static_cast<double>(shape.rows) * step.y, static_cast<double>(shape.columns) * step.x},
      pixels != shape};
  const Shape doubled{shape.rows, 2 * shape.columns + 1};
  if (map.is_line() && shape.columns == 1) {
    raster.points = transposed(raster.points);
    std::swap(raster.extent.x, raster.extent.y);
  } else if (!map.is_line() && map.grid.lattice() != Lattice::square &&
             within_limits(doubled, most_pixels) == doubled) {
    raster.points = as_bricks(raster.points, map.region.first_row);
    raster.extent.x += step.x / 2;
  }
  return raster;
}

Matrix<size_t> whole_raster(const OrientationMap& map) {
  if (map.grid.lattice() == Lattice::square) return sampled(map, map.region.shape);
  OrientationMap square;
  square.grid = map.grid;
  square.region = map.region;
  square.angles = map.angles;
  square.phase = map.phase;
  const std::vector<size_t> sources = resample_square(square);
  Matrix<size_t> points(square.region.shape);
  std::ranges::copy(sources, points.values().begin());
  return points;
}

}  // namespace kikudex::report

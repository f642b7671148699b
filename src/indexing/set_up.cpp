#include "indexing/set_up.hpp"

#include <algorithm>

#include "core/matrix3.hpp"
#include "indexing/policy.hpp"

namespace kikudex {
namespace {

size_t shorter_side(Shape shape) { return std::min(shape.rows, shape.columns); }

}  // namespace

std::array<double, 2> steps_from_centre(const Grid& grid, size_t point) {
  const auto [y, x] = grid.position(point);
  return {y / grid.step().y - static_cast<double>(grid.shape().rows - 1) / 2,
          x / grid.step().x - static_cast<double>(grid.shape().columns - 1) / 2};
}

PatternCentre Geometry::pc_at(const Grid& grid, size_t point) const {
  const auto [rows, columns] = steps_from_centre(grid, point);
  const PatternCentre pc =
      detector.pc + scaled(variation.gradient[0], rows) + scaled(variation.gradient[1], columns);
  if (!variation.deviations || point >= variation.deviations->size()) return pc;
  const auto [x, y, z] = (*variation.deviations)[point];
  return pc + Vector3{x, y, z};
}

RowFormat::RowFormat(const SetUp& set_up, size_t more_binning, Metric row_metric)
    : pipeline(set_up.pipeline),
      binning(more_binning),
      total_binning(pipeline.binning() * more_binning),
      mask(set_up.mask.binned(total_binning)),
      metric(row_metric) {
  if (binning > 1 && !set_up.averaging) binned_stages = pipeline.for_binned(total_binning);
  if (mask.count() < 16 && 2 * mask.count() < mask.shape().size()) {
    throw InputError(
        "detector.mask leaves too few pixels to match: after binning, fewer than 16 pixels and "
        "less than half of the pattern; make larger areas of the mask white");
  }
}

RowFormat fine_format(const SetUp& set_up) {
  return {set_up,
          std::max<size_t>(shorter_side(set_up.pipeline.output_shape()) / policy::refined_side, 1),
          Metric::ncc};
}

RowFormat coarse_format(const SetUp& set_up) {
  const RowFormat fine = fine_format(set_up);
  const size_t more =
      (shorter_side(fine.mask.shape()) + policy::searched_side / 2) / policy::searched_side;
  return {set_up, fine.binning * std::max<size_t>(more, 1), Metric::ncc};
}

}  // namespace kikudex

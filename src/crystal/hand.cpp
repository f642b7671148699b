#include "crystal/hand.hpp"

#include <algorithm>

namespace kikudex {

bool has_inversion_centre(const Structure& structure) {
  return std::ranges::count(operators_of(structure), scaled(identity3, -1), &CellOperator::matrix) >
         0;
}

std::optional<Quaternion> inverting_rotation(const Structure& structure) {
  for (const Matrix3& op : point_operators(structure)) {
    if (determinant(op) < 0) return to_quaternion(scaled(op, -1));
  }
  return std::nullopt;
}

std::optional<PolarDirection> PolarDirection::of(const Structure& structure) {
  for (const Vector3& uvw : {Vector3{0, 0, 1}, {1, 0, 0}, {0, 1, 0}, {2, 1, 0}, {1, 1, 1}}) {
    const Vector3 direction = normalized(product(cell_axes(structure), uvw));
    PolarDirection candidate;
    for (const Matrix3& op : point_operators(structure))
      candidate.equivalents_.push_back(product(op, direction));
    if (candidate.lead(direction) > 0.1) return candidate;
  }
  return std::nullopt;
}

double PolarDirection::lead(const Vector3& in_crystal) const {
  double highest = -1, lowest = 1;
  for (const Vector3& equivalent : equivalents_) {
    highest = std::max(highest, dot(equivalent, in_crystal));
    lowest = std::min(lowest, dot(equivalent, in_crystal));
  }
  return highest + lowest;
}

}  // namespace kikudex

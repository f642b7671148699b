#include "crystal/structure.hpp"

#include <algorithm>

#include "crystal/gemmi/space_groups.hpp"

namespace kikudex {

Matrix3 cell_axes(const Structure& structure) {
  const auto [a, b, c] = structure.lengths_angstrom;
  const auto cosine = [&](size_t axis) {
    return std::sin(to_radians(90 - structure.angles_deg[axis]));
  };
  const double sin_gamma = std::sin(to_radians(structure.angles_deg[2]));
  const double c_along_y = (cosine(0) - cosine(1) * cosine(2)) / sin_gamma;
  return {{{a, b * cosine(2), c * cosine(1)},
           {0, b * sin_gamma, c * c_along_y},
           {0, 0, c * std::sqrt(1 - cosine(1) * cosine(1) - c_along_y * c_along_y)}}};
}

bool is_possible_cell(const Structure& structure) {
  const auto [a, b, c] = structure.lengths_angstrom;
  return std::ranges::all_of(structure.lengths_angstrom,
                             [](double v) { return v >= 1.5 && v <= 1000; }) &&
         std::ranges::all_of(structure.angles_deg, [](double v) { return v > 0 && v < 180; }) &&
         determinant(cell_axes(structure)) > 0.02 * a * b * c;
}

std::vector<CellOperator> operators_of(const Structure& structure) {
  if (!structure.operators.empty()) return structure.operators;
  return standard_setting(structure.space_group, structure.origin_choice).operators;
}

bool fits_cell(const std::vector<CellOperator>& operators, const Structure& structure) {
  const Matrix3 axes = cell_axes(structure);
  return std::ranges::all_of(operators, [&](const CellOperator& op) {
    const Matrix3 m = product(product(axes, op.matrix), inverse(axes));
    for (size_t i = 0; i < 9; ++i) {
      if (!(std::abs(dot(m[i / 3], m[i % 3]) - identity3[i / 3][i % 3]) < 0.004)) return false;
    }
    return true;
  });
}

std::vector<Matrix3> point_operators(const Structure& structure) {
  Structure usual;
  if (structure.space_group >= 143 && structure.space_group <= 194) usual.angles_deg[2] = 120;
  const Matrix3 axes = cell_axes(structure.operators.empty() ? usual : structure);
  std::vector<Matrix3> distinct{identity3};
  for (const CellOperator& op : operators_of(structure)) {
    if (std::ranges::find(distinct, op.matrix) == distinct.end()) distinct.push_back(op.matrix);
  }
  for (size_t i = 1; i < distinct.size(); ++i) {
    distinct[i] = product(product(axes, distinct[i]), inverse(axes));
  }
  return distinct;
}

}  // namespace kikudex

#pragma once

#include <vector>

#include "core/matrix3.hpp"

namespace kikudex {

struct AtomSite {
  int atomic_number = 0;
  Vector3 position{};  ///< In fractions of the cell.
  double occupancy = 1;
  double debye_waller_angstrom2 = 0;  ///< B.
};

/// Takes a position x, in fractions of the cell, to matrix x + shift.
struct CellOperator {
  Matrix3 matrix = identity3;
  Vector3 shift{};

  Vector3 operator()(const Vector3& position) const {
    const Vector3 moved = product(matrix, position);
    return {moved[0] + shift[0], moved[1] + shift[1], moved[2] + shift[2]};
  }
};

struct Structure {
  int space_group = 1;
  int origin_choice = 1;
  Vector3 lengths_angstrom{1, 1, 1};
  Vector3 angles_deg{90, 90, 90};
  std::vector<AtomSite> sites;  ///< One of each set of equivalent atoms.
  /// The whole group, centring included, since a number cannot say Pbnm. If there are none, the
  /// setting is the standard one, with unique axis b or on hexagonal axes.
  std::vector<CellOperator> operators{};
};

/// The columns are a, b and c in the crystal frame (x along a, z along c*), in angstroms. It is not
/// finite if no cell has these angles.
Matrix3 cell_axes(const Structure& structure);

/// False for angles that enclose no volume, and for lengths that are not in angstroms.
bool is_possible_cell(const Structure& structure);

/// The structure's own operators, or those of its number.
std::vector<CellOperator> operators_of(const Structure& structure);

/// Whether the operators map the structure's cell onto itself, to within 0.2% in length.
bool fits_cell(const std::vector<CellOperator>& operators, const Structure& structure);

/// The point group in the crystal frame, each element once and the identity first. Without
/// operators of its own, it does not depend on the structure's cell.
std::vector<Matrix3> point_operators(const Structure& structure);

}  // namespace kikudex

#include "crystal/planes.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>

namespace kikudex {
namespace {

std::vector<PlaneFamily> families(const Structure& structure,
                                  std::initializer_list<Vector3> planes) {
  std::vector<PlaneFamily> found;
  found.reserve(planes.size());
  for (const Vector3& hkl : planes) found.emplace_back(structure, hkl);
  return found;
}

}  // namespace

PlaneFamily::PlaneFamily(const Structure& structure, const Vector3& hkl) {
  const auto [h, k, l] = hkl;
  indices = has_hexagonal_axes(structure) ? fmt::format("{}{}{}{}", h, k, 0 - h - k, l)
                                          : fmt::format("{}{}{}", h, k, l);
  const Vector3 normal = normalized(product(transposed(inverse(cell_axes(structure))), hkl));
  for (const Matrix3& op : point_operators(structure)) {
    const Vector3 equivalent = product(op, normal);
    const auto is_parallel = [&](const Vector3& other) {
      return std::abs(dot(other, equivalent)) > 1 - 1e-4;
    };
    if (std::ranges::none_of(normals, is_parallel)) normals.push_back(equivalent);
  }
}

bool has_hexagonal_axes(const Structure& structure) {
  return structure.space_group >= 143 && structure.space_group <= 194 &&
         std::abs(structure.angles_deg[2] - 120) < 0.1;
}

std::vector<PlaneFamily> usual_poles(const Structure& structure) {
  const LaueClass laue_class = Symmetry::of(structure).laue_class();
  if (laue_class <= LaueClass::orthorhombic)
    return families(structure, {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}});
  if (laue_class <= LaueClass::tetragonal || has_hexagonal_axes(structure))
    return families(structure, {{0, 0, 1}, {1, 0, 0}, {1, 1, 0}});
  return families(structure, {{1, 0, 0}, {1, 1, 0}, {1, 1, 1}});
}

std::vector<PlaneFamily> twin_planes(const Structure& structure) {
  if (Symmetry::of(structure).laue_class() == LaueClass::cubic)
    return families(structure, {{1, 1, 1}});
  // From beryllium's 1.57 to cadmium's 1.89.
  const double c_over_a = structure.lengths_angstrom[2] / structure.lengths_angstrom[0];
  if (structure.space_group != 194 || c_over_a < 1.5 || c_over_a > 1.95) return {};
  return families(structure, {{1, 0, 2}, {1, 0, 1}, {1, 1, 2}, {1, 1, 1}});
}

}  // namespace kikudex

#include "crystal/symmetry.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>

namespace kikudex {
namespace {

// clang-format off
/// By their last space groups.
constexpr auto point_groups = std::to_array<std::pair<int, std::string_view>>({
    {1, "1"}, {2, "-1"}, {5, "2"}, {9, "m"}, {15, "2/m"}, {24, "222"}, {46, "mm2"}, {74, "mmm"},
    {80, "4"}, {82, "-4"}, {88, "4/m"}, {98, "422"}, {110, "4mm"}, {114, "-42m"}, {120, "-4m2"},
    {122, "-42m"}, {142, "4/mmm"}, {146, "3"}, {148, "-3"}, {149, "312"}, {150, "321"},
    {151, "312"}, {152, "321"}, {153, "312"}, {155, "321"}, {156, "3m1"}, {157, "31m"},
    {158, "3m1"}, {159, "31m"}, {161, "3m1"}, {163, "-31m"}, {167, "-3m1"}, {173, "6"},
    {174, "-6"}, {176, "6/m"}, {182, "622"}, {186, "6mm"}, {188, "-6m2"}, {190, "-62m"},
    {194, "6/mmm"}, {199, "23"}, {206, "m-3"}, {214, "432"}, {220, "-43m"}, {230, "m-3m"}});
// clang-format on

constexpr std::array last_of_laue_class{2, 15, 74, 88, 142, 148, 167, 176, 194, 206, 230};

void add_if_new(std::vector<Quaternion>& rotations, const Quaternion& q) {
  const auto same = [&](const Quaternion& s) { return std::abs(dot(s, q)) > 1 - 1e-6; };
  if (std::ranges::none_of(rotations, same)) rotations.push_back(q);
}

bool same_matrix(const Matrix3& a, const Matrix3& b) {
  return dot(a[0], b[0]) + dot(a[1], b[1]) + dot(a[2], b[2]) > 3 - 1e-6;
}

/// |w| of s q, without the rest of the product.
double scalar_size(const Quaternion& s, const Quaternion& q) {
  return std::abs(dot(conjugate(s), q));
}

}  // namespace

Symmetry Symmetry::of_space_group(int number) {
  Structure structure;
  structure.space_group = number;
  return of(structure);
}

Symmetry Symmetry::of(const Structure& structure) {
  Structure standard;
  standard.space_group = structure.space_group;
  const std::vector<Matrix3> usual = point_operators(standard);
  const std::vector<Matrix3> own = point_operators(structure);
  Symmetry symmetry;
  symmetry.standard_axes_ = std::ranges::is_permutation(own, usual, same_matrix);
  symmetry.point_group_ = std::ranges::lower_bound(point_groups, structure.space_group, {},
                                                   &std::pair<int, std::string_view>::first)
                              ->second;
  symmetry.laue_class_ =
      static_cast<LaueClass>(std::ranges::lower_bound(last_of_laue_class, structure.space_group) -
                             last_of_laue_class.begin());
  for (const Matrix3& matrix : symmetry.standard_axes_ ? usual : own) {
    const bool proper = determinant(matrix) > 0;
    const Quaternion rotation = to_quaternion(scaled(matrix, proper ? 1 : -1));
    if (proper) symmetry.operators_.push_back(rotation);
    add_if_new(symmetry.laue_operators_, rotation);
  }
  return symmetry;
}

Symmetry Symmetry::laue() const {
  Symmetry wider = *this;
  wider.operators_ = laue_operators_;
  return wider;
}

bool Symmetry::in_fundamental_zone(const Orientation& orientation, double margin_radians) const {
  const double limit = std::abs(orientation.q.w) + margin_radians / 2 + 1e-9;
  return std::ranges::all_of(
      operators_, [&](const Quaternion& s) { return scalar_size(s, orientation.q) <= limit; });
}

Orientation Symmetry::reduce(const Orientation& orientation) const {
  return {smallest_equivalent(orientation.q)};
}

Quaternion Symmetry::nearest_equivalent(const Quaternion& q, const Quaternion& sum) const {
  // No other equivalent can be nearer than one within 28 degrees.
  const double near_enough = 0.97 * norm(sum) * norm(q);
  Quaternion nearest = q;
  for (const Quaternion& op : operators_) {
    if (std::abs(dot(nearest, sum)) >= near_enough) break;
    if (std::abs(dot(op * q, sum)) > std::abs(dot(nearest, sum))) nearest = op * q;
  }
  return dot(nearest, sum) < 0 ? -nearest : nearest;
}

double Symmetry::disorientation_radians(const Orientation& a, const Orientation& b) const {
  const SymmetryOp difference = b * inverse(a);
  return rotation_radians(smallest_equivalent(difference.q));
}

bool Symmetry::within(const Orientation& a, const Orientation& b, double limit_radians) const {
  const SymmetryOp difference = b * inverse(a);
  const double square = limit_radians * limit_radians;
  const double least = 1 - square / 8 + square * square / 384;  // cos(limit / 2)
  return std::ranges::any_of(
      operators_, [&](const Quaternion& s) { return scalar_size(s, difference.q) > least; });
}

Quaternion Symmetry::smallest_equivalent(const Quaternion& q) const {
  const auto size = [&](const Quaternion& s) { return scalar_size(s, q); };
  const Quaternion smallest = *std::ranges::max_element(operators_, {}, size) * q;
  return smallest.w < 0 ? -smallest : smallest;
}

}  // namespace kikudex

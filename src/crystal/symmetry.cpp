#include "crystal/symmetry.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <stdexcept>

namespace kikudex {
namespace {

/// What a rotation group has besides its axis along z.
enum class SideAxis : std::uint8_t { none, two_x, two_y, two_xy, three_xyz };

struct PointGroupRow {
  int last_space_group;
  std::string_view name;
  int z_order;
  SideAxis side;
};

// clang-format off
constexpr auto point_groups = std::to_array<PointGroupRow>({
    {1, "1", 1, SideAxis::none},            {2, "-1", 1, SideAxis::none},
    {5, "2", 1, SideAxis::two_y},           {9, "m", 1, SideAxis::none},
    {15, "2/m", 1, SideAxis::two_y},        {24, "222", 2, SideAxis::two_x},
    {46, "mm2", 2, SideAxis::none},         {74, "mmm", 2, SideAxis::two_x},
    {80, "4", 4, SideAxis::none},           {82, "-4", 2, SideAxis::none},
    {88, "4/m", 4, SideAxis::none},         {98, "422", 4, SideAxis::two_x},
    {110, "4mm", 4, SideAxis::none},        {114, "-42m", 2, SideAxis::two_x},
    {120, "-4m2", 2, SideAxis::two_xy},     {122, "-42m", 2, SideAxis::two_x},
    {142, "4/mmm", 4, SideAxis::two_x},     {146, "3", 3, SideAxis::none},
    {148, "-3", 3, SideAxis::none},         {149, "312", 3, SideAxis::two_y},
    {150, "321", 3, SideAxis::two_x},       {151, "312", 3, SideAxis::two_y},
    {152, "321", 3, SideAxis::two_x},       {153, "312", 3, SideAxis::two_y},
    {155, "321", 3, SideAxis::two_x},       {156, "3m1", 3, SideAxis::none},
    {157, "31m", 3, SideAxis::none},        {158, "3m1", 3, SideAxis::none},
    {159, "31m", 3, SideAxis::none},        {161, "3m1", 3, SideAxis::none},
    {163, "-31m", 3, SideAxis::two_y},      {167, "-3m1", 3, SideAxis::two_x},
    {173, "6", 6, SideAxis::none},          {174, "-6", 3, SideAxis::none},
    {176, "6/m", 6, SideAxis::none},        {182, "622", 6, SideAxis::two_x},
    {186, "6mm", 6, SideAxis::none},        {188, "-6m2", 3, SideAxis::two_y},
    {190, "-62m", 3, SideAxis::two_x},      {194, "6/mmm", 6, SideAxis::two_x},
    {199, "23", 2, SideAxis::three_xyz},    {206, "m-3", 2, SideAxis::three_xyz},
    {214, "432", 4, SideAxis::three_xyz},   {220, "-43m", 2, SideAxis::three_xyz},
    {230, "m-3m", 4, SideAxis::three_xyz},
});
// clang-format on

Quaternion side_generator(SideAxis side) {
  switch (side) {
    case SideAxis::two_x:
      return {0, 1, 0, 0};
    case SideAxis::two_y:
      return {0, 0, 1, 0};
    case SideAxis::two_xy:
      return normalized(Quaternion{0, 1, 1, 0});
    case SideAxis::three_xyz:
      return {0.5, 0.5, 0.5, 0.5};
    case SideAxis::none:
      break;
  }
  return {};
}

/// |w| of s q, without the rest of the product.
double scalar_size(const Quaternion& s, const Quaternion& q) {
  return std::abs(dot(conjugate(s), q));
}

}  // namespace

Symmetry Symmetry::of_space_group(int number) {
  if (number < 1 || number > 230) throw std::out_of_range("space groups run from 1 to 230");
  const PointGroupRow& row =
      *std::ranges::lower_bound(point_groups, number, {}, &PointGroupRow::last_space_group);
  const std::array generators{turn({0, 0, 1}, to_radians(360.0 / row.z_order)),
                              side_generator(row.side)};
  Symmetry symmetry;
  symmetry.point_group_ = row.name;
  std::vector<Quaternion>& group = symmetry.operators_;
  group.emplace_back();
  for (std::size_t i = 0; i < group.size(); ++i) {
    for (const Quaternion& generator : generators) {
      const Quaternion product = generator * group[i];
      const auto same = [&](const Quaternion& s) { return std::abs(dot(s, product)) > 1 - 1e-9; };
      if (std::ranges::none_of(group, same))
        group.push_back(product.w < -1e-9 ? -product : product);
    }
  }
  return symmetry;
}

bool Symmetry::in_fundamental_zone(const Orientation& orientation, double margin_radians) const {
  const double limit = std::abs(orientation.q.w) + margin_radians / 2 + 1e-9;
  return std::ranges::all_of(
      operators_, [&](const Quaternion& s) { return scalar_size(s, orientation.q) <= limit; });
}

Orientation Symmetry::reduce(const Orientation& orientation) const {
  return {smallest_equivalent(orientation.q)};
}

double Symmetry::disorientation_radians(const Orientation& a, const Orientation& b) const {
  const SymmetryOp difference = b * inverse(a);
  return turn_radians(smallest_equivalent(difference.q));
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

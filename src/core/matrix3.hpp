#pragma once

#include "core/quaternion.hpp"

namespace kikudex {

/// By rows.
using Matrix3 = std::array<Vector3, 3>;

inline constexpr Matrix3 identity3{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};

constexpr Vector3 cross(const Vector3& a, const Vector3& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

constexpr Vector3 scaled(const Vector3& v, double factor) {
  return {factor * v[0], factor * v[1], factor * v[2]};
}

constexpr Matrix3 scaled(const Matrix3& m, double factor) {
  return {scaled(m[0], factor), scaled(m[1], factor), scaled(m[2], factor)};
}

constexpr Matrix3 transposed(const Matrix3& m) {
  return {{{m[0][0], m[1][0], m[2][0]}, {m[0][1], m[1][1], m[2][1]}, {m[0][2], m[1][2], m[2][2]}}};
}

constexpr Vector3 product(const Matrix3& m, const Vector3& v) {
  return {dot(m[0], v), dot(m[1], v), dot(m[2], v)};
}

constexpr Matrix3 product(const Matrix3& a, const Matrix3& b) {
  const Matrix3 columns = transposed(b);
  return {product(columns, a[0]), product(columns, a[1]), product(columns, a[2])};
}

constexpr double determinant(const Matrix3& m) { return dot(m[0], cross(m[1], m[2])); }

constexpr Matrix3 inverse(const Matrix3& m) {
  return scaled(transposed(Matrix3{cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1])}),
                1 / determinant(m));
}

/// The q for which rotate(q, v) is product(m, v), with w >= 0.
inline Quaternion to_quaternion(const Matrix3& m) {
  // Each of these is 4 c q, where c is one component of q. The longest is the most accurate.
  const std::array<Quaternion, 4> multiples{
      {{1 + m[0][0] + m[1][1] + m[2][2], m[2][1] - m[1][2], m[0][2] - m[2][0], m[1][0] - m[0][1]},
       {m[2][1] - m[1][2], 1 + m[0][0] - m[1][1] - m[2][2], m[0][1] + m[1][0], m[0][2] + m[2][0]},
       {m[0][2] - m[2][0], m[0][1] + m[1][0], 1 - m[0][0] + m[1][1] - m[2][2], m[1][2] + m[2][1]},
       {m[1][0] - m[0][1], m[0][2] + m[2][0], m[1][2] + m[2][1], 1 - m[0][0] - m[1][1] + m[2][2]}}};
  Quaternion longest = multiples[0];
  for (const Quaternion& q : multiples) {
    if (dot(q, q) > dot(longest, longest) + 1e-6) longest = q;
  }
  return normalized(longest.w < -1e-9 ? -longest : longest);
}

}  // namespace kikudex

#pragma once

#include <array>
#include <cmath>

namespace kikudex {

constexpr double to_radians(double degrees) { return degrees * (M_PI / 180); }
constexpr double to_degrees(double radians) { return radians * (180 / M_PI); }

using Vector3 = std::array<double, 3>;

constexpr double dot(const Vector3& a, const Vector3& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

inline Vector3 normalized(const Vector3& v) {
  const double length = std::sqrt(dot(v, v));
  return {v[0] / length, v[1] / length, v[2] / length};
}

/// Scalar first, with Hamilton's product: i j = k.
struct Quaternion {
  double w = 1;
  double x = 0;
  double y = 0;
  double z = 0;
};

constexpr Quaternion operator*(const Quaternion& a, const Quaternion& b) {
  return {
      a.w * b.w - a.x * b.x - a.y * b.y - a.z * b.z, a.w * b.x + a.x * b.w + a.y * b.z - a.z * b.y,
      a.w * b.y - a.x * b.z + a.y * b.w + a.z * b.x, a.w * b.z + a.x * b.y - a.y * b.x + a.z * b.w};
}

constexpr Quaternion operator*(double factor, const Quaternion& q) {
  return {factor * q.w, factor * q.x, factor * q.y, factor * q.z};
}

constexpr Quaternion operator+(const Quaternion& a, const Quaternion& b) {
  return {a.w + b.w, a.x + b.x, a.y + b.y, a.z + b.z};
}

constexpr Quaternion operator-(const Quaternion& q) { return -1.0 * q; }
constexpr Quaternion operator-(const Quaternion& a, const Quaternion& b) { return a + -b; }
constexpr Quaternion conjugate(const Quaternion& q) { return {q.w, -q.x, -q.y, -q.z}; }

constexpr double dot(const Quaternion& a, const Quaternion& b) {
  return a.w * b.w + a.x * b.x + a.y * b.y + a.z * b.z;
}

inline double norm(const Quaternion& q) { return std::sqrt(dot(q, q)); }
inline Quaternion normalized(const Quaternion& q) { return (1 / norm(q)) * q; }

/// A right-handed rotation about an axis of any length.
inline Quaternion from_axis_angle(const Vector3& axis, double radians) {
  const Vector3 unit = normalized(axis);
  const double sine = std::sin(radians / 2);
  return {std::cos(radians / 2), sine * unit[0], sine * unit[1], sine * unit[2]};
}

/// q v q*, for a unit q.
constexpr Vector3 rotate(const Quaternion& q, const Vector3& v) {
  const Quaternion rotated = q * Quaternion{0, v[0], v[1], v[2]} * conjugate(q);
  return {rotated.x, rotated.y, rotated.z};
}

/// The rotation angle, from 0 to pi. Unlike 2 acos(w), this stays accurate near 0.
inline double rotation_radians(const Quaternion& q) {
  return 2 * std::atan2(std::sqrt(q.x * q.x + q.y * q.y + q.z * q.z), std::abs(q.w));
}

}  // namespace kikudex

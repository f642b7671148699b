#include "crystal/orientation.hpp"

#include <cmath>
#include <numbers>

namespace kikudex {
namespace {

double wrapped_angle(double radians) {
  constexpr double full = 2 * std::numbers::pi;
  const double wrapped = radians - full * std::floor(radians / full);
  return wrapped < full ? wrapped : 0;
}

}  // namespace

Orientation from_euler(const EulerRadians& angles) {
  const double half_sum = (angles.phi1 + angles.phi2) / 2;
  const double half_difference = (angles.phi1 - angles.phi2) / 2;
  const double cosine = std::cos(angles.big_phi / 2);
  const double sine = std::sin(angles.big_phi / 2);
  return {{cosine * std::cos(half_sum), -sine * std::cos(half_difference),
           -sine * std::sin(half_difference), -cosine * std::sin(half_sum)}};
}

Orientation unpack(const PackedEuler& angles) {
  return from_euler({angles.phi1, angles.big_phi, angles.phi2});
}

EulerRadians to_euler(const Orientation& orientation) {
  const Quaternion& q = orientation.q;
  const double cosine = std::sqrt(q.w * q.w + q.z * q.z);
  const double sine = std::sqrt(q.x * q.x + q.y * q.y);
  double half_sum = std::atan2(-q.z, q.w);
  double half_difference = std::atan2(-q.y, -q.x);
  if (sine < 1e-12) half_difference = half_sum;
  if (cosine < 1e-12) half_sum = half_difference;
  return {wrapped_angle(half_sum + half_difference), 2 * std::atan2(sine, cosine),
          wrapped_angle(half_sum - half_difference)};
}

PackedEuler pack(const Orientation& orientation) {
  const EulerRadians angles = to_euler(orientation);
  return {static_cast<float>(angles.phi1), static_cast<float>(angles.big_phi),
          static_cast<float>(angles.phi2)};
}

}  // namespace kikudex

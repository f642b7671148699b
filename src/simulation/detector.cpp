#include "simulation/detector.hpp"
#include "core/matrix3.hpp"

namespace kikudex {

Detector Detector::binned(size_t factor) const {
  const auto stretch = [factor](size_t extent) {
    return static_cast<double>(extent) / static_cast<double>(extent - extent % factor);
  };
  return {{shape.rows / factor, shape.columns / factor},
          {pc.x * stretch(shape.columns), pc.y * stretch(shape.rows), pc.z * stretch(shape.rows)},
          angles};
}

Rotation<Sample, Screen> Detector::mounting() const {
  const Quaternion upright{0.5, 0.5, 0.5, 0.5};  // x to y, y to z, z to x.
  return {upright *
          from_axis_angle({1, 0, 0}, to_radians(angles.tilt_deg - angles.sample_tilt_deg)) *
          from_axis_angle({0, 1, 0}, to_radians(-angles.azimuthal_deg)) *
          from_axis_angle({0, 0, 1}, to_radians(-angles.twist_deg))};
}

View Detector::view(const Rotation<Crystal, Screen>& to_crystal) const {
  const auto in_crystal = [&](const Vector3& v) {
    const auto [x, y, z] = rotate(to_crystal.q, v);
    return std::array{static_cast<float>(x), static_cast<float>(y), static_cast<float>(z)};
  };
  return {in_crystal(ray(0, 0)), in_crystal({0, -1, 0}), in_crystal({1, 0, 0})};
}

Vector3 Detector::ray(double row, double column) const {
  const auto height = static_cast<double>(shape.rows);
  const auto width = static_cast<double>(shape.columns);
  return {column + 0.5 - pc.x * width, pc.y * height - 0.5 - row, pc.z * height};
}

Rotation<Sample, Sample> Detector::correction_for(const PatternCentre& other) const {
  // The small rotation that brings the other's rays closest to ours, by least squares over 9
  // pixels.
  Matrix3 inertia{};
  Vector3 torque{};
  for (const double down : {0.15, 0.5, 0.85}) {
    for (const double across : {0.15, 0.5, 0.85}) {
      const double row = down * static_cast<double>(shape.rows) - 0.5;
      const double column = across * static_cast<double>(shape.columns) - 0.5;
      const Vector3 theirs = normalized(with_pc(other).ray(row, column));
      const Vector3 pull = cross(theirs, normalized(ray(row, column)));
      for (size_t i = 0; i < 3; ++i) {
        torque[i] += pull[i];
        for (size_t j = 0; j < 3; ++j) inertia[i][j] += identity3[i][j] - theirs[i] * theirs[j];
      }
    }
  }
  const auto [x, y, z] = scaled(product(inverse(inertia), torque), 0.5);
  return mounting() * Rotation<Screen, Screen>{normalized(Quaternion{1, x, y, z})} *
         inverse(mounting());
}

}  // namespace kikudex

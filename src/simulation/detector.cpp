#include "simulation/detector.hpp"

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
  return {upright * turn({1, 0, 0}, to_radians(angles.tilt_deg - angles.sample_tilt_deg)) *
          turn({0, 1, 0}, to_radians(-angles.azimuthal_deg)) *
          turn({0, 0, 1}, to_radians(-angles.twist_deg))};
}

View Detector::view(const Rotation<Crystal, Screen>& to_crystal) const {
  const auto in_crystal = [&](const Vector3& v) {
    const auto [x, y, z] = rotate(to_crystal.q, v);
    return std::array{static_cast<float>(x), static_cast<float>(y), static_cast<float>(z)};
  };
  const auto height = static_cast<double>(shape.rows);
  const auto width = static_cast<double>(shape.columns);
  return {in_crystal({0.5 - pc.x * width, pc.y * height - 0.5, pc.z * height}),
          in_crystal({0, -1, 0}), in_crystal({1, 0, 0})};
}

}  // namespace kikudex

#include "crystal/ipf_key.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <optional>
#include <utility>

namespace kikudex {

namespace {

constexpr Vector3 x_axis{1, 0, 0}, y_axis{0, 1, 0}, z_axis{0, 0, 1};
constexpr size_t hue_steps = 1440;

Vector3 added(const Vector3& a, const Vector3& b) {
  return {a[0] + b[0], a[1] + b[1], a[2] + b[2]};
}

double arc_between(const Vector3& a, const Vector3& b) {
  return std::acos(std::clamp(dot(a, b), -1.0, 1.0));
}

/// The unit vector at right angles to `axis` that is nearest to `wanted`, or failing that to y.
Vector3 perpendicular_to(const Vector3& axis, const Vector3& wanted) {
  const Vector3 side = cross(axis, wanted);
  return normalized(cross(dot(side, side) > 1e-6 ? side : cross(axis, y_axis), axis));
}

Vector3 on_equator(double azimuth) { return {std::cos(azimuth), std::sin(azimuth), 0}; }

/// Of the axes of this order at right angles to `normal`, the nearest to `wanted`. A zero normal
/// admits all.
std::optional<Vector3> nearest_axis(const Symmetry& symmetry, int order, const Vector3& wanted,
                                    const Vector3& normal = {}) {
  std::optional<Vector3> best;
  for (const Quaternion& q : symmetry.operators()) {
    if (std::abs(rotation_radians(q) - 2 * M_PI / order) > 0.05) continue;
    const Vector3 axis = normalized(Vector3{q.x, q.y, q.z});
    if (std::abs(dot(axis, normal)) > 0.05) continue;
    for (const Vector3& end : {axis, scaled(axis, -1)}) {
      if (!best || dot(end, wanted) > dot(*best, wanted) + 1e-6) best = end;
    }
  }
  return best;
}

/// The rows of a right-handed frame.
Matrix3 frame_of(const Vector3& z, const Vector3& near_x) {
  const Vector3 x = perpendicular_to(z, near_x);
  return {x, cross(z, x), z};
}

/// Of full saturation, and a lightness from 0.5 at whiteness 0 to 1.
Vector3 tint(double hue, double whiteness) {
  const auto channel = [&](double own_hue) {
    const double apart = std::abs(std::remainder(hue - own_hue, 1.0));
    return std::lerp(std::clamp(2 - 6 * apart, 0.0, 1.0), 1.0, whiteness);
  };
  return {channel(0), channel(1.0 / 3), channel(2.0 / 3)};
}

}  // namespace

IpfKey::IpfKey(const Symmetry& symmetry) : laue_class_(symmetry.laue_class()) {
  choose_sector(symmetry.laue());
  Vector3 corner_sum{}, centroid{};
  for (size_t i = 0; i < corners_.size(); ++i) {
    const Vector3& next = corners_[(i + 1) % corners_.size()];
    inward_normals_.push_back(normalized(cross(corners_[i], next)));
    corner_sum = added(corner_sum, corners_[i]);
    centroid = added(centroid, scaled(inward_normals_.back(), arc_between(corners_[i], next)));
  }
  polar_frame_ = frame_of(normalized(corners_.size() == 3 ? corner_sum : centroid), corners_[0]);
  spread_hues();
}

void IpfKey::choose_sector(const Symmetry& symmetry) {
  // The order of each class's main axis, and whether the sides of its sector are mirrors.
  constexpr auto classes = std::to_array<std::pair<int, bool>>({{1, false},
                                                                {2, false},
                                                                {2, true},
                                                                {4, false},
                                                                {4, true},
                                                                {3, false},
                                                                {3, true},
                                                                {6, false},
                                                                {6, true},
                                                                {2, true},
                                                                {4, true}});
  const auto [order, mirrored] = classes.at(static_cast<size_t>(laue_class_));
  wedge_ = {0, (mirrored ? M_PI : 2 * M_PI) / order, mirrored};
  if (laue_class_ == LaueClass::triclinic) {
    corners_ = {x_axis, y_axis, scaled(x_axis, -1), scaled(y_axis, -1)};
    return;
  }
  const Vector3 main = nearest_axis(symmetry, order, z_axis).value_or(z_axis);
  if (laue_class_ == LaueClass::monoclinic) {
    corners_ = {z_axis, x_axis, y_axis, scaled(x_axis, -1)};
    if (main[2] > 0.99) return;
    // The unique axis becomes y, and the side of the sector is then its mirror.
    const Vector3 unique = nearest_axis(symmetry, 2, y_axis).value_or(y_axis);
    const Vector3 z = perpendicular_to(unique, z_axis);
    from_crystal_ = frame_of(z, cross(unique, z));
    wedge_.mirrored = true;
    return;
  }
  // Slightly towards y, to choose between the two axes that 312 has at 30 degrees from x.
  const int side_order = laue_class_ == LaueClass::cubic ? 4 : 2;
  from_crystal_ =
      frame_of(main, nearest_axis(symmetry, side_order, {1, 0.01, 0}, main).value_or(x_axis));
  if (laue_class_ == LaueClass::trigonal) wedge_.start = -M_PI / 6;
  if (laue_class_ < LaueClass::cubic_low) {
    corners_ = {z_axis, on_equator(wedge_.start), on_equator(wedge_.start + wedge_.width)};
    return;
  }
  corners_ = {z_axis, normalized(Vector3{1, 0, 1}), normalized(Vector3{1, 1, 1})};
  if (laue_class_ == LaueClass::cubic_low) corners_.push_back(normalized(Vector3{0, 1, 1}));
}

// The hue changes faster where the edge is further off. A triangle gives each side a third of the
// hues, which puts green and blue on its corners.
void IpfKey::spread_hues() {
  std::vector<size_t> ends{hue_steps};
  if (corners_.size() == 3) {
    const auto step_of = [&](const Vector3& corner) {
      return static_cast<size_t>(std::lround(azimuth(corner) / (2 * M_PI) * hue_steps));
    };
    ends = {step_of(corners_[1]), step_of(corners_[2]), hue_steps};
  }
  hues_ = {0};
  for (const size_t end : ends) {
    std::vector<double> weights;
    for (size_t step = hues_.size() - 1; step < end; ++step) {
      weights.push_back(reach((static_cast<double>(step) + 0.5) * 2 * M_PI / hue_steps));
    }
    const double total =
        std::accumulate(weights.begin(), weights.end(), 0.0) * static_cast<double>(ends.size());
    for (const double weight : weights) hues_.push_back(hues_.back() + weight / total);
  }
}

Vector3 IpfKey::fold(Vector3 direction) const {
  if (laue_class_ >= LaueClass::cubic_low) {
    for (double& part : direction) part = std::abs(part);
    auto& [x, y, z] = direction;
    while (z < x || z < y) direction = {y, z, x};
    if (laue_class_ == LaueClass::cubic && x < y) std::swap(x, y);
    return direction;
  }
  if (direction[2] < 0) direction = scaled(direction, -1);
  const double from_start = std::atan2(direction[1], direction[0]) - wedge_.start;
  const double within = wedge_.mirrored
                            ? std::abs(std::remainder(from_start, 2 * wedge_.width))
                            : from_start - wedge_.width * std::floor(from_start / wedge_.width);
  const Vector3 flat =
      scaled(on_equator(wedge_.start + within), std::hypot(direction[0], direction[1]));
  return {flat[0], flat[1], direction[2]};
}

/// Around the middle, from 0 to 2 pi.
double IpfKey::azimuth(const Vector3& direction) const {
  const double angle = std::atan2(dot(direction, polar_frame_[1]), dot(direction, polar_frame_[0]));
  return angle < 0 ? angle + 2 * M_PI : angle;
}

/// The arc from the middle to the edge.
double IpfKey::reach(double azimuth) const {
  const Vector3 heading = product(transposed(polar_frame_), on_equator(azimuth));
  double cotangent = -1e9;
  for (const Vector3& normal : inward_normals_) {
    cotangent = std::max(cotangent, -dot(normal, heading) / dot(normal, polar_frame_[2]));
  }
  return std::atan2(1, cotangent);
}

Vector3 IpfKey::colour_in_sector(const Vector3& direction) const {
  const double around = azimuth(direction);
  if (!std::isfinite(around)) return {};
  const double place = around / (2 * M_PI) * hue_steps;
  const size_t step = std::min(static_cast<size_t>(place), hue_steps - 1);
  const double hue = std::lerp(hues_[step], hues_[step + 1], place - static_cast<double>(step));
  return tint(hue, std::max(0.0, 1 - arc_between(direction, polar_frame_[2]) / reach(around)));
}

Vector3 IpfKey::colour(const Orientation& orientation, const Vector3& in_sample) const {
  return colour_in_sector(fold(product(from_crystal_, rotate(orientation.q, in_sample))));
}

Vector3 IpfKey::to_crystal_frame(const Vector3& direction) const {
  return product(transposed(from_crystal_), direction);
}

}  // namespace kikudex

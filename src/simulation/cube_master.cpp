#include "simulation/cube_master.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "kernels/gauss_newton.hpp"

namespace kikudex {

std::shared_ptr<const CubeMap> sharp_cube_map(Backend& backend, const MasterPattern& master) {
  const size_t side = std::clamp<size_t>(master.side * 5 / 4, 128, 768);
  const Buffer squares = backend.upload(master.intensity, {master.side, master.side});
  return std::make_shared<CubeMap>(
      side, backend.download(
                backend.project(squares, CubeMap::corner_views(side), {side + 1, side + 1})));
}

std::vector<Quaternion> blurring_rotations(double sigma_radians) {
  // Opposite pairs keep anything from shifting, and their axes lie evenly on a spiral. Their
  // lengths are the quantiles of a Gaussian across any line of sight.
  constexpr size_t pairs = 16;
  std::vector<Quaternion> rotations;
  for (size_t pair = 0; pair < pairs; ++pair) {
    const double z = (static_cast<double>(pair) + 0.5) / pairs;
    const double azimuth = 2 * std::numbers::pi * std::numbers::phi * static_cast<double>(pair);
    const Vector3 axis{std::sqrt(1 - z * z) * std::cos(azimuth),
                       std::sqrt(1 - z * z) * std::sin(azimuth), z};
    const double share = (static_cast<double>(pair * 7 % pairs) + 0.5) / pairs;
    const double angle = sigma_radians * std::sqrt(-3 * std::log(share));
    rotations.insert(rotations.end(),
                     {from_axis_angle(axis, angle), from_axis_angle(axis, -angle)});
  }
  return rotations;
}

void project_blurred(Backend& backend, const CubeMap& map, const View& view, Shape shape,
                     std::span<const Quaternion> rotations, std::span<float> image) {
  std::ranges::fill(image, 0.0F);
  const float share = 1 / static_cast<float>(rotations.size());
  for (size_t pair = 0; pair < rotations.size(); pair += 2) {
    const std::array views{rotated(view, rotations[pair]), rotated(view, rotations[pair + 1])};
    const std::vector<float> copies = backend.download(backend.project(map, views, shape));
    for (size_t i = 0; i < image.size(); ++i)
      image[i] += (copies[i] + copies[image.size() + i]) * share;
  }
}

std::shared_ptr<const CubeMap> blurred_cube_map(Backend& backend, ThreadPool& pool,
                                                const CubeMap& sharp, double sigma_radians) {
  const size_t side = std::clamp<size_t>(static_cast<size_t>(1.4 / sigma_radians), 128, 384);
  const Shape face{side + 1, side + 1};
  const std::array<View, 6> corners = CubeMap::corner_views(side);
  const std::vector<Quaternion> rotations = blurring_rotations(sigma_radians);
  std::vector<float> sum(6 * face.size());
  pool.for_each(corners.size(), [&](size_t number) {
    project_blurred(backend, sharp, corners[number], face, rotations,
                    std::span(sum).subspan(number * face.size(), face.size()));
  });
  return std::make_shared<CubeMap>(side, sum);
}

double band_width_radians(Backend& backend, const CubeMap& map) {
  constexpr size_t side = 40, shifts = 12;
  constexpr double step = to_radians(0.25);
  const Shape face{side + 1, side + 1}, sphere{6 * face.rows, face.columns};
  std::vector<View> views;
  for (size_t shift = 0; shift <= shifts; ++shift) {
    const Quaternion pose = from_axis_angle({3, 1, 2}, step * static_cast<double>(shift)) *
                            from_axis_angle({1, 2, 5}, 1);
    for (const View& view : CubeMap::corner_views(side)) views.push_back(rotated(view, pose));
  }
  Buffer images = backend.project(map, views, face);
  images.reshape(sphere);
  Buffer rows = backend.allocate(images.count(), {1, sphere.size()});
  backend.normalize(images, Mask::whole(sphere), Metric::ncc, rows, 0);
  const std::vector<float> alike =
      backend.score_pairs(rows, rows, std::vector<size_t>(rows.count()));
  size_t shift = 1;
  while (shift < shifts && alike[shift] > 0.5) ++shift;
  const double drop = std::max(alike[shift - 1] - alike[shift], 1e-6F);
  return step *
         (static_cast<double>(shift - 1) + std::clamp((alike[shift - 1] - 0.5) / drop, 0.0, 1.0));
}

}  // namespace kikudex

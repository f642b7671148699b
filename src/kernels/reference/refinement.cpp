#include <algorithm>
#include <cmath>

#include "kernels/gauss_newton.hpp"
#include "kernels/reference/reference.hpp"

namespace kikudex::reference {
namespace {

double cube_lookup(const CubeMap& map, const Vector3& v) {
  const size_t axis =
      std::ranges::max_element(v, {}, [](double x) { return std::abs(x); }) - v.begin();
  const auto side = static_cast<double>(map.side());
  const double column = side / 2 * (1 + v[(axis + 1) % 3] / v[axis]);
  const double row = side / 2 * (1 + v[(axis + 2) % 3] / v[axis]);
  const double left = std::min(std::floor(column), side - 1);
  const double top = std::min(std::floor(row), side - 1);
  const auto face = static_cast<double>(2 * axis + (v[axis] < 0 ? 1 : 0));
  const std::uint32_t texel = map.texels()[static_cast<size_t>((face * side + top) * side + left)];
  const auto along_row = [&](std::uint32_t pair) {
    return std::lerp(pair % 256, pair / 256 % 256, column - left);
  };
  return std::lerp(along_row(texel), along_row(texel >> 16), row - top);
}

}  // namespace

Image project(const CubeMap& map, const View& view, Shape shape) {
  Image image(shape);
  for (size_t i = 0; i < shape.size(); ++i) {
    image.values()[i] = static_cast<float>(
        map.lowest() +
        map.step() * cube_lookup(map, view.ray(i / shape.columns, i % shape.columns)));
  }
  return image;
}

Refined refine(const CubeMap& map, std::span<const float> pattern, const Mask& mask,
               const View& start, size_t max_steps, bool is_near) {
  return fit_rotation({0, start, is_near}, mask.count(), max_steps, [&](const View& view) {
    RegressionSums sums;
    const float* measured = pattern.data();
    for (size_t pixel = 0; pixel < mask.shape().size(); ++pixel) {
      if (!mask.uses(pixel)) continue;
      const Vector3 ray = view.ray(pixel / mask.shape().columns, pixel % mask.shape().columns);
      std::array<double, 4> f{cube_lookup(map, ray)};
      for (size_t i = 1; i < 4; ++i) {
        constexpr double small = 1e-8;
        Vector3 axis{};
        axis[i - 1] = 1;
        f[i] = (cube_lookup(map, rotate(from_axis_angle(axis, small), ray)) - f[0]) / small;
      }
      for (size_t i = 0; i < 4; ++i) {
        sums.f[i] += f[i];
        sums.yf[i] += *measured * f[i];
        for (size_t j = 0; j <= i; ++j) sums.ff[i][j] += f[i] * f[j];
      }
      ++measured;
    }
    return sums;
  });
}

}  // namespace kikudex::reference

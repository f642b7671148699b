#include "simulation/cube_master.hpp"

#include <algorithm>

#include "core/random.hpp"
#include "kernels/gauss_newton.hpp"

namespace kikudex {

std::shared_ptr<const CubeMap> sharp_cube_map(Backend& backend, const MasterPattern& master) {
  const size_t side = std::clamp<size_t>(master.side * 5 / 4, 128, 768);
  const Buffer squares = backend.upload(master.intensity, {master.side, master.side});
  return std::make_shared<CubeMap>(
      side, backend.download(
                backend.project(squares, CubeMap::corner_views(side), {side + 1, side + 1})));
}

std::shared_ptr<const CubeMap> blurred_cube_map(Backend& backend, const CubeMap& sharp,
                                                double sigma_radians) {
  // The mean of copies turned at random, in opposite pairs so that nothing shifts.
  constexpr size_t side = 128;
  constexpr size_t pairs = 48;
  const Shape face{side + 1, side + 1};
  std::vector<float> sum(6 * face.size());
  RandomStream random(1, "blur");
  for (size_t pair = 0; pair < pairs; ++pair) {
    const Vector3 axis{random.normal(), random.normal(), random.normal()};
    for (const double sign : {1, -1}) {
      std::array<View, 6> views = CubeMap::corner_views(side);
      const Quaternion nudge = turn(axis, sign * sigma_radians * std::sqrt(dot(axis, axis)));
      for (View& view : views) view = turned(view, nudge);
      std::ranges::transform(sum, backend.download(backend.project(sharp, views, face)),
                             sum.begin(), std::plus());
    }
  }
  return std::make_shared<CubeMap>(side, sum);
}

}  // namespace kikudex

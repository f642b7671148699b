#include "kernels/cube_map.hpp"

#include <algorithm>

namespace kikudex {

std::array<View, 6> CubeMap::corner_views(size_t side) {
  std::array<View, 6> views;
  for (size_t face = 0; face < views.size(); ++face) {
    const size_t axis = face / 2;
    const float sign = face % 2 == 0 ? 1 : -1;
    views[face].first_pixel.fill(-sign);
    views[face].first_pixel[axis] = sign;
    views[face].right[(axis + 1) % 3] = views[face].down[(axis + 2) % 3] =
        sign * 2 / static_cast<float>(side);
  }
  return views;
}

CubeMap::CubeMap(size_t side, std::span<const float> corners)
    : side_(side),
      lowest_(std::ranges::min(corners)),
      step_((std::ranges::max(corners) - lowest_) / 255),
      texels_(std::make_shared<std::vector<std::uint32_t>>(6 * side * side)) {
  const float scale = step_ > 0 ? 1 / step_ : 0;
  const auto level = [&](size_t corner) {
    const float shifted = (corners[corner] - lowest_) * scale + 0.5F;
    return static_cast<std::uint32_t>(shifted);
  };
  for (size_t row = 0; row < 6 * side; ++row) {
    const size_t top = (row + row / side) * (side + 1);
    const size_t bottom = top + side + 1;
    for (size_t c = 0; c < side; ++c) {
      (*texels_)[row * side + c] = level(top + c) | level(top + c + 1) << 8 |
                                   level(bottom + c) << 16 | level(bottom + c + 1) << 24;
    }
  }
}

}  // namespace kikudex

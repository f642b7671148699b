#pragma once

// The operations of Backend on a CubeMap.

#include <span>
#include <vector>

#include "kernels/cube_map.hpp"
#include "kernels/mask.hpp"

namespace kikudex::cpu {

void project(const CubeMap& map, std::span<const View> views, Shape shape, std::span<float> images);

std::vector<Refined> refine(const CubeMap& map, std::span<const float> patterns, const Mask& mask,
                            std::span<const RefineStart> starts, size_t max_steps);

}  // namespace kikudex::cpu

#pragma once

// The image operations of Backend, each on one image in host memory.

#include <span>
#include <vector>

#include "kernels/low_pass.hpp"
#include "kernels/mask.hpp"
#include "kernels/operands.hpp"

namespace kikudex::cpu {

bool screen(std::span<const float> image, const Mask& mask);
void remove_background(std::span<float> image, std::span<const float> background, Removal removal);
/// `scratch` grows as needed, and can be passed again for the next image.
void remove_low_pass(std::span<float> image, const LowPass& filter, Removal removal,
                     std::vector<float>& scratch);
void bin(std::span<const float> image, Shape shape, size_t factor, std::span<float> binned);
bool normalize(std::span<const float> image, const Mask& mask, Metric metric, std::span<float> row);

}  // namespace kikudex::cpu

#pragma once

#include <span>

#include "core/matrix.hpp"

namespace kikudex::cpu {

/// Backend::equalize on one image. One that is constant or not finite is left as it is.
void equalize(std::span<float> image, Shape shape, size_t half_width);

}  // namespace kikudex::cpu

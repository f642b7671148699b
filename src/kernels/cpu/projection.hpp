#pragma once

#include <span>

#include "kernels/operands.hpp"

namespace kikudex::cpu {

/// `master` is two squares of `side` x `side`, north first; `images` has room for one per view.
void project(std::span<const float> master, size_t side, std::span<const View> views, Shape shape,
             std::span<float> images);

}  // namespace kikudex::cpu

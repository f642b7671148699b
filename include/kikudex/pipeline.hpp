#pragma once

#include <string_view>

#include "kikudex/tensor.hpp"

namespace kikudex {

/// Passes images through stages, as `kikudex run` does. `toml` holds [[stages]] and may hold
/// [compute]; its paths start from the working directory.
///
/// The shape is (W), (H, W), (N, H, W) or (N, C, H, W). The result is (N, H, W) if it has one
/// channel and the input has no channel axis, and otherwise (N, C, H, W).
///
/// Throws std::runtime_error if the text is wrong, a shape does not fit or a device fails.
Tensor run_pipeline(std::string_view toml, const Tensor& images);

}  // namespace kikudex

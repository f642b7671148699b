#pragma once

#include <cstddef>
#include <vector>

namespace kikudex {

/// A dense array, with the last axis running fastest.
struct Tensor {
  std::vector<std::size_t> shape;
  std::vector<float> values;
};

}  // namespace kikudex

#pragma once

// Loops that are compiled for each instruction set and chosen at run time. A result depends on the
// instruction set and the values, never on their addresses.

#include <span>
#include <string>

#include "core/matrix.hpp"

namespace kikudex::cpu {

/// "AVX2", "AVX3" (AVX-512), "NEON", ...
std::string instruction_set();

float dot(std::span<const float> a, std::span<const float> b);

/// The sum of (value - offset), and of its square.
struct Moments {
  double sum = 0;
  double sum_of_squares = 0;
};
Moments moments(std::span<const float> values, float offset);

struct Range {
  float lowest = 0;
  float highest = 0;
  bool finite = true;  ///< If not, the other two mean nothing.

  float largest_size() const { return highest > -lowest ? highest : -lowest; }
};
/// Of at least one value.
Range range(std::span<const float> values);

/// product = a b, all row-major, for matrices too small to be worth packing. `product` has
/// `shape`, and the length that is summed over follows from the sizes.
void multiply_small(std::span<const float> a, std::span<const float> b, Shape shape,
                    std::span<float> product);

}  // namespace kikudex::cpu

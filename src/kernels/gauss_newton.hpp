#pragma once

// The iteration of Backend::refine, apart from the loop over pixels.

#include <array>
#include <functional>

#include "kernels/operands.hpp"

namespace kikudex {

/// Sums over the pixels. f[0] is the projected pattern, f[1] to f[3] are its derivatives by a small
/// turn of the rays about the crystal's axes, and y is the measured pattern.
struct RegressionSums {
  std::array<double, 4> f{};
  std::array<std::array<double, 4>, 4> ff{};  ///< Only [i][j] with j <= i is used.
  std::array<double, 4> yf{};
};

View turned(const View& view, const Quaternion& turn);

/// Regresses y on [1, f]; the step is the derivatives' coefficients over the pattern's.
Refined gauss_newton(const View& start, size_t pixels, size_t max_steps,
                     const std::function<RegressionSums(const View&)>& sum_pixels);

}  // namespace kikudex

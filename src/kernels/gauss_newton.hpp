#pragma once

// The iteration of Backend::refine, apart from the loop over pixels.

#include <array>
#include <functional>

#include "kernels/operands.hpp"

namespace kikudex {

struct StepLimits {
  /// The linear model holds over a fraction of a band's width. Steps are capped but never damped,
  /// as on real patterns they fall short.
  static constexpr double longest_step = to_radians(1);
  /// A step is not worth another pass if it is below this, or lost in the noise.
  static constexpr double shortest_step = to_radians(0.004);
  static constexpr double share_of_precision = 0.3;
};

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

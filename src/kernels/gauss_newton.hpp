#pragma once

// The one fit of patterns to a master, apart from the loop over pixels. Each pattern has a rotation
// of its own, and all may share further parameters, such as those of the pattern centre.

#include <array>
#include <functional>
#include <span>
#include <vector>

#include "kernels/operands.hpp"

namespace kikudex {

struct StepLimits {
  /// The linear model holds over a fraction of a band's width. Steps are capped but never damped,
  /// because on real patterns they are too short already.
  static constexpr double longest_step = to_radians(1);
  /// A step is not worth another pass if it is shorter than this, or small compared with the noise.
  static constexpr double shortest_step = to_radians(0.004);
  static constexpr double share_of_precision = 0.3;
  /// From a start that is near, a step of up to this length is accepted without a check, if the
  /// error that it may leave is below the noise. That limit is a multiple of the precision. The
  /// multiple is larger after the first step, which shows by how much steps are too short.
  static constexpr double longest_trusted = to_radians(0.15);
  static constexpr double first_trusted_precisions = 1.5, trusted_precisions = 3;
  /// The simulation is sharper than a camera, so real steps are about half as long as they should
  /// be.
  static constexpr double most_lengthening = 3;
};

inline constexpr size_t most_shared_parameters = 6;

/// Sums over the pixels. f[0] is the projected pattern, and y is the measured one, of zero mean and
/// unit length. f[1] to f[3] are the derivatives by a small rotation of the rays about the
/// crystal's axes, and the rest are those by the shared parameters.
struct RegressionSums {
  using Terms = std::array<double, 4 + most_shared_parameters>;

  Terms f{};
  std::array<Terms, 4 + most_shared_parameters> ff{};  ///< Only [i][j] with j <= i is used.
  Terms yf{};
};

/// How far a fit has come from its start.
struct FitPlace {
  std::vector<Quaternion> rotations;  ///< Of each pattern's rays, in the crystal's frame.
  std::vector<double> shared;
};

struct FitProblem {
  size_t patterns = 1;
  size_t shared_parameters = 0;
  size_t pixels = 0;
  size_t max_steps = 0;
  double longest_rotation = StepLimits::longest_step;  ///< In one step, in radians.
  double longest_shift = 1, shortest_shift = 0;        ///< Of a shared parameter in one step.
  /// A step that succeeds makes the next one longer by this factor. One rotation alone has the
  /// secant rule instead.
  double growth = 1;
  bool is_near = false;  ///< As in a RefineStart.
  std::function<void(const FitPlace& place, std::span<RegressionSums> sums)> sum_pixels{};
};

struct FitResult {
  std::vector<Refined> patterns;  ///< Their precision allows for that of the shared parameters.
  std::vector<double> shared;
  std::vector<double> shared_errors;   ///< From the scatter among the patterns, so for any noise.
  double score_before = 0, score = 0;  ///< The mean correlation.
};

/// Each pattern's offset, gain and rotation are eliminated first, so the cost grows only in
/// proportion to the patterns.
FitResult gauss_newton(const FitProblem& problem);

View rotated(const View& view, const Quaternion& rotation);

/// The fit of one rotation alone, as Backend::refine does it.
Refined fit_rotation(const RefineStart& start, size_t pixels, size_t max_steps,
                     const std::function<RegressionSums(const View&)>& sum_pixels);

}  // namespace kikudex

#include "kernels/gauss_newton.hpp"

#include <Eigen/Core>
#include <Eigen/LU>
#include <algorithm>
#include <cmath>

namespace kikudex {
namespace {

struct Regression {
  double score = 0;
  Vector3 step{};  ///< A rotation vector; zero if there is nothing to climb.
  double precision = std::numeric_limits<double>::quiet_NaN();
};

Regression regress(const RegressionSums& sums, double pixels) {
  Eigen::Matrix4d covariance;
  for (int i = 0; i < 4; ++i) {
    for (int j = 0; j <= i; ++j) {
      covariance(i, j) = covariance(j, i) = sums.ff[i][j] - sums.f[i] * sums.f[j] / pixels;
    }
  }
  Regression found;
  if (!(covariance(0, 0) > 0)) return found;
  found.score = sums.yf[0] / std::sqrt(covariance(0, 0));
  if (pixels <= 5) return found;  // As many as the terms that are fitted.
  const Eigen::Matrix4d inverse = covariance.inverse();
  const Eigen::Vector4d target(sums.yf.data());
  const Eigen::Vector4d fit = inverse * target;
  if (!(fit[0] > 0) || !fit.allFinite()) return found;
  found.step = {fit[1] / fit[0], fit[2] / fit[0], fit[3] / fit[0]};
  const double noise_variance = std::max(1 - fit.dot(target), 0.0) / (pixels - 5);
  found.precision = std::sqrt(noise_variance * inverse.diagonal().tail<3>().sum()) / fit[0];
  return found;
}

}  // namespace

View turned(const View& view, const Quaternion& turn) {
  const auto turn_one = [&](const std::array<float, 3>& v) {
    const auto [x, y, z] = rotate(turn, {v[0], v[1], v[2]});
    return std::array{static_cast<float>(x), static_cast<float>(y), static_cast<float>(z)};
  };
  return {turn_one(view.first_pixel), turn_one(view.down), turn_one(view.right)};
}

Refined gauss_newton(const View& start, size_t pixels, size_t max_steps,
                     const std::function<RegressionSums(const View&)>& sum_pixels) {
  const auto regress_at = [&](const Quaternion& turn) {
    return regress(sum_pixels(turned(start, turn)), static_cast<double>(pixels));
  };
  Quaternion place;
  Regression here = regress_at(place);
  double limit = StepLimits::longest_step;
  for (size_t step = 0; step < max_steps; ++step) {
    const double length = std::min(std::sqrt(dot(here.step, here.step)), limit);
    if (length == 0) break;
    const Quaternion next = turn(here.step, length) * place;
    if (length <
        std::max(StepLimits::shortest_step, StepLimits::share_of_precision * here.precision)) {
      place = next;  // It changes the score by less than the noise does, so it is taken on trust.
      break;
    }
    if (const Regression there = regress_at(next); there.score >= here.score) {
      place = next;
      here = there;
    } else {
      limit = length / 2;
    }
  }
  return {place, static_cast<float>(here.score), static_cast<float>(here.precision)};
}

}  // namespace kikudex

#include "kernels/gauss_newton.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <Eigen/LU>
#include <algorithm>
#include <cmath>

namespace kikudex {
namespace {

using Eigen::Matrix3d;
using Eigen::Vector3d;
// These have fixed sizes. The places of parameters that a fit does not have stay zero.
constexpr int most_shared = most_shared_parameters;
using Shared = Eigen::Matrix<double, most_shared, 1>;
using SharedMatrix = Eigen::Matrix<double, most_shared, most_shared>;

/// A pattern's log-likelihood near a place, as a quadratic in the parameters.
struct Quadratic {
  double score = 0;
  Vector3d rotation = Vector3d::Zero();  ///< The best one if nothing else changes; zero if none.
  double predicted_gain = 0;             ///< What that rotation would add to the squared score.
  double precision = std::numeric_limits<double>::quiet_NaN();
  /// The change of the best rotation per unit of a shared parameter, with the sign reversed.
  Eigen::Matrix<double, 3, most_shared> coupling = decltype(coupling)::Zero();
  /// Of the shared parameters, with the rotation at its best.
  SharedMatrix information = SharedMatrix::Zero();
  Shared slope = Shared::Zero();
};

Quadratic expand(const RegressionSums& sums, size_t shared, double pixels) {
  const auto covariance = [&](size_t i, size_t j) {
    return sums.ff[std::max(i, j)][std::min(i, j)] - sums.f[i] * sums.f[j] / pixels;
  };
  Quadratic q;
  const double energy = covariance(0, 0);
  if (!(energy > 0)) return q;
  q.score = sums.yf[0] / std::sqrt(energy);
  if (pixels <= 5) return q;  // As many as the terms that are fitted.
  // The gain is free, so the projected pattern is taken out of its derivatives.
  Eigen::Matrix<double, 3 + most_shared, 3 + most_shared> normal = decltype(normal)::Zero();
  Eigen::Matrix<double, 3 + most_shared, 1> lean = decltype(lean)::Zero(), target = lean;
  for (int i = 0; i < 3 + static_cast<int>(shared); ++i) {
    lean[i] = covariance(i + 1, 0) / energy;
    target[i] = sums.yf[i + 1] - lean[i] * sums.yf[0];
    for (int j = 0; j <= i; ++j)
      normal(i, j) = normal(j, i) = covariance(i + 1, j + 1) - lean[i] * lean[j] * energy;
  }
  const Matrix3d inverse = normal.topLeftCorner<3, 3>().inverse();
  const Vector3d fit = inverse * target.head<3>();
  const double gain = sums.yf[0] / energy - lean.head<3>().dot(fit);
  if (!(gain > 0) || !fit.allFinite()) return q;
  const double residual = std::max(1 - q.score * q.score - fit.dot(target.head<3>()), 0.0);
  q.rotation = fit / gain;
  q.predicted_gain = fit.dot(target.head<3>());
  q.precision = std::sqrt(residual / (pixels - 5) * inverse.trace()) / gain;
  if (shared == 0) return q;
  const double weight =
      (pixels - 5) / std::max(residual, 1e-3);  // No pattern may outweigh all others.
  const auto mixed = normal.bottomLeftCorner<most_shared, 3>();
  q.coupling = inverse.lazyProduct(mixed.transpose());
  q.information =
      weight * gain * gain *
      (normal.bottomRightCorner<most_shared, most_shared>() - mixed.lazyProduct(q.coupling));
  q.slope = weight * gain * (target.tail<most_shared>() - mixed.lazyProduct(fit));
  return q;
}

struct Expansion {
  Expansion(const FitProblem& problem, const FitPlace& place) {
    std::vector<RegressionSums> sums(problem.patterns);
    problem.sum_pixels(place, sums);
    // This prior is so wide that it only holds a parameter in place if the data say nothing about
    // it.
    SharedMatrix information = SharedMatrix::Identity();
    for (const RegressionSums& own : sums) {
      const Quadratic& q = patterns.emplace_back(
          expand(own, problem.shared_parameters, static_cast<double>(problem.pixels)));
      score += q.score / static_cast<double>(sums.size());
      information += q.information;
      slope += q.slope;
    }
    if (problem.shared_parameters > 0)
      covariance = information.llt().solve(SharedMatrix::Identity());
  }

  std::vector<Quadratic> patterns;
  double score = 0;
  Shared slope = Shared::Zero();
  SharedMatrix covariance = SharedMatrix::Zero();
};

/// A step shorter than this is accepted without computing the score at its end.
double trusted_length(double precision, bool is_near, size_t step) {
  const double multiple = !is_near    ? 0
                          : step == 0 ? StepLimits::first_trusted_precisions
                                      : StepLimits::trusted_precisions;
  return std::max({StepLimits::shortest_step, StepLimits::share_of_precision * precision,
                   std::min(multiple * precision, StepLimits::longest_trusted)});
}

/// Raises the score by what a step of this length is predicted to add. Close rivals can differ by
/// as little as that.
void add_predicted_gain(Quadratic& q, double length) {
  if (q.score > 0 && q.predicted_gain > 0)
    q.score =
        std::min(std::sqrt(q.score * q.score + q.predicted_gain * length / q.rotation.norm()), 1.0);
}

/// If the model were exact, a step of `length` would shorten the next step by `length`. The ratio
/// to the real shortening is the factor by which steps are too short.
double secant_factor(const Quadratic& before, const Quadratic& after, double length) {
  const double drop = (before.rotation - after.rotation).dot(before.rotation.normalized());
  return std::max(length / std::max(drop, length / StepLimits::most_lengthening), 1.0);
}

FitResult conclude_fit(const FitPlace& place, const Expansion& end, double score_before) {
  FitResult result{{}, place.shared, {}, score_before, end.score};
  Shared variances = Shared::Zero();
  for (const Quadratic& q : end.patterns) {
    const double inherited =
        place.shared.empty()
            ? 0
            : q.coupling.lazyProduct(end.covariance).cwiseProduct(q.coupling).sum();
    result.patterns.push_back(
        {place.rotations[result.patterns.size()], static_cast<float>(q.score),
         static_cast<float>(std::sqrt(q.precision * q.precision + inherited))});
    variances += end.covariance.lazyProduct(q.slope).cwiseAbs2();
  }
  const Shared errors = variances.cwiseMax(end.covariance.diagonal()).cwiseSqrt();
  result.shared_errors.assign(errors.data(), errors.data() + place.shared.size());
  return result;
}

}  // namespace

FitResult gauss_newton(const FitProblem& problem) {
  const bool one_rotation = problem.patterns == 1 && problem.shared_parameters == 0;
  FitPlace place{std::vector<Quaternion>(problem.patterns),
                 std::vector<double>(problem.shared_parameters)};
  Expansion here(problem, place);
  const double score_before = here.score;
  double lengthening = 1, allowed = 1;  // The latter is a share of the longest steps.
  for (size_t step = 0; step < problem.max_steps; ++step) {
    Shared shift = lengthening * here.covariance.lazyProduct(here.slope);
    const double wanted = shift.cwiseAbs().maxCoeff() / problem.longest_shift;
    if (wanted > allowed) shift *= allowed / wanted;
    double taken = std::min(wanted, allowed);
    bool negligible = taken * problem.longest_shift <= problem.shortest_shift;
    FitPlace next = place;
    for (size_t i = 0; i < next.shared.size(); ++i) next.shared[i] += shift(static_cast<int>(i));
    for (size_t i = 0; i < problem.patterns; ++i) {
      const Quadratic& q = here.patterns[i];
      const double length =
          std::min(lengthening * q.rotation.norm(), allowed * problem.longest_rotation);
      taken = std::max(taken, length / problem.longest_rotation);
      negligible = negligible && length < trusted_length(q.precision, problem.is_near, step);
      const Vector3d total = length * q.rotation.normalized() - q.coupling.lazyProduct(shift);
      if (total.norm() > 0)
        next.rotations[i] =
            from_axis_angle({total.x(), total.y(), total.z()}, total.norm()) * next.rotations[i];
    }
    if (negligible) {
      if (one_rotation) add_predicted_gain(here.patterns[0], taken * problem.longest_rotation);
      place = std::move(next);
      break;
    }
    if (Expansion there(problem, next); there.score >= here.score) {
      lengthening =
          one_rotation
              ? secant_factor(here.patterns[0], there.patterns[0], taken * problem.longest_rotation)
              : std::min(lengthening * problem.growth, StepLimits::most_lengthening);
      place = std::move(next);
      here = std::move(there);
      allowed = std::min(allowed * problem.growth, 1.0);
    } else {
      lengthening = 1;
      allowed = taken / 2;
    }
  }
  return conclude_fit(place, here, score_before);
}

View rotated(const View& view, const Quaternion& rotation) {
  const auto rotate_one = [&](const std::array<float, 3>& v) {
    const auto [x, y, z] = rotate(rotation, {v[0], v[1], v[2]});
    return std::array{static_cast<float>(x), static_cast<float>(y), static_cast<float>(z)};
  };
  return {rotate_one(view.first_pixel), rotate_one(view.down), rotate_one(view.right)};
}

Refined fit_rotation(const RefineStart& start, size_t pixels, size_t max_steps,
                     const std::function<RegressionSums(const View&)>& sum_pixels) {
  const auto sum_at = [&](const FitPlace& place, std::span<RegressionSums> sums) {
    sums[0] = sum_pixels(rotated(start.view, place.rotations[0]));
  };
  return gauss_newton({.pixels = pixels,
                       .max_steps = max_steps,
                       .is_near = start.is_near,
                       .sum_pixels = sum_at})
      .patterns[0];
}

}  // namespace kikudex

// reference::fit_vmf, made quick for tight clusters: an operator and its negative share one dot
// product, and operators that cannot explain a sample cost no exponential.

#include "kernels/cpu/vmf.hpp"

#include <algorithm>
#include <cmath>

#include "core/bessel.hpp"

namespace kikudex::cpu {
namespace {

/// exp(-40) is lost when added to 1.
constexpr double negligible_exponent = -40;

class Estimator {
 public:
  explicit Estimator(const VmfProblem& problem)
      : problem_(problem), equivalents_(problem.operators.size()), cosines_(equivalents_.size()) {}

  VmfFit fit(size_t set) {
    samples_.clear();
    weights_.clear();
    double total = 0;
    for (size_t i = 0; i < problem_.samples.columns(); ++i) {
      if (!(problem_.weights(set, i) > 0)) continue;
      samples_.push_back(problem_.samples(set, i));
      total += weights_.emplace_back(problem_.weights(set, i));
    }
    for (double& weight : weights_) weight /= total;

    VmfFit best;
    const size_t starts = std::min(problem_.starts, samples_.size());
    for (size_t start = 0; start < starts; ++start) {
      const VmfFit found = climb(samples_[start * samples_.size() / starts]);
      if (found.log_likelihood > best.log_likelihood + VmfProblem::tolerance) best = found;
    }
    return best;
  }

 private:
  VmfFit climb(const Quaternion& start) {
    VmfFit found{start, VmfProblem::first_kappa};
    for (size_t iteration = 0;; ++iteration) {
      const double before = found.log_likelihood;
      const Quaternion resultant = expectation(found);
      if (iteration == problem_.max_iterations ||
          found.log_likelihood - before < VmfProblem::tolerance) {
        return found;
      }
      const double length = norm(resultant);
      if (length > 0) found.mean = (1 / length) * resultant;
      found.kappa = concentration(length);
    }
  }

  /// Sets the log-likelihood, and returns the resultant for the next M step.
  Quaternion expectation(VmfFit& found) {
    const std::vector<Quaternion>& operators = problem_.operators;
    for (size_t j = 0; j < operators.size(); ++j) equivalents_[j] = operators[j] * found.mean;
    found.log_likelihood =
        log_peak_density(found.kappa) - std::log(2 * static_cast<double>(operators.size()));
    Quaternion resultant{0, 0, 0, 0};
    for (size_t i = 0; i < samples_.size(); ++i) {
      double nearest = 0;
      for (size_t j = 0; j < operators.size(); ++j) {
        cosines_[j] = dot(equivalents_[j], samples_[i]);
        nearest = std::max(nearest, std::abs(cosines_[j]));
      }
      double sum = 0;
      Quaternion blend{0, 0, 0, 0};
      for (size_t j = 0; j < operators.size(); ++j) {
        if (found.kappa * (std::abs(cosines_[j]) - nearest) < negligible_exponent) continue;
        const double plus = std::exp(found.kappa * (cosines_[j] - nearest));
        const double minus = std::exp(found.kappa * (-cosines_[j] - nearest));
        sum += plus + minus;
        blend = blend + (plus - minus) * operators[j];
      }
      found.log_likelihood += weights_[i] * (found.kappa * (nearest - 1) + std::log(sum));
      resultant = resultant + (weights_[i] / sum) * (conjugate(blend) * samples_[i]);
    }
    return resultant;
  }

  const VmfProblem& problem_;
  std::vector<Quaternion> samples_;
  std::vector<double> weights_;
  std::vector<Quaternion> equivalents_;
  std::vector<double> cosines_;
};

}  // namespace

std::vector<VmfFit> fit_vmf(const VmfProblem& problem) {
  Estimator estimator(problem);
  std::vector<VmfFit> fits(problem.samples.rows());
  for (size_t set = 0; set < fits.size(); ++set) fits[set] = estimator.fit(set);
  return fits;
}

}  // namespace kikudex::cpu

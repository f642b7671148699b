// The model: p(x) = 1/M sum over j of f(x; s_j mean, kappa), where f is the von Mises-Fisher
// density and s_j runs over the M operators with both signs.

#include <algorithm>
#include <cmath>

#include "core/bessel.hpp"
#include "kernels/reference/reference.hpp"

namespace kikudex::reference {
namespace {

struct WeightedSample {
  Quaternion value;
  double weight = 0;
};

/// Sets the fit's log-likelihood, and returns the weighted mean of the samples after each has been
/// moved back by the operators that explain it.
Quaternion expect(const std::vector<WeightedSample>& samples, const std::vector<Quaternion>& group,
                  VmfFit& fit) {
  Quaternion resultant{0, 0, 0, 0};
  fit.log_likelihood = 0;
  for (const auto& [x, weight] : samples) {
    std::vector<double> log_density(group.size());
    for (size_t j = 0; j < group.size(); ++j) {
      const double distance = norm(group[j] * fit.mean - x);
      log_density[j] = log_peak_density(fit.kappa) - fit.kappa * distance * distance / 2;
    }
    const double peak = std::ranges::max(log_density);
    double sum = 0;
    for (const double value : log_density) sum += std::exp(value - peak);
    fit.log_likelihood += weight * (peak + std::log(sum / static_cast<double>(group.size())));
    for (size_t j = 0; j < group.size(); ++j) {
      const double responsibility = std::exp(log_density[j] - peak) / sum;
      resultant = resultant + weight * responsibility * (conjugate(group[j]) * x);
    }
  }
  return resultant;
}

}  // namespace

std::vector<VmfFit> fit_vmf(const VmfProblem& problem) {
  std::vector<Quaternion> group = problem.operators;
  for (const Quaternion& s : problem.operators) group.push_back(-s);

  std::vector<VmfFit> fits(problem.samples.rows());
  for (size_t set = 0; set < fits.size(); ++set) {
    double total = 0;
    for (const float weight : problem.weights.row(set)) total += weight;
    std::vector<WeightedSample> samples;
    for (size_t i = 0; i < problem.samples.columns(); ++i) {
      const float weight = problem.weights(set, i);
      if (weight > 0) samples.push_back({problem.samples(set, i), weight / total});
    }

    const size_t starts = std::min(problem.starts, samples.size());
    for (size_t start = 0; start < starts; ++start) {
      VmfFit fit{samples[start * samples.size() / starts].value, VmfProblem::first_kappa};
      Quaternion resultant = expect(samples, group, fit);
      for (size_t iteration = 0; iteration < problem.max_iterations; ++iteration) {
        const double before = fit.log_likelihood;
        if (norm(resultant) > 0) fit.mean = normalized(resultant);
        fit.kappa = concentration(norm(resultant));
        resultant = expect(samples, group, fit);
        if (fit.log_likelihood - before < VmfProblem::tolerance) break;
      }
      if (fit.log_likelihood > fits[set].log_likelihood + VmfProblem::tolerance) fits[set] = fit;
    }
  }
  return fits;
}

}  // namespace kikudex::reference

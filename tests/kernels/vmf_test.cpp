#include <numbers>

#include "core/bessel.hpp"
#include "crystal/symmetry.hpp"
#include "kernels/reference/reference.hpp"
#include "support/backends.hpp"
#include "support/helpers.hpp"

namespace kikudex {
namespace {

class VmfEstimator : public BackendTest {
 protected:
  /// Sets around random means, with each sample moved to a random equivalent of either sign.
  /// A tight vMF distribution is a Gaussian of variance 1 / kappa along each axis.
  VmfProblem scattered(Shape shape, double kappa) {
    const std::vector<Quaternion>& operators = symmetry.operators();
    VmfProblem problem{Matrix<Quaternion>(shape), Matrix<float>(shape, 1), operators};
    means.clear();
    for (size_t set = 0; set < shape.rows; ++set) {
      means.push_back(random.rotation());
      for (Quaternion& sample : problem.samples.row(set)) {
        const Quaternion noise{random.normal(), random.normal(), random.normal(), random.normal()};
        sample = any_equivalent(normalized(means.back() + (1 / std::sqrt(kappa)) * noise));
      }
    }
    return problem;
  }

  Quaternion any_equivalent(const Quaternion& q) {
    const Quaternion moved = symmetry.operators()[random.next() % symmetry.operators().size()] * q;
    return random.next() % 2 == 0 ? moved : -moved;
  }

  VmfFit fit_one(const std::vector<Quaternion>& samples, size_t starts = 3) const {
    const Shape shape{1, samples.size()};
    VmfProblem problem{Matrix<Quaternion>(shape), Matrix<float>(shape, 1), symmetry.operators(),
                       starts};
    std::ranges::copy(samples, problem.samples.values().begin());
    return backend().fit_vmf(problem).at(0);
  }

  double apart_deg(const Quaternion& a, const Quaternion& b) const {
    return to_degrees(symmetry.disorientation_radians({a}, {b}));
  }

  void expect_alike(const std::vector<VmfFit>& found, const std::vector<VmfFit>& expected,
                    double degrees, double share) const {
    ASSERT_EQ(found.size(), expected.size());
    for (size_t set = 0; set < found.size(); ++set) {
      EXPECT_LT(apart_deg(found[set].mean, expected[set].mean), degrees) << set;
      EXPECT_NEAR(found[set].kappa / expected[set].kappa, 1, share) << set;
      EXPECT_NEAR(found[set].log_likelihood, expected[set].log_likelihood, 2 * share) << set;
    }
  }

  Symmetry symmetry = Symmetry::of_space_group(225);
  RandomStream random{1, "vmf test"};
  std::vector<Quaternion> means;
};
ON_EVERY_BACKEND(VmfEstimator);

// Covers a wrong stride between sets, and work-items beyond the last set. Runs under Oclgrind.
TEST_P(VmfEstimator, SmallWeightedSetsAgreeWithTheReference) {
  symmetry = Symmetry::of_space_group(152);
  VmfProblem problem = scattered({67, 5}, 3000);
  for (float& weight : problem.weights.values()) weight = 0.1F + random.uniform();
  for (size_t set = 0; set < 67; ++set) problem.weights(set, set % 5) = 0;
  // A float quaternion is good to 1e-5 degrees, which is 1e-5 of this spread.
  expect_alike(backend().fit_vmf(problem), reference::fit_vmf(problem), 1e-4, 1e-4);
}

TEST_P(VmfEstimator, AgreesWithTheReferenceFromBroadToTight) {
  symmetry = Symmetry::of_space_group(1);
  for (const double kappa : {12.0, 25.0, 33.0, 45.0, 200.0, 3e5}) {
    SCOPED_TRACE(kappa);
    const VmfProblem problem = scattered({8, 60}, kappa);
    // EM stops within its tolerance of the top, not on it.
    expect_alike(backend().fit_vmf(problem), reference::fit_vmf(problem), 0.02, 1e-3);
  }
}

TEST_P(VmfEstimator, AVeryLongSetLosesNoDigits) {
  symmetry = Symmetry::of_space_group(1);
  const VmfProblem problem = scattered({1, 100'000}, 3000);
  expect_alike(backend().fit_vmf(problem), reference::fit_vmf(problem), 1e-4, 1e-6);
}

// Fails if the E and M steps put symmetry on different sides, or if the negatives are missing.
TEST_P(VmfEstimator, FindsTheMeanAndSpreadOfScatteredEquivalentsInEverySystem) {
  for (const int space_group : {1, 14, 62, 115, 139, 149, 152, 194, 216, 225}) {
    symmetry = Symmetry::of_space_group(space_group);
    const std::vector<VmfFit> fits = backend().fit_vmf(scattered({10, 300}, 2000));
    for (size_t set = 0; set < fits.size(); ++set) {
      // The mean's RMS error is 2 sqrt(3 / (kappa n)) = 0.26 degrees; kappa's is 5%.
      EXPECT_LT(apart_deg(fits[set].mean, means[set]), 0.7) << space_group;
      EXPECT_NEAR(fits[set].kappa, 2000, 400) << space_group;
    }
  }
}

TEST_P(VmfEstimator, IsUnchangedWhenSamplesAreReplacedByEquivalents) {
  VmfProblem problem = scattered({20, 15}, 500);
  const std::vector<VmfFit> before = backend().fit_vmf(problem);
  for (Quaternion& sample : problem.samples.values()) sample = any_equivalent(sample);
  expect_alike(backend().fit_vmf(problem), before, 1e-4, 1e-4);
}

TEST_P(VmfEstimator, AWeightOfTwoCountsAsTwoSamples) {
  VmfProblem repeated = scattered({1, 4}, 500);
  repeated.samples(0, 3) = repeated.samples(0, 0);
  VmfProblem weighted = repeated;
  weighted.weights(0, 0) = 2;
  weighted.weights(0, 3) = 0;
  expect_alike(backend().fit_vmf(weighted), backend().fit_vmf(repeated), 1e-4, 1e-4);
}

TEST_P(VmfEstimator, FurtherStartsEscapeAFirstSampleThatMisleads) {
  symmetry = Symmetry::of_space_group(1);
  // The first sample is 180 degrees from all the others, so from there both of their signs look
  // alike and cancel.
  std::vector<Quaternion> samples{{0, 0, 0, 1}};
  for (int i = 0; i < 40; ++i) samples.push_back(from_axis_angle({1, 0, 0}, 0.001 * (i - 19.5)));
  EXPECT_GT(apart_deg(fit_one(samples, 1).mean, {}), 90);
  EXPECT_LT(apart_deg(fit_one(samples, 3).mean, {}), 4);
}

TEST_P(VmfEstimator, ANegativeLogLikelihoodStillGivesAnAnswer) {
  symmetry = Symmetry::of_space_group(1);
  const VmfFit fit = backend().fit_vmf(scattered({1, 200}, 10)).at(0);
  EXPECT_LT(fit.log_likelihood, 0);
  EXPECT_GT(fit.kappa, 5);
  EXPECT_LT(apart_deg(fit.mean, means[0]), 12);
}

TEST_P(VmfEstimator, AFarOutlierDoesNotUnderflow) {
  VmfProblem problem = scattered({1, 20}, 2e5);
  problem.samples(0, 19) = from_axis_angle({1, 2, 0}, to_radians(40)) * means[0];
  problem.weights(0, 19) = 1e-4F;
  const VmfFit fit = backend().fit_vmf(problem).at(0);
  EXPECT_GT(fit.kappa, 1e5);  // So the outlier's density is about exp(-10000).
  EXPECT_TRUE(std::isfinite(fit.log_likelihood));
  EXPECT_LT(apart_deg(fit.mean, means[0]), 0.3);
}

TEST_P(VmfEstimator, IdenticalSamplesGiveTheCapAndTheMixturesPeakDensity) {
  const Quaternion only = random.rotation();
  for (const size_t count : {1, 6}) {
    const VmfFit fit = fit_one(std::vector(count, only));
    EXPECT_EQ(fit.kappa, max_concentration);
    EXPECT_LT(apart_deg(fit.mean, only), 1e-4);
    // A three-dimensional Gaussian's peak, shared among 48 equivalents.
    EXPECT_NEAR(fit.log_likelihood, std::log(std::pow(1e6 / (2 * std::numbers::pi), 1.5) / 48),
                1e-4);
  }
}

TEST_P(VmfEstimator, SamplesWithoutADirectionGiveAUnitMeanAndLittleConcentration) {
  symmetry = Symmetry::of_space_group(1);
  const VmfFit fit = fit_one({{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}});
  EXPECT_NEAR(norm(fit.mean), 1, 1e-6);
  EXPECT_THAT(fit.kappa, testing::AllOf(testing::Ge(0), testing::Lt(1)));
}

TEST_P(VmfEstimator, ASetWithoutWeightGivesTheDefaults) {
  VmfProblem problem = scattered({2, 1}, 100);
  problem.weights(0, 0) = 0;
  const std::vector<VmfFit> fits = backend().fit_vmf(problem);
  EXPECT_EQ(fits[0].kappa, 0);
  EXPECT_EQ(fits[0].mean.w, 1);
  EXPECT_EQ(fits[1].kappa, max_concentration);
}

TEST_P(VmfEstimator, TheLikelihoodNeverFallsAndIterationEndsWhenItSettles) {
  symmetry = Symmetry::of_space_group(62);
  VmfProblem problem = scattered({1, 50}, 9);
  problem.starts = 1;
  std::vector<double> trace;
  for (const size_t limit : {0, 1, 2, 3, 5, 8, 13, 1000, 1'000'000'000}) {
    problem.max_iterations = limit;
    trace.push_back(backend().fit_vmf(problem).at(0).log_likelihood);
  }
  for (size_t i = 1; i < trace.size(); ++i) EXPECT_GT(trace[i], trace[i - 1] - 1e-6) << i;
  EXPECT_GT(trace[7], trace[1] + 1e-3);
  EXPECT_EQ(trace[8], trace[7]);
}

}  // namespace
}  // namespace kikudex

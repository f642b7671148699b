#include "core/bessel.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <numbers>

#include "core/root_finder.hpp"

namespace kikudex {
namespace {

TEST(Bessel, AgreesWithTheStandardLibraryOnBothSidesOfEverySwitch) {
  for (const double x : {1e-4, 1e-3, 0.5, 3.74, 3.76, 5.0, 12.0, 29.9, 30.1, 88.0, 90.0, 600.0}) {
    for (int order = 0; order <= 2; ++order) {
      const double expected = std::cyl_bessel_i(order, x) * std::exp(-x);
      EXPECT_NEAR(scaled_bessel_i(order, x) / expected, 1, 1e-12) << order << " at " << x;
    }
  }
}

TEST(Bessel, FirstOrderIsOddAndTheOthersEven) {
  for (const double x : {0.1, 5.0, 50.0}) {
    EXPECT_EQ(scaled_bessel_i(0, -x), scaled_bessel_i(0, x));
    EXPECT_EQ(scaled_bessel_i(1, -x), -scaled_bessel_i(1, x));
    EXPECT_EQ(scaled_bessel_i(2, -x), scaled_bessel_i(2, x));
    EXPECT_GT(scaled_bessel_i(2, -x), 0);
  }
}

// The expected values here and below come from the power series summed to 60 digits.
TEST(MeanResultantLength, MatchesHighPrecisionValues) {
  EXPECT_NEAR(mean_resultant_length(1), 0.240193723870, 1e-12);
  EXPECT_NEAR(mean_resultant_length(10), 0.854185308324, 1e-12);
  EXPECT_NEAR(mean_resultant_length(30), 0.950431200721, 1e-12);
  EXPECT_NEAR(mean_resultant_length(1000), 0.998500375375, 1e-12);
}

TEST(MeanResultantLength, RisesWithoutAStepFromZeroToOne) {
  double before = mean_resultant_length(0);
  EXPECT_EQ(before, 0);
  for (int step = 1; step < 8000; ++step) {
    const double now = mean_resultant_length(0.005 * step);
    ASSERT_GT(now, before) << step;
    ASSERT_LT(now - before, 0.005 / 4 + 1e-12) << step;
    before = now;
  }
  EXPECT_NEAR(mean_resultant_length(1e9), 1 - 1.5e-9, 1e-15);
}

TEST(VmfDensity, MatchesHighPrecisionValues) {
  EXPECT_NEAR(log_peak_density(1) - 1, -3.105106145328, 1e-11);
  EXPECT_NEAR(log_peak_density(10) - 10, -9.263372873929, 1e-11);
  EXPECT_NEAR(log_peak_density(30) - 30, -27.642304840439, 1e-11);
  EXPECT_NEAR(log_peak_density(1000) - 1000, -992.394807493477, 1e-11);
}

TEST(VmfDensity, IsUniformAtZeroAndGaussianAtHugeConcentrations) {
  using std::numbers::pi;
  EXPECT_DOUBLE_EQ(log_peak_density(0), -std::log(2 * pi * pi));
  EXPECT_NEAR(log_peak_density(1e12), 1.5 * std::log(1e12 / (2 * pi)), 1e-9);
}

TEST(Concentration, MatchesHighPrecisionValues) {
  EXPECT_NEAR(concentration(0.5), 2.44691831, 1e-8);
  EXPECT_NEAR(concentration(0.95), 29.7389274, 1e-7);
  EXPECT_NEAR(concentration(0.99), 149.747892, 1e-6);
  EXPECT_NEAR(concentration(0.999), 1499.74979, 1e-5);
}

TEST(Concentration, InvertsTheResultantEverywhereWithoutQuantising) {
  for (int step = -1200; step < 1190; ++step) {
    const double kappa = std::pow(10, step / 200.0);
    ASSERT_NEAR(concentration(mean_resultant_length(kappa)) / kappa, 1, 1e-8) << kappa;
  }
  EXPECT_NEAR(concentration(mean_resultant_length(29.62)), 29.62, 1e-7);
}

TEST(Concentration, StaysInRangeForImpossibleResultants) {
  EXPECT_EQ(concentration(0), 0);
  EXPECT_EQ(concentration(-0.1), 0);
  EXPECT_EQ(concentration(1), max_concentration);
  EXPECT_EQ(concentration(1 + 1e-7), max_concentration);
}

TEST(RootFinder, StopsEarlyWhereFalsePositionWouldCrawl) {
  int calls = 0;
  const auto lopsided = [&](double x) {
    ++calls;
    return std::pow(x, 10) - 2;
  };
  EXPECT_NEAR(find_root(lopsided, 0, 2, 1e-12), std::pow(2, 0.1), 1e-11);
  EXPECT_LT(calls, 40);
}

TEST(RootFinder, StopsAtAnExactRoot) {
  int calls = 0;
  const auto line = [&](double x) {
    ++calls;
    return 1 - x;
  };
  EXPECT_EQ(find_root(line, 0, 4, 0), 1);
  EXPECT_EQ(calls, 3);
  EXPECT_EQ(find_root(line, 1, 4, 0), 1);
}

TEST(RootFinder, RefusesEndsThatBracketNothing) {
  EXPECT_THROW(find_root([](double x) { return x * x + 1; }, -1, 1, 1e-9), std::invalid_argument);
}

TEST(RootFinder, GivesTheMiddleWhenAllowedNoSteps) {
  EXPECT_EQ(find_root([](double x) { return x - 1; }, 0, 4, 1e-9, 0), 2);
}

}  // namespace
}  // namespace kikudex

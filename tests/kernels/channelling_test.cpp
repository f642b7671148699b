#include <gtest/gtest.h>

#include "kernels/channelling.hpp"

namespace kikudex {
namespace {

// Two beams that are coupled by u and detuned by d exchange the share (u / w)^2 sin^2(w z), with
// w^2 = u^2 + d^2 / 4; equal absorption a scales it by exp(-2 a z). The other beams stay dark.
TEST(ChannellingYield, FollowsTheTwoBeamFormulaAmongIdleBeams) {
  constexpr float coupling = 0.031F, detuning = 0.05F, absorption = 0.002F;
  constexpr size_t beams = 11, lit = 9, steps = 40;
  ComplexMatrix rates, sources;
  rates.reset({beams, beams});
  sources.reset({beams, beams});
  for (size_t beam = 0; beam < beams; ++beam) {
    rates.set(beam, beam, {beam == lit ? detuning : -0.03F * static_cast<float>(beam), absorption});
  }
  rates.set(0, lit, std::polar(coupling, 0.7F));
  rates.set(lit, 0, std::polar(coupling, -0.7F));
  sources.set(lit, lit, 1);
  DepthProfile even{5, {}};
  for (size_t step = 0; step <= steps; ++step)
    even.share_within.push_back(static_cast<double>(step) / steps);

  const double rate = std::hypot(coupling, detuning / 2);
  double expected = 0;
  for (int i = 0; i < 10000; ++i) {
    const double depth = (i + 0.5) / 10000 * even.deepest();
    expected += std::pow(coupling / rate * std::sin(rate * depth), 2) *
                std::exp(-2 * absorption * depth) / 10000;
  }
  // The profile is sampled a few times in each period.
  EXPECT_NEAR(channelling_yield(rates, sources, even), expected, 0.02 * expected);
}

}  // namespace

}  // namespace kikudex

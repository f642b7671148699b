#include <gtest/gtest.h>

#include <map>

#include "crystal/built_in.hpp"
#include "crystal/contents.hpp"
#include "simulation/bloch.hpp"
#include "simulation/master_simulation.hpp"

namespace kikudex {
namespace {

Structure ready_crystal(const std::string& name) {
  Monitor monitor;
  return completed(built_in_crystal(name), name, monitor);
}

TEST(BuiltInCrystals, HaveTheAtomsOfTheirFormulaAndItsBondLengths) {
  const std::map<std::string, std::pair<size_t, double>> handbook{
      {"nickel", {4, 2.49}},         {"ferrite", {2, 2.48}},       {"austenite", {4, 2.54}},
      {"aluminium", {4, 2.86}},      {"copper", {4, 2.56}},        {"magnesium", {2, 3.20}},
      {"alpha-titanium", {2, 2.90}}, {"beta-titanium", {2, 2.84}}, {"silicon", {8, 2.35}},
      {"quartz", {9, 1.60}},         {"forsterite", {28, 1.61}}};
  ASSERT_EQ(built_in_names().size(), handbook.size());
  for (const auto& [name, expected] : handbook) {
    EXPECT_EQ(cell_contents(ready_crystal(name)).size(), expected.first) << name;
    EXPECT_NEAR(closest_approach(ready_crystal(name)).angstrom, expected.second, 0.02) << name;
  }
}

TEST(ExitSpectrum, HasMoreElectronsAndShorterFlightsInAHeavierCrystal) {
  ThreadPool pool(2);
  const ExitSpectrumBin light = exit_spectrum(ready_crystal("aluminium"), 20, pool).back();
  const ExitSpectrumBin heavy = exit_spectrum(ready_crystal("copper"), 20, pool).back();
  EXPECT_GT(heavy.electrons, light.electrons);
  EXPECT_LT(heavy.depths.deepest(), 0.6 * light.depths.deepest());
}

TEST(MasterSimulation, DoesNotDependOnTheThreads) {
  const auto simulated = [](size_t threads) {
    ThreadPool pool(threads);
    Monitor monitor;
    return simulate_master(ready_crystal("magnesium"), {.side = 31}, pool, monitor).squares;
  };
  EXPECT_EQ(simulated(1), simulated(3));
}

TEST(Wavelength, IsThatOfTheTables) { EXPECT_NEAR(wavelength_angstrom(20), 0.085885, 1e-6); }

}  // namespace

}  // namespace kikudex

#include "crystal/built_in.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <set>

#include "crystal/contents.hpp"
#include "crystal/formula.hpp"
#include "crystal/gemmi/space_groups.hpp"
#include "kikudex/errors.hpp"

namespace kikudex {
namespace {

struct CrystalFacts {
  const char* name;
  int space_group;
  int formula_units;
  double grams_per_cm3;
  double shortest_angstrom;
};

// The densities are those that AMCSD states. For gamma-prime, sigma, m23c6 and zirconia-tetragonal
// they follow from the formula and the cell. The distances were computed with gemmi's Python module
// over 27 cells, with the operators that the AMCSD entry lists where that list was at hand.
constexpr CrystalFacts crystal_facts[] = {
    {"aluminium", 225, 4, 2.699, 2.86},
    {"alpha-cobalt", 194, 2, 8.832, 2.50},
    {"beta-cobalt", 225, 4, 8.793, 2.51},
    {"chromium", 229, 2, 7.200, 2.50},
    {"copper", 225, 4, 8.935, 2.56},
    {"diamond", 227, 8, 3.516, 1.54},
    {"ferrite", 229, 2, 7.875, 2.48},
    {"austenite", 225, 4, 8.011, 2.54},
    {"martensite", 229, 2, 7.875, 2.48},
    {"germanium", 227, 8, 5.326, 2.45},
    {"gold", 225, 4, 19.288, 2.88},
    {"graphite", 194, 4, 2.261, 1.42},
    {"lead", 225, 4, 11.344, 3.50},
    {"magnesium", 194, 2, 1.737, 3.20},
    {"molybdenum", 229, 2, 10.220, 2.73},
    {"nickel", 225, 4, 8.908, 2.49},
    {"niobium", 229, 2, 8.583, 2.86},
    {"platinum", 225, 4, 21.460, 2.77},
    {"silicon", 227, 8, 2.329, 2.35},
    {"silver", 225, 4, 10.501, 2.89},
    {"tantalum", 229, 2, 16.634, 2.86},
    {"beta-tin", 141, 4, 7.333, 3.02},
    {"alpha-titanium", 194, 2, 4.503, 2.90},
    {"beta-titanium", 229, 2, 4.498, 2.84},
    {"tungsten", 229, 2, 19.262, 2.74},
    {"zinc", 194, 2, 7.139, 2.66},
    {"alpha-zirconium", 194, 2, 6.507, 3.18},
    {"beta-zirconium", 229, 2, 6.386, 3.14},
    {"gamma-prime", 221, 1, 7.398, 2.53},
    {"nial", 221, 1, 5.949, 2.50},
    {"sigma", 136, 15, 7.616, 2.26},
    {"cementite", 62, 4, 7.675, 1.98},
    {"m23c6", 225, 4, 6.972, 2.11},
    {"niobium-carbide", 225, 4, 7.807, 2.23},
    {"silicon-carbide-3c", 216, 4, 3.240, 1.88},
    {"silicon-carbide-6h", 186, 6, 3.213, 1.88},
    {"titanium-carbide", 225, 4, 4.907, 2.16},
    {"tungsten-carbide", 187, 1, 15.672, 2.20},
    {"aluminium-nitride", 186, 2, 3.263, 1.89},
    {"gallium-nitride", 186, 2, 6.081, 1.95},
    {"titanium-nitride", 225, 4, 5.412, 2.12},
    {"gallium-arsenide", 216, 4, 5.316, 2.45},
    {"anatase", 141, 4, 3.894, 1.93},
    {"chromite", 227, 8, 5.059, 1.99},
    {"corundum", 167, 6, 3.984, 1.86},
    {"hematite", 167, 6, 5.271, 1.94},
    {"ice", 194, 4, 0.933, 0.97},
    {"ilmenite", 148, 6, 4.786, 1.87},
    {"magnetite", 227, 8, 5.196, 1.89},
    {"periclase", 225, 4, 3.584, 2.11},
    {"rutile", 136, 2, 4.248, 1.94},
    {"spinel", 227, 8, 3.578, 1.91},
    {"wustite", 225, 4, 5.957, 2.16},
    {"zincite", 186, 2, 5.681, 1.97},
    {"zirconia-cubic", 225, 4, 5.820, 2.20},
    {"zirconia-monoclinic", 14, 4, 5.810, 2.05},
    {"zirconia-tetragonal", 137, 2, 6.045, 2.10},
    {"albite", 2, 4, 2.623, 1.58},
    {"almandine", 230, 8, 4.319, 1.64},
    {"anorthite", 2, 8, 2.760, 1.58},
    {"diopside", 15, 4, 3.279, 1.59},
    {"enstatite", 61, 16, 3.202, 1.59},
    {"fayalite", 62, 4, 4.403, 1.62},
    {"forsterite", 62, 4, 3.227, 1.61},
    {"hornblende", 12, 2, 3.139, 0.98},
    {"muscovite", 15, 4, 2.818, 1.63},
    {"orthoclase", 12, 4, 2.561, 1.60},
    {"pyrope", 230, 8, 3.562, 1.63},
    {"quartz", 152, 3, 2.649, 1.61},
    {"zircon", 141, 4, 4.668, 1.62},
    {"alabandite", 225, 4, 4.052, 2.61},
    {"apatite", 176, 2, 3.184, 1.53},
    {"aragonite", 62, 4, 2.930, 1.28},
    {"calcite", 167, 6, 2.713, 1.28},
    {"chalcopyrite", 122, 4, 4.181, 2.26},
    {"dolomite", 148, 3, 2.869, 1.29},
    {"fluorite", 225, 4, 3.181, 2.37},
    {"galena", 225, 4, 7.615, 2.97},
    {"halite", 225, 4, 2.164, 2.82},
    {"magnesite", 167, 6, 3.006, 1.29},
    {"pyrite", 205, 4, 5.015, 2.16},
    {"sphalerite", 216, 4, 4.090, 2.34},
};

double atomic_weight_of(int element) {
  static const std::map<int, double> weights{
      {1, 1.0079},  {6, 12.011},  {7, 14.007},  {8, 15.999},  {9, 18.998},  {11, 22.99},
      {12, 24.305}, {13, 26.982}, {14, 28.085}, {15, 30.974}, {16, 32.065}, {17, 35.453},
      {19, 39.098}, {20, 40.078}, {22, 47.867}, {24, 51.996}, {25, 54.938}, {26, 55.845},
      {27, 58.933}, {28, 58.693}, {29, 63.546}, {30, 65.38},  {31, 69.723}, {32, 72.64},
      {33, 74.922}, {39, 88.906}, {40, 91.224}, {41, 92.906}, {42, 95.95},  {47, 107.87},
      {50, 118.71}, {73, 180.95}, {74, 183.84}, {78, 195.08}, {79, 196.97}, {82, 207.2}};
  return weights.at(element);
}

Structure completed_built_in(const std::string& name) {
  Monitor monitor;
  return completed(built_in_crystal(name), name, monitor);
}

std::string built_in_complaint(const std::string& name) {
  try {
    built_in_crystal(name);
  } catch (const InputError& error) {
    return error.what();
  }
  return "";
}

TEST(BuiltInCrystals, AreAllCheckedHere) {
  std::vector<std::string_view> checked;
  for (const CrystalFacts& facts : crystal_facts) checked.emplace_back(facts.name);
  std::vector<std::string_view> built_in;
  for (const BuiltInCrystal& crystal : built_in_crystals()) built_in.emplace_back(crystal.name);
  EXPECT_EQ(built_in, checked);
}

TEST(BuiltInCrystals, HaveTheirDensity) {
  constexpr double grams_per_cm3_per_dalton_per_angstrom3 = 1.66054;
  for (const CrystalFacts& facts : crystal_facts) {
    const Structure structure = completed_built_in(facts.name);
    double daltons = 0;
    for (const auto& [element, amount] : cell_composition(structure))
      daltons += amount * atomic_weight_of(element);
    const double density =
        grams_per_cm3_per_dalton_per_angstrom3 * daltons / determinant(cell_axes(structure));
    // The hydrogen that muscovite's source does not locate is 0.5% of its mass.
    EXPECT_NEAR(density / facts.grams_per_cm3, 1, 0.006) << facts.name;
  }
}

TEST(BuiltInCrystals, HaveTheirShortestDistance) {
  for (const CrystalFacts& facts : crystal_facts) {
    Structure structure = completed_built_in(facts.name);
    if (std::string_view(facts.name) == "sigma") {
      // All its sites are shared, and closest_approach() passes over pairs of half atoms.
      std::erase_if(structure.sites, [](const AtomSite& site) { return site.atomic_number == 24; });
      for (AtomSite& site : structure.sites) site.occupancy = 1;
    }
    EXPECT_NEAR(closest_approach(structure).angstrom, facts.shortest_angstrom, 0.01) << facts.name;
  }
}

TEST(BuiltInCrystals, HaveTheAtomsOfTheirFormula) {
  for (const CrystalFacts& facts : crystal_facts) {
    Composition in_cell = cell_composition(completed_built_in(facts.name));
    Composition formula = parse_formula(find_built_in(facts.name)->formula);
    if (!in_cell.contains(1)) formula.erase(1);
    EXPECT_EQ(in_cell.size(), formula.size()) << facts.name;
    for (const auto& [element, amount] : formula)
      EXPECT_NEAR(in_cell[element], facts.formula_units * amount, 0.02) << facts.name;
  }
}

TEST(BuiltInCrystals, StateTheirSettingAndSource) {
  for (const CrystalFacts& facts : crystal_facts) {
    const BuiltInCrystal* crystal = find_built_in(facts.name);
    ASSERT_NE(crystal, nullptr) << facts.name;
    EXPECT_EQ(crystal->structure.space_group, facts.space_group) << facts.name;
    EXPECT_EQ(crystal->structure.origin_choice, crystal->space_group.ends_with(":2") ? 2 : 1);
    EXPECT_FALSE(crystal->source.empty()) << facts.name;
    for (const Setting& setting : settings_named(crystal->space_group)) {
      if (setting.name.find(':') == std::string::npos) continue;
      EXPECT_THAT(crystal->space_group, testing::HasSubstr(":")) << facts.name;
    }
  }
}

TEST(BuiltInCrystals, AreFoundByEachNameAndShareNone) {
  std::set<std::string> seen;
  for (const BuiltInCrystal& crystal : built_in_crystals()) {
    std::vector<std::string> names = crystal.other_names;
    names.push_back(crystal.name);
    for (const std::string& name : names) {
      EXPECT_TRUE(seen.insert(name).second) << name;
      EXPECT_TRUE(is_built_in_name(name)) << name;
      EXPECT_EQ(find_built_in(name), &crystal) << name;
    }
  }
}

TEST(BuiltInCrystals, AreFoundInAnyLetterCaseAndWithAnySeparator) {
  for (const char* name : {"Ferrite", "Fe BCC", "alpha_iron"})
    EXPECT_EQ(find_built_in(name),
              &*std::ranges::find(built_in_crystals(), "ferrite", &BuiltInCrystal::name))
        << name;
  EXPECT_EQ(built_in_crystal("Olivine").space_group, 62);
}

TEST(BuiltInCrystals, TakeNoNameThatFitsSeveralStructures) {
  for (const char* name :
       {"", "iron", "fe", "titanium", "tio2", "zirconia", "garnet", "tin", "sic"})
    EXPECT_EQ(find_built_in(name), nullptr) << name;
}

TEST(BuiltInCrystals, SuggestTheNearestNames) {
  using testing::HasSubstr;
  EXPECT_THAT(built_in_complaint("nickle"), HasSubstr("did you mean 'nickel'?"));
  EXPECT_THAT(built_in_complaint("Iron"), HasSubstr("did you mean 'ferrite' or 'austenite'?"));
  EXPECT_THAT(built_in_complaint("titanium dioxide"), HasSubstr("'anatase' or 'rutile'?"));
  EXPECT_THAT(built_in_complaint("garnet"), HasSubstr("'almandine' or 'pyrope'?"));
  EXPECT_THAT(built_in_complaint("xyz"),
              testing::EndsWith("slash; use a name from `kikudex master --list`"));
}

}  // namespace
}  // namespace kikudex

#include "crystal/built_in.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <locale>
#include <set>
#include <sstream>
#include <stdexcept>

#include "core/text.hpp"
#include "crystal/gemmi/elements.hpp"
#include "crystal/gemmi/space_groups.hpp"
#include "kikudex/errors.hpp"

namespace kikudex {

extern const char* const built_in_crystals_text;

namespace {

/// Reads a decimal number, or a fraction such as 1/3.
double next_entry_number(std::istream& words) {
  double numerator = 0, denominator = 1;
  words >> numerator;
  if (words.good() && words.peek() == '/') words.ignore() >> denominator;
  return numerator / denominator;
}

Vector3 next_entry_vector(std::istream& words) {
  Vector3 vector{};
  for (double& value : vector) value = next_entry_number(words);
  return vector;
}

/// Adds the rest of a line to its crystal. The result is false if the line is malformed.
bool read_entry_line(const std::string& key, std::istream& words, BuiltInCrystal& crystal) {
  Structure& structure = crystal.structure;
  std::string word;
  if (key == "crystal") {
    if (!(words >> crystal.name)) return false;
    while (words >> word) crystal.other_names.push_back(word);
    return true;
  }
  if (key == "source") {
    while (words >> word) crystal.source += (crystal.source.empty() ? "" : " ") + word;
    return true;
  }
  if (key == "formula") {
    words >> crystal.formula;
  } else if (key == "group") {
    words >> crystal.space_group;
    const std::vector<Setting> settings = settings_named(crystal.space_group);
    if (settings.empty()) return false;
    structure.space_group = settings.front().number;
    structure.origin_choice = settings.front().origin_choice;
    structure.operators = settings.front().operators;
  } else if (key == "cell") {
    structure.lengths_angstrom = next_entry_vector(words);
    structure.angles_deg = next_entry_vector(words);
  } else if (key == "atom") {
    words >> word;
    AtomSite& site = structure.sites.emplace_back();
    site.atomic_number = atomic_number(word);
    site.position = next_entry_vector(words);
    site.occupancy = next_entry_number(words);
    site.debye_waller_angstrom2 = next_entry_number(words);
  } else {
    return false;
  }
  return !words.fail() && !(words >> word);
}

std::vector<BuiltInCrystal> read_built_in_crystals() {
  std::vector<BuiltInCrystal> crystals;
  std::istringstream lines(built_in_crystals_text);
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line);
    words.imbue(std::locale::classic());  // A host program may have chosen a decimal comma.
    std::string key;
    if (!(words >> key) || key.front() == '#') continue;
    if (key == "crystal") crystals.emplace_back();
    if (crystals.empty() || !read_entry_line(key, words, crystals.back()))
      throw std::logic_error("built_in_crystals.txt has a malformed line: " + line);
  }
  return crystals;
}

std::string built_in_spelling(std::string_view name) {
  std::string spelling = lower_case(name);
  std::ranges::replace(spelling, ' ', '-');
  std::ranges::replace(spelling, '_', '-');
  return spelling;
}

/// The share of pairs of adjacent letters that two names have in common, from 0 to 1. It is 1 if
/// `known` holds `wanted` as whole words, so that "zirconia" is nearer to "zirconia-cubic" than to
/// "zircon".
double name_likeness(const std::string& wanted, const std::string& known) {
  const std::string first = '-' + wanted + '-', second = '-' + known + '-';
  if (second.find(first) != std::string::npos) return 1;
  const auto pairs_of = [](const std::string& text) {
    std::set<std::string> pairs;
    for (size_t i = 0; i + 1 < text.size(); ++i) pairs.insert(text.substr(i, 2));
    return pairs;
  };
  const std::set<std::string> a = pairs_of(first), b = pairs_of(second);
  const auto shared = std::ranges::count_if(a, [&](const auto& pair) { return b.contains(pair); });
  return 2 * static_cast<double>(shared) / static_cast<double>(a.size() + b.size());
}

/// The main names of the crystals that are equally near to a name. There are none if all are far.
std::vector<std::string_view> nearest_built_in_names(const std::string& wanted) {
  double best = 0.5;
  std::vector<std::string_view> nearest;
  for (const BuiltInCrystal& crystal : built_in_crystals()) {
    double likeness = name_likeness(wanted, crystal.name);
    for (const std::string& other : crystal.other_names)
      likeness = std::max(likeness, name_likeness(wanted, other));
    if (likeness < best) continue;
    if (likeness > best) nearest.clear();
    best = likeness;
    nearest.push_back(crystal.name);
  }
  return nearest;
}

}  // namespace

bool is_built_in_name(std::string_view crystal) {
  return crystal.find_first_of("./") == std::string_view::npos;
}

const std::vector<BuiltInCrystal>& built_in_crystals() {
  static const std::vector<BuiltInCrystal> crystals = read_built_in_crystals();
  return crystals;
}

const BuiltInCrystal* find_built_in(std::string_view name) {
  const std::string wanted = built_in_spelling(name);
  for (const BuiltInCrystal& crystal : built_in_crystals()) {
    if (crystal.name == wanted || std::ranges::count(crystal.other_names, wanted) > 0)
      return &crystal;
  }
  return nullptr;
}

std::string unknown_crystal(std::string_view name) {
  const std::vector<std::string_view> nearest = nearest_built_in_names(built_in_spelling(name));
  const std::string guess =
      fmt::format("did you mean '{}'? Otherwise ", fmt::join(nearest, "' or '"));
  return fmt::format(
      "'{}' is not a built-in crystal, and a file name must contain a dot or a slash; {}"
      "use a name from `kikudex master --list`",
      name, nearest.empty() ? "" : guess);
}

Structure built_in_crystal(std::string_view name) {
  if (const BuiltInCrystal* crystal = find_built_in(name)) return crystal->structure;
  throw InputError(unknown_crystal(name));
}

}  // namespace kikudex

#include "crystal/atom_names.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>

#include "core/text.hpp"
#include "crystal/gemmi/elements.hpp"

namespace kikudex {
namespace {

constexpr int nitrogen = 7;

bool is_letter(char c) { return std::isalpha(static_cast<unsigned char>(c)) != 0; }
bool is_capital(char c) { return std::isupper(static_cast<unsigned char>(c)) != 0; }

std::string leading_letters(const std::string& text) {
  return {text.begin(), std::ranges::find_if_not(text, is_letter)};
}

/// The heaviest atom of water, hydroxyl or ammonium; 0 for any other name.
int molecule_centre(const std::string& text) {
  constexpr std::array<std::string_view, 7> waters{"wat", "ow", "oh", "od", "h2o", "d2o", "h3o"};
  const std::string lower = lower_case(text);
  if (std::ranges::any_of(waters, [&](std::string_view name) { return lower.starts_with(name); }))
    return oxygen;
  return lower.starts_with("nh") ? nitrogen : 0;
}

/// A formula may leave out an element that only replaces a part of another.
bool is_minor(const AtomName& name) { return name.occupancy < 0.5; }

/// Mineralogists call a water molecule W. Some programs then copy that into the type symbol.
NamedElement tungsten_or_water(const AtomName& name, const Composition& formula) {
  const bool may_be_water = formula.empty() || formula.contains(oxygen);
  if (formula.empty() || formula.contains(tungsten) || !may_be_water)
    return {tungsten, may_be_water && !name.is_type_symbol};
  if (name.is_type_symbol && is_minor(name)) return {tungsten, false};
  return {oxygen, true};
}

/// A label starts with a symbol of two letters, or with one of one letter.
NamedElement element_in_label(const AtomName& name, const Composition& formula) {
  const std::string letters = leading_letters(name.text);
  const int one = atomic_number(letters.substr(0, 1));
  int two = letters.size() > 1 ? atomic_number(letters.substr(0, 2)) : 0;
  if (two > last_element) two = 0;
  const bool in_capitals = letters.size() > 1 && is_capital(letters[1]);
  const bool takes_suffixes = one == hydrogen || one == oxygen;
  if (two == 0) {
    // "Oa1" is usual, but "Vac" is no vanadium unless the formula says so.
    if (letters.size() > 1 && !in_capitals && !takes_suffixes && !formula.contains(one)) return {};
    return {one, !formula.empty() && !formula.contains(one) && one != hydrogen};
  }
  if (formula.contains(one) && !formula.contains(two) &&
      (in_capitals || takes_suffixes || !is_minor(name)))
    return {one, true};
  return {two, in_capitals && one != 0 && (formula.empty() || formula.contains(one))};
}

/// Without the markup in "Fe<sup>2+</sup>".
std::string without_superscripts(std::string text) {
  for (size_t start = text.find("<sup>"); start != std::string::npos; start = text.find("<sup>")) {
    const size_t end = text.find("</sup>", start);
    text.erase(start, end == std::string::npos ? end : end + 6 - start);
  }
  for (const std::string_view mark : {"<sub>", "</sub>"}) {
    for (size_t start = text.find(mark); start != std::string::npos; start = text.find(mark))
      text.erase(start, mark.size());
  }
  return text;
}

}  // namespace

NamedElement element_named(const AtomName& name, const Composition& formula) {
  const std::string letters = lower_case(leading_letters(name.text));
  if (const int centre = molecule_centre(name.text)) return {centre, false};
  if (letters == "wa" && !formula.contains(tungsten)) return {oxygen, false};
  if (name.is_type_symbol ? letters == "w" : letters.starts_with('w'))
    return tungsten_or_water(name, formula);
  if (name.is_type_symbol) return {atomic_number(letters), false};
  return element_in_label(name, formula);
}

std::vector<AtomName> atoms_on_site(const AtomName& name) {
  if (name.text.size() > 500) return {name};
  const std::string text = without_superscripts(name.text);
  const char* const end = text.data() + text.size();
  std::vector<AtomName> atoms;
  double total = 0;
  for (const char* next = text.data(); next != end;) {
    double share = 0;
    const auto [after, error] = std::from_chars(next, end, share, std::chars_format::fixed);
    // A label such as "NaN1" must not be read as a number.
    if (error != std::errc() || is_letter(*next))
      return {{text, name.is_type_symbol, name.occupancy}};
    const char* const plus = std::find(after, end, '+');
    atoms.push_back({std::string(trim_blanks({after, plus})), true, share});
    total += share;
    next = std::find_if(plus, end, [](char c) { return c != '+' && c != ' '; });
  }
  if (atoms.empty()) return {name};
  // Shares that add up to the site's occupancy include it already.
  if (std::abs(total - name.occupancy) > 0.005) {
    for (AtomName& atom : atoms) atom.occupancy *= name.occupancy;
  }
  return atoms;
}

}  // namespace kikudex

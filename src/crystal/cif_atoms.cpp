#include "crystal/cif_parts.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numbers>
#include <set>

#include "core/text.hpp"
#include "crystal/contents.hpp"
#include "crystal/gemmi/elements.hpp"

namespace kikudex {
namespace {

constexpr double b_per_u = 8 * std::numbers::pi * std::numbers::pi;
/// Tungsten in an oxide has an oxygen within 2.1 angstroms, and water has none within 2.4.
constexpr double tungsten_bond_angstrom = 2.2;

/// B, or 0. Anisotropic terms are averaged along the cell's axes.
double debye_waller_in(const CifFields& fields, size_t row) {
  for (const auto& [letter, factor] : {std::pair{'u', b_per_u}, {'b', 1.0}}) {
    if (const auto value = fields.number(fmt::format("_atom_site_{}_iso_or_equiv", letter), row))
      return factor * *value;
    for (size_t other = 0; other < fields.count("_atom_site_aniso_label"); ++other) {
      if (fields.text("_atom_site_aniso_label", other) != fields.text("_atom_site_label", row))
        continue;
      double sum = 0;
      for (const int term : {11, 22, 33})
        sum +=
            fields.number(fmt::format("_atom_site_aniso_{}_{}", letter, term), other).value_or(0);
      if (sum > 0) return factor * sum / 3;
    }
  }
  return 0;
}

/// "W1, W2 as O; HO1 as Ho", for a message.
std::string readings(const std::map<size_t, std::string>& names, const Structure& structure) {
  constexpr size_t most_named = 4;
  std::map<int, std::set<std::string>> by_element;
  for (const auto& [site, name] : names)
    by_element[structure.sites[site].atomic_number].insert(name);
  std::vector<std::string> parts;
  for (const auto& [element, all] : by_element) {
    const auto last = std::next(all.begin(), static_cast<int>(std::min(all.size(), most_named)));
    parts.push_back(fmt::format("{}{} as {}", fmt::join(all.begin(), last, ", "),
                                last == all.end() ? "" : " and others", element_symbol(element)));
  }
  return fmt::format("{}", fmt::join(parts, "; "));
}

}  // namespace

CifAtoms::CifAtoms(const CifFields& fields)
    : fields_(fields),
      formula_tag_(fields.first_of({"_chemical_formula_sum", "_chemical_formula_structural"})),
      formula_(parse_formula(fields.text(formula_tag_))) {
  const size_t rows = fields.count("_atom_site_fract_x");
  if (rows > 5000) fields.fail("_atom_site_fract_x", "lists over 5000 atoms, which is the limit");
  for (size_t row = 0; row < rows; ++row)
    numbers_hydrogens_ |= fields.text("_atom_site_label", row).starts_with("H1O");
  for (size_t row = 0; row < rows; ++row) {
    if (lower_case(fields.text("_atom_site_calc_flag", row)) != "dum") add_row(row);
  }
}

void CifAtoms::add_row(size_t row) {
  const std::string label = fields_.text("_atom_site_label", row),
                    symbol = fields_.text("_atom_site_type_symbol", row);
  AtomName written{symbol.empty() ? label : symbol, !symbol.empty(),
                   fields_.number("_atom_site_occupancy", row).value_or(1)};
  // Some programs take the type symbol of "Wat1" from its first letter.
  if (symbol == "W" && lower_case(label).starts_with("wat")) written.text = label;
  // Beside "H1O", the labels "H2O" and "H3O" name further hydrogen atoms, and no molecule.
  if (symbol.empty() && numbers_hydrogens_ && label.starts_with('H') && label.find('O') == 2)
    written.text.resize(1);
  AtomSite site;
  for (size_t axis = 0; axis < 3; ++axis)
    site.position[axis] =
        fields_.required_number(fmt::format("_atom_site_fract_{}", "xyz"[axis]), row);
  site.debye_waller_angstrom2 = debye_waller_in(fields_, row);
  for (const AtomName& name : atoms_on_site(written)) {
    const auto [element, doubtful] = element_named(name, formula_);
    if (element == 0) {
      fields_.fail(symbol.empty() ? "_atom_site_label" : "_atom_site_type_symbol",
                   fmt::format("holds '{}' for atom {}, which is not an element; give its chemical "
                               "symbol in _atom_site_type_symbol",
                               written.text, row + 1));
    }
    if (doubtful) doubtful_names_[sites_.size()] = name.text;
    site.atomic_number = element;
    site.occupancy = name.occupancy;
    sites_.push_back(site);
  }
}

void CifAtoms::settle_without_formula(Structure& structure, Monitor& monitor) const {
  const Composition found = cell_composition(structure);
  const bool may_be_hydrate = found.contains(oxygen) || found.contains(hydrogen);
  const std::vector<double> to_oxygen = distances_to(structure, oxygen);
  std::map<size_t, std::string> water_or_tungsten, in_capitals;
  for (const auto& [site, name] : doubtful_names_) {
    int& element = structure.sites[site].atomic_number;
    if (element != tungsten) {
      in_capitals[site] = name;
    } else if (found.size() > 1 && to_oxygen[site] > tungsten_bond_angstrom) {
      if (may_be_hydrate) element = oxygen;
      water_or_tungsten[site] = name;
    }
  }
  if (!water_or_tungsten.empty()) {
    monitor.warn(
        fmt::format("{} has no formula to tell water from tungsten, so kikudex reads {}; add "
                    "_chemical_formula_sum "
                    "or _atom_site_type_symbol",
                    fields_.file_name(), readings(water_or_tungsten, structure)));
  }
  if (!in_capitals.empty()) {
    monitor.note(fmt::format(
        "{}: kikudex reads {}; if only the first letter is the element, add _atom_site_type_symbol",
        fields_.file_name(), readings(in_capitals, structure)));
  }
}

void CifAtoms::settle_elements(Structure& structure, Monitor& monitor) const {
  if (formula_.empty()) {
    if (!doubtful_names_.empty()) settle_without_formula(structure, monitor);
    return;
  }
  const Composition found = cell_composition(structure);
  const bool proportional = has_like_proportions(found, formula_);
  const std::string difference = fmt::format("is '{}', but the atoms in the cell add up to {}",
                                             fields_.text(formula_tag_), formula_text(found));
  if (!doubtful_names_.empty()) {
    const std::string chosen = readings(doubtful_names_, structure);
    if (!proportional) {
      fields_.fail(formula_tag_, fmt::format("{} if kikudex reads {}; give each atom's element in "
                                             "_atom_site_type_symbol, or correct the formula",
                                             difference, chosen));
    }
    monitor.note(fmt::format("{}: with the help of the formula, kikudex reads {}",
                             fields_.file_name(), chosen));
  }
  const auto is_listed = [&](const auto& entry) {
    return entry.first == hydrogen || formula_.contains(entry.first);
  };
  if (!proportional || !std::ranges::all_of(found, is_listed)) {
    monitor.warn(
        fmt::format("{}: {} {}, and the atoms are used as listed; check their elements, their "
                    "occupancies and the space "
                    "group's origin, or correct the formula",
                    fields_.file_name(), formula_tag_, difference));
  }
}

}  // namespace kikudex

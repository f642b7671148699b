#include "crystal/cif.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numbers>
#include <set>

#include "core/text.hpp"
#include "crystal/cif_symmetry.hpp"
#include "crystal/gemmi/elements.hpp"

namespace kikudex {
namespace {

constexpr double b_per_u = 8 * std::numbers::pi * std::numbers::pi;
constexpr std::array angle_tags{"_cell_angle_alpha", "_cell_angle_beta", "_cell_angle_gamma"};

CifFields block_with_atoms(const std::string& text, const std::string& file_name) {
  std::vector<CifBlock> blocks = parse_cif(text, file_name);
  std::erase_if(blocks,
                [](const CifBlock& block) { return !block.contains("_atom_site_fract_x"); });
  if (blocks.empty()) {
    throw InputError(file_name +
                     ": it has no atoms (_atom_site_fract_x); a master pattern needs their "
                     "positions, so use a CIF with them");
  }
  if (blocks.size() > 1) {
    throw InputError(fmt::format(
        "{}: it holds {} structures; save the data_ block that you mean as a file of its own",
        file_name, blocks.size()));
  }
  return {std::move(blocks.front()), file_name};
}

/// From "Fe3+", "SI1" or "O2-"; and, in a label, from "OH3", "Wat1" or "MgM1" too.
int element_in(const CifFields& fields, size_t row) {
  const bool typed = !fields.text("_atom_site_type_symbol", row).empty();
  const std::string tag = typed ? "_atom_site_type_symbol" : "_atom_site_label";
  const std::string written = fields.text(tag, row);
  const std::string letters(written.begin(), std::ranges::find_if_not(written, [](unsigned char c) {
                              return std::isalpha(c);
                            }));
  const std::string lower = lower_case(letters);
  const bool is_water = lower == "wat" || lower == "wa" || lower == "ow" || lower == "oh";
  int element = is_water ? 8 : atomic_number(letters.substr(0, typed ? letters.size() : 2));
  if (element == 0 && !typed && letters.size() > 1 && std::isupper(letters[1]) != 0)
    element = atomic_number(letters.substr(0, 1));
  if (element == 0) {
    fields.fail(tag, fmt::format("holds '{}' for atom {}, which is no element; give its chemical "
                                 "symbol in _atom_site_type_symbol",
                                 written, row + 1));
  }
  return element;
}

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

/// A label such as "HO1" may be an element's symbol, or a shorter one and a name.
void note_doubtful_labels(const CifFields& fields, Monitor& monitor) {
  std::set<std::string> doubtful;
  for (size_t row = 0; row < fields.count("_atom_site_fract_x"); ++row) {
    const std::string start = fields.text("_atom_site_label", row).substr(0, 2);
    if (fields.text("_atom_site_type_symbol", row).empty() && start.size() == 2 &&
        start[1] >= 'A' && start[1] <= 'Z' && atomic_number(start) != 0 &&
        atomic_number(start.substr(0, 1)) != 0)
      doubtful.insert(start);
  }
  if (doubtful.empty()) return;
  monitor.note(fmt::format(
      "{}: in labels that start with {}, both letters are taken as the element; if only the first "
      "is meant, add _atom_site_type_symbol",
      fields.file_name(), fmt::join(doubtful, " or ")));
}

/// An angle that is left out is a right one, which is doubtful only where symmetry leaves it free.
void warn_of_missing_angle(const CifFields& fields, const Structure& structure, Monitor& monitor) {
  const bool triclinic = structure.space_group <= 2;
  const bool flat_monoclinic =
      structure.space_group <= 15 && std::ranges::count(structure.angles_deg, 90) == 3;
  for (const char* tag : angle_tags) {
    if (!fields.number(tag) && (triclinic || flat_monoclinic)) {
      monitor.warn(fmt::format("{}: {} is not given, and is taken as 90 degrees; add it",
                               fields.file_name(), tag));
    }
  }
}

}  // namespace

Structure structure_from_cif(const std::string& text, const std::string& file_name,
                             Monitor& monitor) {
  const CifFields fields = block_with_atoms(text, file_name);
  Structure structure;
  for (size_t axis = 0; axis < 3; ++axis) {
    structure.lengths_angstrom[axis] =
        fields.required_number(fmt::format("_cell_length_{}", "abc"[axis]));
    structure.angles_deg[axis] = fields.number(angle_tags[axis]).value_or(90);
  }
  if (!is_possible_cell(structure)) {
    fields.fail("_cell_length_a",
                fmt::format("begins an impossible cell ({:g} angstroms; {:g} deg); check its "
                            "angles, and that its lengths are from 1.5 to 1000",
                            fmt::join(structure.lengths_angstrom, ", "),
                            fmt::join(structure.angles_deg, ", ")));
  }
  if (fields.count("_atom_site_fract_x") > 5000)
    fields.fail("_atom_site_fract_x", "lists over 5000 atoms, which is the limit");
  for (size_t row = 0; row < fields.count("_atom_site_fract_x"); ++row) {
    if (lower_case(fields.text("_atom_site_calc_flag", row)) == "dum") continue;
    AtomSite& site = structure.sites.emplace_back();
    site.atomic_number = element_in(fields, row);
    for (size_t axis = 0; axis < 3; ++axis)
      site.position[axis] =
          fields.required_number(fmt::format("_atom_site_fract_{}", "xyz"[axis]), row);
    site.occupancy = fields.number("_atom_site_occupancy", row).value_or(1);
    site.debye_waller_angstrom2 = debye_waller_in(fields, row);
  }
  read_cif_symmetry(fields, structure, monitor);
  note_doubtful_labels(fields, monitor);
  warn_of_missing_angle(fields, structure, monitor);
  return structure;
}

}  // namespace kikudex

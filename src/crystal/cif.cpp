#include "crystal/cif.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/text.hpp"
#include "crystal/cif_parts.hpp"

namespace kikudex {
namespace {

constexpr std::array angle_tags{"_cell_angle_alpha", "_cell_angle_beta", "_cell_angle_gamma"};

bool lacks_atoms(const CifBlock& block) {
  const auto positions = block.items.find("_atom_site_fract_x");
  return positions == block.items.end() || positions->second.is_blank();
}

/// SpringerMaterials gives one structure in several cells, each in a block of its own.
void drop_other_cells(std::vector<CifBlock>& blocks, const std::string& file_name,
                      Monitor& monitor) {
  constexpr std::string_view ending = "-standardized_unitcell";
  const auto standard = std::ranges::find_if(
      blocks, [&](const CifBlock& block) { return block.name.ends_with(ending); });
  if (standard == blocks.end()) return;
  const std::string name = standard->name, entry = name.substr(0, name.size() - ending.size());
  const auto is_other_cell = [&](const CifBlock& block) {
    return block.name == entry + "-published_cell" || block.name == entry + "-niggli_reduced_cell";
  };
  if (std::erase_if(blocks, is_other_cell) > 0) {
    monitor.note(fmt::format(
        "{} gives its structure in several cells; orientations will refer to that of data_{}",
        file_name, name));
  }
}

CifFields block_with_atoms(const std::string& text, const std::string& file_name,
                           Monitor& monitor) {
  std::vector<CifBlock> blocks = parse_cif(text, file_name);
  std::erase_if(blocks, lacks_atoms);
  drop_other_cells(blocks, file_name, monitor);
  if (blocks.empty()) {
    throw InputError(file_name +
                     ": it has no atoms (_atom_site_fract_x); a master pattern needs their "
                     "positions, so use a CIF with them");
  }
  if (blocks.size() > 1) {
    throw InputError(fmt::format(
        "{}: it holds {} structures; save the data_ block that you want as a separate file",
        file_name, blocks.size()));
  }
  return {std::move(blocks.front()), file_name};
}

/// A missing angle is taken as 90 degrees. That needs a warning only if symmetry does not fix it.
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
  const CifFields fields = block_with_atoms(text, file_name, monitor);
  Structure structure;
  for (size_t axis = 0; axis < 3; ++axis) {
    structure.lengths_angstrom[axis] =
        fields.required_number(fmt::format("_cell_length_{}", "abc"[axis]));
    structure.angles_deg[axis] = fields.number(angle_tags[axis]).value_or(90);
  }
  if (!is_possible_cell(structure)) {
    fields.fail("_cell_length_a",
                fmt::format("belongs to an impossible cell ({:g} angstroms; {:g} deg); check its "
                            "angles, and that its lengths are from 1.5 to 1000",
                            fmt::join(structure.lengths_angstrom, ", "),
                            fmt::join(structure.angles_deg, ", ")));
  }
  const CifAtoms atoms(fields);
  structure.sites = atoms.sites();
  read_cif_symmetry(fields, structure, monitor);
  atoms.settle_elements(structure, monitor);
  warn_of_missing_angle(fields, structure, monitor);
  return structure;
}

std::string title_of_cif(const std::string& text, const std::string& file_name) {
  Monitor silent;  // The notes come when the structure is read.
  const CifFields fields = block_with_atoms(text, file_name, silent);
  const std::string mineral = fields.text("_chemical_name_mineral");
  if (!trim_blanks(mineral).empty()) return std::string(trim_blanks(mineral));
  std::string formula = fields.text("_chemical_formula_sum");
  std::erase_if(formula, [](unsigned char letter) { return letter <= ' '; });
  return formula;
}

}  // namespace kikudex

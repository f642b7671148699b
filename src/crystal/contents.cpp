#include "crystal/contents.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <limits>

#include "crystal/gemmi/elements.hpp"

namespace kikudex {
namespace {

/// Allows for a third that is written as 0.33.
constexpr double coincident_angstrom = 0.15;
constexpr double overlapping_angstrom = 0.5;
constexpr double full_occupancy = 1.05;
constexpr double usual_debye_waller = 0.5;
constexpr size_t most_atoms = 20000;

double distance(const Matrix3& axes, const Vector3& a, const Vector3& b) {
  Vector3 apart;
  for (size_t i = 0; i < 3; ++i) apart[i] = a[i] - b[i] - std::floor(a[i] - b[i] + 0.5);
  const Vector3 v = product(axes, apart);
  return std::sqrt(dot(v, v));
}

Matrix3 metric_of(const Structure& structure) {
  const Matrix3 axes = cell_axes(structure);
  return product(transposed(axes), axes);
}

Matrix3 on_other_axes(const Matrix3& metric, const Matrix3& axes) {
  return product(product(transposed(axes), metric), axes);
}

void set_cell(Structure& structure, const Matrix3& metric) {
  const auto rounded = [](double value) { return std::round(value * 1e9) / 1e9; };
  for (size_t i = 0; i < 3; ++i) {
    const size_t j = (i + 1) % 3, k = (i + 2) % 3;
    structure.lengths_angstrom[i] = rounded(std::sqrt(metric[i][i]));
    structure.angles_deg[i] =
        rounded(to_degrees(std::acos(metric[j][k] / std::sqrt(metric[j][j] * metric[k][k]))));
  }
}

void even_out_cell(Structure& structure) {
  const Matrix3 metric = metric_of(structure);
  Matrix3 sum{};
  for (const CellOperator& op : structure.operators) {
    const Matrix3 transformed = on_other_axes(metric, op.matrix);
    for (size_t i = 0; i < 9; ++i) sum[i / 3][i % 3] += transformed[i / 3][i % 3];
  }
  set_cell(structure, scaled(sum, 1 / static_cast<double>(structure.operators.size())));
}

bool on_rhombohedral_axes(const Structure& structure) {
  constexpr Matrix3 cycle{{{0, 0, 1}, {1, 0, 0}, {0, 1, 0}}};
  return structure.space_group >= 143 && structure.space_group <= 167 &&
         std::ranges::count(structure.operators, cycle, &CellOperator::matrix) > 0;
}

/// The obverse setting: a - b, b - c and a + b + c.
void make_hexagonal(Structure& structure) {
  constexpr Matrix3 axes{{{1, 0, 1}, {-1, 1, 1}, {0, -1, 1}}};
  constexpr Matrix3 thirds{{{2, -1, -1}, {1, 1, -2}, {1, 1, 1}}};  // Three times its inverse.
  const auto converted = [&](const Vector3& v) { return scaled(product(thirds, v), 1.0 / 3); };
  set_cell(structure, on_other_axes(metric_of(structure), axes));
  for (AtomSite& site : structure.sites) site.position = converted(site.position);
  std::vector<CellOperator> operators;
  for (const double lattice_point : {0, 1, 2}) {
    for (const auto& [matrix, shift] : structure.operators) {
      Matrix3 on_new_axes = product(product(thirds, matrix), axes);
      for (size_t i = 0; i < 9; ++i) on_new_axes[i / 3][i % 3] /= 3;
      operators.push_back({on_new_axes, converted({shift[0] + lattice_point, shift[1], shift[2]})});
    }
  }
  structure.operators = std::move(operators);
  structure.origin_choice = 1;
}

std::string site_name(const Structure& structure, size_t site) {
  return fmt::format("atom {} ({})", site + 1, element_symbol(structure.sites[site].atomic_number));
}

/// What is wrong with the sites, if anything.
std::string complaint_about_sites(const Structure& structure) {
  if (structure.sites.empty())
    return "it has no atoms; a master pattern needs their positions, so use a file with them";
  if (structure.sites.size() > most_atoms)
    return fmt::format("it has over {} atoms, which is the limit", most_atoms);
  for (size_t i = 0; i < structure.sites.size(); ++i) {
    const auto& [element, position, occupancy, debye_waller] = structure.sites[i];
    if (element < 1 || element > last_element) {
      return fmt::format(
          "atom {} has the atomic number {}; scattering factors are known from 1 to {}", i + 1,
          element, last_element);
    }
    if (!(dot(position, position) < 100))
      return site_name(structure, i) +
             " lies far outside the cell; give its position in fractions of the cell";
    if (!(occupancy >= 0 && occupancy <= full_occupancy)) {
      return fmt::format("{} has an occupancy of {:g}; give it from 0 to 1",
                         site_name(structure, i), occupancy);
    }
    if (!(debye_waller < 100)) {
      return fmt::format(
          "{} has a B of {:g} square angstroms, where about 1 is usual; check its unit",
          site_name(structure, i), debye_waller);
    }
  }
  if (std::ranges::max(structure.sites, {}, &AtomSite::occupancy).occupancy < 0.01)
    return "all its atoms have an occupancy near 0; give them from 0 to 1";
  return "";
}

}  // namespace

std::vector<Atom> cell_contents(const Structure& structure) {
  const Matrix3 axes = cell_axes(structure);
  const std::vector<CellOperator> operators = operators_of(structure);
  std::vector<Atom> atoms;
  for (size_t number = 0; number < structure.sites.size() && atoms.size() <= most_atoms; ++number) {
    const AtomSite& site = structure.sites[number];
    const auto is_at = [&](const Vector3& place) {
      return [&axes, place](const Atom& atom) {
        return distance(axes, atom.position, place) < coincident_angstrom;
      };
    };
    const auto repeats = [&](const Atom& atom) {
      const AtomSite& other = structure.sites[atom.site];
      return other.atomic_number == site.atomic_number &&
             other.occupancy + site.occupancy > full_occupancy && is_at(site.position)(atom);
    };
    if (std::ranges::any_of(atoms, repeats)) continue;
    const auto first = std::ssize(atoms);
    for (const CellOperator& op : operators) {
      if (std::none_of(atoms.begin() + first, atoms.end(), is_at(op(site.position))))
        atoms.push_back({number, op(site.position)});
    }
  }
  return atoms;
}

Approach closest_approach(const Structure& structure) {
  const Matrix3 axes = cell_axes(structure);
  const std::vector<Atom> atoms = cell_contents(structure);
  Approach closest{std::ranges::min(structure.lengths_angstrom)};
  for (size_t i = 0; i < atoms.size(); ++i) {
    if (i > 0 && atoms[i].site == atoms[i - 1].site) continue;  // Its surroundings are the same.
    for (size_t j = i + 1; j < atoms.size(); ++j) {
      const size_t a = atoms[i].site, b = atoms[j].site;
      if (structure.sites[a].occupancy + structure.sites[b].occupancy <= full_occupancy) continue;
      const double apart = distance(axes, atoms[i].position, atoms[j].position);
      if (apart < closest.angstrom) closest = {apart, a, b};
    }
  }
  return closest;
}

std::vector<double> distances_to(const Structure& structure, int atomic_number) {
  const Matrix3 axes = cell_axes(structure);
  std::vector<double> nearest(structure.sites.size(), std::numeric_limits<double>::infinity());
  for (const Atom& atom : cell_contents(structure)) {
    const AtomSite& other = structure.sites[atom.site];
    for (size_t i = 0; i < nearest.size() && other.atomic_number == atomic_number; ++i) {
      const AtomSite& site = structure.sites[i];
      if (site.occupancy + other.occupancy > full_occupancy)
        nearest[i] = std::min(nearest[i], distance(axes, site.position, atom.position));
    }
  }
  return nearest;
}

Structure completed(Structure structure, const std::string& origin, Monitor& monitor) {
  const auto fail = [&](const std::string& complaint) {
    throw InputError(origin + ": " + complaint);
  };
  const std::string cell = fmt::format("the cell ({:g} angstroms; {:g} deg)",
                                       fmt::join(structure.lengths_angstrom, ", "),
                                       fmt::join(structure.angles_deg, ", "));
  if (!is_possible_cell(structure)) {
    fail(cell +
         " is impossible; check its angles, and that its lengths are from 1.5 to 1000 angstroms");
  }
  structure.operators = operators_of(structure);
  if (!fits_cell(structure.operators, structure)) {
    fail(fmt::format("{} lacks the symmetry of space group {} in this setting; correct one of them",
                     cell, structure.space_group));
  }
  if (const std::string complaint = complaint_about_sites(structure); !complaint.empty())
    fail(complaint);
  even_out_cell(structure);
  if (on_rhombohedral_axes(structure)) {
    make_hexagonal(structure);
    monitor.note(origin +
                 " is on rhombohedral axes; orientations will refer to the hexagonal cell a - b, b "
                 "- c, a + b + c");
  }
  if (cell_contents(structure).size() > most_atoms)
    fail(fmt::format("its cell holds over {} atoms, which is the limit", most_atoms));
  if (const auto [apart, first, second] = closest_approach(structure);
      apart < overlapping_angstrom) {
    fail(
        fmt::format("{} and {} are only {:.2f} angstroms apart; check the space group's setting "
                    "and origin, or give atoms that share a site their occupancies",
                    site_name(structure, first),
                    first == second ? "its own copy" : site_name(structure, second), apart));
  }
  size_t lacking = 0;
  for (AtomSite& site : structure.sites) {
    if (site.debye_waller_angstrom2 > 0) continue;
    site.debye_waller_angstrom2 = usual_debye_waller;
    ++lacking;
  }
  if (lacking > 0) {
    monitor.note(
        fmt::format("{} gives no Debye-Waller factor for {} of its {} sites, so B = {} square "
                    "angstroms is taken",
                    origin, lacking, structure.sites.size(), usual_debye_waller));
  }
  return structure;
}

}  // namespace kikudex

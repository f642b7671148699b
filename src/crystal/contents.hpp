#pragma once

#include <string>

#include "core/monitor.hpp"
#include "crystal/structure.hpp"

namespace kikudex {

/// One of the atoms in a cell.
struct Atom {
  size_t site = 0;
  Vector3 position{};
};

/// Every copy of every site. Copies that coincide count once, and so does a site that only repeats
/// an earlier one.
std::vector<Atom> cell_contents(const Structure& structure);

struct Approach {
  double angstrom = 0;
  size_t first_site = 0;
  size_t second_site = 0;
};

/// The closest pair of atoms whose occupancies are too large for them to share one site.
Approach closest_approach(const Structure& structure);

/// For each site, the distance to the nearest atom of an element, in angstroms; infinity if there
/// is none. As above, atoms that may stand in for each other do not count.
std::vector<double> distances_to(const Structure& structure, int atomic_number);

/// Checks a structure that is to be simulated, and gives it its operators, a cell that fits them
/// exactly, hexagonal for rhombohedral axes, and a Debye-Waller factor where it has none.
/// Throws InputError. Messages begin with `origin`.
Structure completed(Structure structure, const std::string& origin, Monitor& monitor);

}  // namespace kikudex

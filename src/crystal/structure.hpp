#pragma once

#include <array>
#include <vector>

namespace kikudex {

struct AtomSite {
  int atomic_number = 0;
  std::array<double, 3> position{};  ///< In fractions of the cell.
  double occupancy = 1;
  double debye_waller_angstrom2 = 0;
};

struct Structure {
  int space_group = 1;
  int origin_choice = 1;
  std::array<double, 3> lengths_angstrom{1, 1, 1};
  std::array<double, 3> angles_deg{90, 90, 90};
  std::vector<AtomSite> sites;
};

}  // namespace kikudex

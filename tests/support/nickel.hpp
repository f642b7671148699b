#pragma once

#include "crystal/built_in.hpp"
#include "crystal/contents.hpp"
#include "simulation/master_simulation.hpp"

namespace kikudex {

/// Coarse, so that it takes a fraction of a second.
inline MasterPattern nickel_master(size_t side) {
  ThreadPool pool(1);
  Monitor monitor;
  return simulate_master(completed(built_in_crystal("nickel"), "nickel", monitor),
                         {.min_spacing_angstrom = 0.8, .side = side}, pool, monitor)
      .summed();
}

}  // namespace kikudex

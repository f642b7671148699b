#include "indexing/masters.hpp"

#include "crystal/sampling.hpp"
#include "simulation/cube_master.hpp"

namespace kikudex {

Dictionary Masters::dictionary(const Preparation& run, const RowFormat& format, size_t steps,
                               double blur_radians) const {
  Dictionary made;
  for (const Phase& phase : phases) {
    run.monitor.throw_if_stopped();
    auto map =
        blur_radians > 0 ? blurred_cube_map(run.backend, *phase.map, blur_radians) : phase.map;
    made.add_phase({phase.origin, cubochoric_grid(steps, phase.symmetry, run.pool, blur_radians),
                    projector(run.backend, format, std::move(map))},
                   phase.symmetry);
  }
  return made;
}

size_t Masters::bytes() const {
  size_t total = 0;
  for (const Phase& phase : phases) total += phase.map->texels().size_bytes();
  return total;
}

}  // namespace kikudex

#include "indexing/masters.hpp"

#include "core/matrix3.hpp"
#include "crystal/sampling.hpp"
#include "simulation/cube_master.hpp"

namespace kikudex {

std::array<double, 2> steps_from_centre(const Grid& grid, size_t point) {
  const auto [y, x] = grid.position(point);
  return {y / grid.step().y - static_cast<double>(grid.shape().rows - 1) / 2,
          x / grid.step().x - static_cast<double>(grid.shape().columns - 1) / 2};
}

PatternCentre Masters::pc_at(const Grid& grid, size_t point) const {
  const auto [rows, columns] = steps_from_centre(grid, point);
  const PatternCentre pc =
      detector.pc + scaled(variation.gradient[0], rows) + scaled(variation.gradient[1], columns);
  if (!variation.deviations || point >= variation.deviations->size()) return pc;
  const auto [x, y, z] = (*variation.deviations)[point];
  return pc + Vector3{x, y, z};
}

double Masters::grid_entries(size_t steps) const {
  double entries = 0;
  for (const Phase& phase : phases) entries += cubochoric_count(steps, phase.symmetry);
  return entries;
}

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
  size_t total = variation.deviations ? std::span(*variation.deviations).size_bytes() : 0;
  for (const Phase& phase : phases) total += phase.map->texels().size_bytes();
  return total;
}

}  // namespace kikudex

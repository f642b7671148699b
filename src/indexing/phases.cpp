#include "indexing/phases.hpp"
#include <fmt/format.h>
#include <algorithm>

#include "crystal/sampling.hpp"
#include "indexing/policy.hpp"
#include "kernels/devices.hpp"
#include "simulation/cube_master.hpp"

namespace kikudex {

bool are_related(const Phase& phase, const Orientation& a, const Orientation& b) {
  const auto leads_there = [&](const SymmetryOp& rotation) {
    return phase.symmetry.within(rotation * a, b, 2 * policy::same_peak_radians);
  };
  return leads_there({}) || std::ranges::any_of(phase.pseudo_symmetry, leads_there);
}

Dictionary exhaustive_dictionary(const Engine& engine, std::span<const Phase> phases,
                                 const SetUp& set_up, size_t steps) {
  Dictionary made;
  for (const Phase& phase : phases) {
    engine.monitor.throw_if_stopped();
    std::vector<PackedEuler> angles =
        phase.angles ? *phase.angles : cubochoric_grid(steps, phase.symmetry, engine.pool);
    if (phase.master) {
      const Detector detector = set_up.geometry.detector.binned(set_up.pipeline.binning());
      made.add_phase(
          {phase.origin, std::move(angles), Projector(engine.backend, *phase.master, detector)},
          phase.symmetry);
    } else if (phase.stored->shape() == set_up.pipeline.output_shape()) {
      made.add_phase({phase.origin, std::move(angles), phase.stored}, phase.symmetry);
    } else {
      throw InputError(fmt::format(
          "{}: its patterns are {} pixels, but those of the scan are {} after preprocessing; "
          "simulate the dictionary at that size, or change the 'bin' stages",
          phase.origin, to_string(phase.stored->shape()),
          to_string(set_up.pipeline.output_shape())));
    }
  }
  return made;
}

PatternModel PatternModel::of(const Geometry& geometry, std::vector<Phase> phases,
                              ThreadPool& pool) {
  return PatternModel{geometry, std::move(phases)}.with_blur(geometry.blur_radians, pool);
}

PatternModel PatternModel::with_blur(double radians, ThreadPool& pool) const {
  PatternModel model = *this;
  model.blur_radians = radians;
  for (Phase& phase : model.phases)
    phase.blurred =
        radians > 0 ? blurred_cube_map(*make_cpu_backend(), pool, *phase.map, radians) : nullptr;
  return model;
}

size_t PatternModel::bytes() const {
  size_t total = variation.deviations ? std::span(*variation.deviations).size_bytes() : 0;
  for (const Phase& phase : phases)
    total += (phase.blurred ? 2 : 1) * phase.map->texels().size_bytes() +
             std::span(phase.master->intensity).size_bytes();
  return total;
}

}  // namespace kikudex

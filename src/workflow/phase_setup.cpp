#include "workflow/phase_setup.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "core/text.hpp"
#include "crystal/sampling.hpp"
#include "io/emsoft_dictionary.hpp"
#include "workflow/scan_setup.hpp"

namespace kikudex {
namespace {

/// Before anything of that size is made.
void check_dictionary_fits(Workspace& work, const Dictionary& dictionary, double more_entries) {
  const double entries = static_cast<double>(dictionary.size()) + more_entries;
  // The newest phase's angles are held twice while they are gathered.
  const double bytes =
      static_cast<double>(dictionary.bytes()) + 2 * more_entries * sizeof(PackedEuler);
  if (bytes > 0.8 * work.resources.memory_bytes ||
      entries > 0.99 * std::numeric_limits<std::int32_t>::max()) {
    work.config.tree.get("search")
        .get("cubochoric_steps")
        .fail(fmt::format("gives {} entries, whose angles alone take {:.2f} GiB of the {:.2f} "
                          "allowed; lower it, or "
                          "raise compute.memory_gib (the limit is two billion entries)",
                          with_commas(static_cast<size_t>(entries)), bytes / bytes_per_gib,
                          work.resources.memory_bytes / bytes_per_gib));
  }
}

void add_projected(Workspace& work, const PhaseConfig& phase, const Pipeline& pipeline,
                   LoadedPhases& loaded) {
  const Detector detector = make_detector(work.config, work.scan).binned(pipeline.binning());
  LoadedMaster master = load_master(work, phase, detector);
  const Symmetry symmetry = Symmetry::of_space_group(master.info.structure.space_group);
  const size_t steps = work.config.cubochoric_steps;
  check_dictionary_fits(work, loaded.dictionary, cubochoric_count(steps, symmetry));
  loaded.dictionary.add_phase({phase.file.string(), cubochoric_grid(steps, symmetry, work.pool),
                               std::move(master.projector)},
                              symmetry);
  loaded.infos.push_back(std::move(master.info));
}

/// A stored dictionary brings its own geometry, and the config cannot change it.
void warn_of_other_geometry(Workspace& work, const PhaseConfig& phase, const Pipeline& pipeline,
                            const StoredDictionary& stored) {
  const auto warn = [&](const std::string& difference) {
    work.monitor.warn(
        fmt::format("{} was simulated {}; orientations will be off unless it is right",
                    phase.file.string(), difference));
  };
  if (const std::optional<PatternCentre> full = known_pc(work.config, work.scan);
      full && stored.pc) {
    const PatternCentre pc =
        Detector{pipeline.input_shape(), *full, {}}.binned(pipeline.binning()).pc;
    if (std::hypot(pc.x - stored.pc->x, pc.y - stored.pc->y, pc.z - stored.pc->z) > 0.01) {
      warn(fmt::format(
          "for the PC ({:.3f}, {:.3f}, {:.3f}), not the scan's ({:.3f}, {:.3f}, {:.3f})",
          stored.pc->x, stored.pc->y, stored.pc->z, pc.x, pc.y, pc.z));
    }
  }
  const DetectorConfig& given = work.config.detector;
  const std::optional<double> tilt = given.tilt_deg ? given.tilt_deg : work.scan.tilt_deg;
  if (tilt && stored.tilt_deg && std::abs(*tilt - *stored.tilt_deg) > 0.2) {
    warn(fmt::format("for a detector tilt of {:g} deg, not the scan's {:g}", *stored.tilt_deg,
                     *tilt));
  }
  if (stored.masked && given.mask == MaskKind::none) {
    work.monitor.warn(fmt::format("{} has a circular mask; set detector.mask = \"circle\" to match",
                                  phase.file.string()));
  }
}

void add_stored(Workspace& work, const PhaseConfig& phase, const Pipeline& pipeline,
                LoadedPhases& loaded) {
  StoredDictionary stored = read_emsoft_dictionary(phase.file);
  if (stored.patterns->shape() != pipeline.output_shape()) {
    throw InputError(fmt::format(
        "{}: its patterns are {} pixels, but those of {} are {} after preprocessing; simulate the "
        "dictionary at that size, or change the 'bin' stages",
        phase.file.string(), to_string(stored.patterns->shape()),
        work.config.scan.location.file.string(), to_string(pipeline.output_shape())));
  }
  warn_of_other_geometry(work, phase, pipeline, stored);
  loaded.dictionary.add_phase(
      {phase.file.string(), std::move(stored.angles), std::move(stored.patterns)},
      Symmetry::of_space_group(stored.structure.space_group));
  loaded.infos.push_back({phase.name, std::move(stored.structure)});
}

}  // namespace

LoadedMaster load_master(Workspace& work, const PhaseConfig& phase, const Detector& detector) {
  const MasterPattern master = read_emsoft_master(phase.file, phase.energies);
  const Symmetry symmetry = Symmetry::of_space_group(master.structure.space_group);
  if (const double agreement = symmetry_agreement(*work.backend, master, symmetry);
      agreement < 0.8) {
    work.monitor.warn(fmt::format(
        "{} lacks the symmetry of its space group {} (equivalent views correlate at {:.2f}), so "
        "orientations may be wrong; check the crystal's setting",
        phase.file.string(), master.structure.space_group, agreement));
  }
  return {{phase.name, master.structure}, Projector(*work.backend, master, detector)};
}

LoadedPhases load_phases(Workspace& work, const Pipeline& pipeline) {
  LoadedPhases loaded;
  for (const PhaseConfig& phase : work.config.phases) {
    work.monitor.throw_if_stopped();
    (phase.has_master ? add_projected : add_stored)(work, phase, pipeline, loaded);
  }
  return loaded;
}

}  // namespace kikudex

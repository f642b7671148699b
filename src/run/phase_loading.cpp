#include "run/phase_loading.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "core/text.hpp"
#include "crystal/cif.hpp"
#include "crystal/contents.hpp"
#include "crystal/sampling.hpp"
#include "indexing/policy.hpp"
#include "indexing/setup/pseudo_symmetry.hpp"
#include "io/masters/crystal_file.hpp"
#include "io/masters/emsoft_dictionary.hpp"
#include "io/masters/sht_master.hpp"
#include "io/namelists/angle_list.hpp"
#include "run/crystal_master.hpp"
#include "run/fit/voltage.hpp"
#include "run/phase_hand.hpp"
#include "run/scan_orientations.hpp"
#include "simulation/cube_master.hpp"

namespace kikudex {
namespace {

/// This runs before the dictionary's angles are allocated.
void check_dictionary_fits(const Workspace& work, std::span<const Phase> phases) {
  double entries = 0;
  for (const Phase& phase : phases)
    entries +=
        phase.angles ? 0 : cubochoric_count(work.config().search.cubochoric_steps, phase.symmetry);
  // The angles are held twice, while they are gathered and for the result.
  const double bytes = 2 * entries * sizeof(PackedEuler), memory = work.device->memory_bytes;
  if (bytes > 0.8 * memory || entries > 0.99 * std::numeric_limits<std::int32_t>::max()) {
    work.config().fail(
        "search.cubochoric_steps",
        fmt::format("gives {} entries, whose Euler angles alone need {:.2f} GiB, with {:.2f} GiB "
                    "allowed in total; "
                    "lower it, or raise compute.memory_gib (the limit is two billion entries)",
                    with_commas(static_cast<size_t>(entries)), bytes / bytes_per_gib,
                    memory / bytes_per_gib));
  }
}

/// A stored dictionary brings its own geometry, and the config cannot change it.
void warn_of_other_geometry(const Workspace& work, const PhaseConfig& phase,
                            const StoredDictionary& stored, Monitor& monitor) {
  const auto warn = [&](const std::string& difference) {
    monitor.warn(
        fmt::format("{} was simulated {}; the orientations will be wrong unless the dictionary's "
                    "value is the true one",
                    phase.file.string(), difference));
  };
  if (work.resolved.has_pc && stored.pc) {
    const PatternCentre pc =
        work.resolved.geometry.detector.binned(work.set_up().pipeline.binning()).pc;
    if (std::hypot(pc.x - stored.pc->x, pc.y - stored.pc->y, pc.z - stored.pc->z) >
        policy::harmless_stored_pc_shift) {
      warn(fmt::format(
          "for the PC ({:.3f}, {:.3f}, {:.3f}), not the scan's ({:.3f}, {:.3f}, {:.3f})",
          stored.pc->x, stored.pc->y, stored.pc->z, pc.x, pc.y, pc.z));
    }
  }
  const DetectorConfig& given = work.config().detector;
  const auto compare = [&](std::string_view key, std::optional<double> simulated,
                           std::optional<double> in_config, std::optional<double> in_file) {
    const std::optional<double> known = in_config ? in_config : in_file;
    if (known && simulated && std::abs(*known - *simulated) > policy::harmless_tilt_deg) {
      warn(fmt::format("with detector.{} = {:g}, not the scan's {:g}", key, *simulated, *known));
    } else if (!simulated && known.value_or(0) != 0) {
      monitor.note(
          fmt::format("{} does not record its detector.{}; make sure that it was simulated with "
                      "the scan's value, {:g}",
                      phase.file.string(), key, known.value_or(0)));
    }
  };
  const ScanFile& scan = work.file;
  compare("sample_tilt", stored.sample_tilt_deg, given.sample_tilt_deg, scan.sample_tilt_deg);
  compare("tilt", stored.tilt_deg, given.tilt_deg, scan.tilt_deg);
  compare("azimuthal", stored.azimuthal_deg, given.azimuthal_deg, scan.azimuthal_deg);
  compare("twist", stored.twist_deg, given.twist_deg, scan.twist_deg);
  if (stored.masked && (given.mask == MaskKind::none || given.mask == MaskKind::automatic)) {
    monitor.warn(fmt::format("{} has a circular mask; set detector.mask = \"circle\" to match",
                             phase.file.string()));
  }
}

Phase stored_phase(const Workspace& work, const PhaseConfig& phase, Monitor& monitor) {
  StoredDictionary stored = read_emsoft_dictionary(phase.file);
  warn_of_other_geometry(work, phase, stored, monitor);
  correct_dictionary_hand(phase.file, stored, monitor);
  return {.info = {phase.name, stored.structure},
          .origin = phase.file.string(),
          .symmetry = Symmetry::of(stored.structure),
          .angles = std::make_shared<std::vector<PackedEuler>>(std::move(stored.angles)),
          .stored = std::move(stored.patterns)};
}

MasterPattern stored_master(const PhaseConfig& phase, Monitor& monitor) {
  const auto refuse = [&](std::string_view key, std::string_view reason) {
    throw InputError(
        fmt::format("{}: {}; leave {} out of its phase", phase.file.string(), reason, key));
  };
  if (!is_sht_file(phase.file)) {
    if (phase.ring_shift.value_or(false))
      refuse("ring_shift", "only an .sht master can have its rings shifted");
    return read_emsoft_master(phase.file, phase.energies);
  }
  MasterPattern master = read_sht_master(phase.file, phase.ring_shift, monitor);
  if (phase.energies && !(phase.energies->holds(master.energies.lowest_kev) &&
                          phase.energies->holds(master.energies.highest_kev))) {
    refuse("energy_kev", "an .sht master is already summed over its energies");
  }
  return master;
}

MasterPattern load_master(const PhaseConfig& phase, const Illumination& beam,
                          const MasterMaker& maker, Device& device) {
  Monitor& monitor = maker.monitor;
  if (phase.source == PhaseSource::crystal) {
    const MasterSettings settings{.beam = beam,
                                  .min_spacing_angstrom = phase.min_spacing_angstrom,
                                  .energies = phase.energies};
    return maker.make(phase.file.string(), crystal_of(phase, monitor), settings).summed();
  }
  MasterPattern master = phase.held.any() ? *phase.held.master : stored_master(phase, monitor);
  report_master_hand(phase.file, master.structure, monitor);
  const Symmetry symmetry = Symmetry::of(master.structure);
  if (const double agreement = symmetry_agreement(*device.backend, master, symmetry);
      agreement < policy::least_symmetry_agreement) {
    monitor.warn(
        fmt::format("{} lacks the symmetry of its space group {} (equivalent patterns have a "
                    "correlation of {:.2f}, where nearly 1 is expected), so "
                    "orientations may be wrong; check the crystal's setting",
                    phase.file.string(), master.structure.space_group, agreement));
  }
  return master;
}

Phase projected_phase(const Config& config, const PhaseConfig& listed, const Illumination& beam,
                      Device& device, Monitor& monitor, Team* team = nullptr) {
  const MasterMaker maker{config.compute.cache, device.memory_bytes, device.pool, monitor, team};
  auto master = std::make_shared<const MasterPattern>(load_master(listed, beam, maker, device));
  const bool is_crystal = listed.source == PhaseSource::crystal;
  const bool is_unnamed = is_crystal && listed.has_file() && listed.name == listed.file.stem();
  Phase phase{{is_unnamed ? phase_name_for(listed.file) : listed.name, master->structure},
              listed.file.string(),
              Symmetry::of(master->structure),
              master,
              sharp_cube_map(*device.backend, *master)};
  if (is_crystal) phase.simulated_kv = beam.kv;
  if (!listed.orientations.empty())
    phase.angles = std::make_shared<std::vector<PackedEuler>>(read_angle_list(listed.orientations));
  return phase;
}

void check_exhaustive_search(const Workspace& work, std::span<const Phase> phases,
                             Monitor& monitor) {
  const SearchSettings& search = work.config().search;
  if (work.resolved.purpose != Purpose::index || search.mode != SearchMode::exhaustive) return;
  check_dictionary_fits(work, phases);
  if (search.cubochoric_steps < policy::coarsest_safe_steps &&
      std::ranges::any_of(phases, [](const Phase& phase) { return !phase.angles; })) {
    monitor.warn(
        fmt::format("search.cubochoric_steps = {} is so coarse that many points may get a wrong "
                    "orientation; use {} or more",
                    search.cubochoric_steps, policy::coarsest_safe_steps));
  }
}

}  // namespace

std::vector<Phase> load_phases(const Workspace& work, Monitor& monitor) {
  const Config& config = work.config();
  std::vector<Phase> phases;
  for (const PhaseConfig& listed : config.phases) {
    monitor.throw_if_stopped();
    phases.push_back(
        listed.has_master()
            ? projected_phase(config, listed,
                              beam_of(work, config.scan.kv.value_or(Illumination().kv)),
                              *work.device, monitor)
            : stored_phase(work, listed, monitor));
  }
  if (work.resolved.purpose == Purpose::dictionary) check_dictionary_fits(work, phases);
  if (!config.all_have_masters() && work.resolved.geometry.variation.any()) {
    monitor.warn(
        "the pattern centre varies over the map, which a stored dictionary cannot follow; give "
        "every phase a master");
  }
  return phases;
}

Illumination beam_of(const Workspace& work, double kv) {
  return illumination(kv, work.resolved.geometry.detector.angles.sample_tilt_deg,
                      work.config().scan.thickness_nm);
}

Phase load_stored_master(const Workspace& work, const PhaseConfig& phase, Monitor& monitor) {
  return projected_phase(work.config(), phase, {}, *work.device, monitor);
}

Structure crystal_of(const PhaseConfig& phase, Monitor& monitor) {
  const std::string name = phase.file.string();
  return phase.held.any()
             ? completed(structure_from_cif(phase.held.cif, name, monitor), name, monitor)
             : load_crystal(name, monitor);
}

std::vector<Phase> PhaseStore::masters(const Config& config, const Illumination& beam,
                                       Device& device, Call& call) {
  std::unique_lock lock(mutex_, std::defer_lock);
  // The thread sanitizer of GCC 12 does not see a lock that is taken by the steady clock.
  while (!lock.try_lock_until(std::chrono::system_clock::now() + std::chrono::milliseconds(100)))
    call.monitor.throw_if_stopped();
  const Illumination key = config.has_crystals() ? beam : Illumination();
  if (const auto kept = by_beam_.find(key); kept != by_beam_.end()) {
    for (const std::string& warning : kept->second.warnings) call.monitor.warn(warning);
    return kept->second.phases;
  }
  WarningRecorder monitor(call.monitor);
  std::vector<Phase> phases;
  for (const PhaseConfig& listed : config.phases) {
    call.monitor.throw_if_stopped();
    phases.push_back(projected_phase(config, listed, beam, device, monitor, team_));
  }
  for (size_t i = 0; i < phases.size(); ++i) {
    phases[i].pseudo_symmetry = find_pseudo_symmetry(
        {device, call}, phases[i], config.phases[i].pseudo_symmetry, call.remember);
  }
  by_beam_[key] = {phases, monitor.warnings()};
  return phases;
}

std::vector<Phase> prepare_phases(const Workspace& work, double kv, Call& call, PhaseStore& store) {
  std::vector<Phase> phases =
      work.config().all_have_masters()
          ? store.masters(work.config(), beam_of(work, kv), *work.device, call)
          : load_phases(work, call.monitor);
  check_exhaustive_search(work, phases, call.monitor);
  return phases;
}

void follow_fitted_voltage(const Workspace& work, const Fitted& fitted, Call& call,
                           PhaseStore& store, std::vector<Phase>& phases) {
  if (fitted.kv > 0)
    phases = store.masters(work.config(), beam_of(work, fitted.kv), *work.device, call);
}

std::vector<Phase> prepare_masters(const Workspace& work, Call& call, PhaseStore* store) {
  if (!work.config().all_have_masters())
    work.config().fail("phase",
                       "has a stored dictionary, whose geometry is fixed; this command needs a "
                       "master or a crystal for every phase");
  PhaseStore own;
  return prepare_phases(work, find_voltage(work, call), call, store != nullptr ? *store : own);
}

std::vector<PhaseInfo> infos_of(std::span<const Phase> phases) {
  std::vector<PhaseInfo> infos(phases.size());
  std::ranges::transform(phases, infos.begin(), &Phase::info);
  return infos;
}

Scan with_starts(const Workspace& work, std::span<const Phase> phases, Monitor& monitor) {
  Scan scan = work.scan();
  if (work.config().start.empty()) return scan;
  const auto known = std::make_shared<KnownOrientations>(read_known_orientations(
      work.config().start, work.file.group, scan.grid, scan.region, infos_of(phases), monitor));
  scan.start_of = [known](size_t point) -> std::optional<Start> {
    if (known->phase[point] < 0) return std::nullopt;
    return Start{static_cast<size_t>(known->phase[point]), unpack(known->angles[point])};
  };
  return scan;
}

}  // namespace kikudex

#pragma once

#include "indexing/indexer.hpp"
#include "run/workspace.hpp"

namespace kikudex {

/// Reads or simulates each. Warns of a master or a dictionary that does not suit the scan.
std::vector<Phase> load_phases(const Workspace& work, Monitor& monitor);

/// What the workspace's crystals are simulated for, at a voltage.
Illumination beam_of(const Workspace& work, double kv);

/// One phase whose master is in a file or in memory.
Phase load_stored_master(const Workspace& work, const PhaseConfig& phase, Monitor& monitor);

/// A crystal's structure, from its file, its name or its text.
Structure crystal_of(const PhaseConfig& phase, Monitor& monitor);

/// Keeps the prepared phases of one config from scan to scan. Several threads may use it.
class PhaseStore {
 public:
  /// The members of a team share the simulation of a master, so all of them must make the same
  /// calls. The team must outlive those calls.
  void work_in(Team& team) { team_ = &team; }

  /// Every phase must have a master. The beam counts only for crystals. Each call gives the
  /// warnings of the preparation, because each scan's result must record them.
  std::vector<Phase> masters(const Config& config, const Illumination& beam, Device& device,
                             Call& call);

 private:
  struct Prepared {
    std::vector<Phase> phases;
    std::vector<std::string> warnings;
  };

  Team* team_ = nullptr;
  std::timed_mutex mutex_;
  std::map<Illumination, Prepared> by_beam_;
};

/// Loads the phases with each master's pseudo-symmetry, which only a search needs. Crystals are
/// simulated at `kv`, which find_voltage() gives.
std::vector<Phase> prepare_phases(const Workspace& work, double kv, Call& call, PhaseStore& store);

/// Replaces the phases by those at a fit's voltage, if it has one.
void follow_fitted_voltage(const Workspace& work, const Fitted& fitted, Call& call,
                           PhaseStore& store, std::vector<Phase>& phases);

/// As prepare_phases(), at the voltage that it finds. Throws InputError if a phase has no master.
std::vector<Phase> prepare_masters(const Workspace& work, Call& call, PhaseStore* store = nullptr);

std::vector<PhaseInfo> infos_of(std::span<const Phase> phases);

/// The workspace's scan, with the orientations of search.start if that is set.
Scan with_starts(const Workspace& work, std::span<const Phase> phases, Monitor& monitor);

}  // namespace kikudex

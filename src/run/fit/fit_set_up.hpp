#pragma once

#include <optional>
#include <span>

#include "indexing/setup/calibration.hpp"
#include "indexing/setup/diagnosis.hpp"
#include "run/workspace.hpp"

namespace kikudex {

/// All that the fixed sample shows of a set-up. `index`, `check` and `calibrate` all go by it.
struct Examination {
  Fitted fitted{};
  Diagnosis faults{};
  /// None unless some geometry explains the patterns. It has no list of pattern centres, but the
  /// plane that comes closest to the file's.
  std::optional<Calibration> calibration{};
  std::string vendor_fact{};  ///< How the scan's own orientations compare, if it has any.
};

/// It computes on the host, so that all devices get the same. Every phase must have a master. If
/// the fit has a voltage, the search needs the phases at that one.
Examination examine_set_up(const Workspace& work, std::span<const Phase> phases, Call& call);

/// The fit for a run, with the faults as its warnings. Throws SetUpError for those that stop it.
Fitted fit_set_up(const Workspace& work, std::span<const Phase> phases, Call& call);

/// Gives the fit's changes as notes, and its warnings.
void announce(const Fitted& fitted, Monitor& monitor);

}  // namespace kikudex

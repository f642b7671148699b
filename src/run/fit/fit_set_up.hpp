#pragma once

#include <optional>
#include <span>

#include "indexing/setup/calibration.hpp"
#include "indexing/setup/diagnosis.hpp"
#include "run/workspace.hpp"

namespace kikudex {

/// All that the fixed sample shows about a set-up. `index`, `check` and `calibrate` all use it.
struct Examination {
  Fitted fitted{};
  Diagnosis faults{};
  /// None unless some geometry explains the patterns. It has no list of pattern centres, but the
  /// plane that comes closest to the file's.
  std::optional<Calibration> calibration{};
  std::string vendor_fact{};  ///< How the scan's own orientations compare, if it has any.
};

/// It computes on the host, so that the result is the same on all devices. Every phase must have a
/// master. If the result has a fitted voltage, the caller must load the phases at that voltage.
Examination examine_set_up(const Workspace& work, std::span<const Phase> phases, Call& call);

/// The fit for a run, with the faults as its warnings. Throws SetUpError for faults that stop a
/// run.
Fitted fit_set_up(const Workspace& work, std::span<const Phase> phases, Call& call);

/// Gives the fit's changes as notes, and its warnings.
void announce(const Fitted& fitted, Monitor& monitor);

}  // namespace kikudex

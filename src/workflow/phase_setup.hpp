#pragma once

#include <vector>

#include "indexing/dictionary.hpp"
#include "scan/results.hpp"
#include "workflow/workspace.hpp"

namespace kikudex {

struct LoadedMaster {
  PhaseInfo info;
  Projector projector;
};

/// Warns if the master lacks the symmetry of its space group.
LoadedMaster load_master(Workspace& work, const PhaseConfig& phase, const Detector& detector);

struct LoadedPhases {
  std::vector<PhaseInfo> infos;
  Dictionary dictionary;
};

/// Every phase's dictionary, at the size of the processed patterns.
LoadedPhases load_phases(Workspace& work, const Pipeline& pipeline);

}  // namespace kikudex

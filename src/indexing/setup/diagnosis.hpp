#pragma once

// What is wrong with a set-up. `index`, `check` and the report all say it through these types.

#include <string>
#include <vector>

#include "core/parameters.hpp"
#include "indexing/policy.hpp"

namespace kikudex {

struct Fault {
  enum class Kind : std::uint8_t {
    // A sample shows these, and they stop a run.
    no_pc,
    wrong_phase,
    wrong_voltage,
    pc_convention,
    mirrored,
    tilted,
    reversed_contrast,
    swapped_map,
    // The run goes on despite these.
    no_bands,
    pc_off,
    corrected_voltage,
    // Single points, or the finished map, show these.
    unknown_phase,
    left_out,
    unusable_patterns,
    some_at_chance,
    most_at_chance,

    lone_points,
    close_rivals,
    not_judged,
  };

  bool stops() const { return kind < Kind::no_bands; }

  Kind kind;
  std::string cause;  ///< For people. It starts in lower case, and has no full stop.
  /// Alternative fixes, each a part of a config. If there are several, they fit equally well.
  std::vector<Parameters> fixes{};
};

using Diagnosis = std::vector<Fault>;

/// Counts of a finished map's points. Those after `unknown` are of the indexed points, if known.
struct MapEvidence {
  size_t tried = 0;
  size_t unusable = 0;
  size_t chance = 0;
  size_t unknown = 0;  ///< Of a phase that is not listed.

  size_t lone = 0;  ///< They agree with no neighbour.
  size_t close_phases = 0;
  size_t close_orientations = 0;
  bool judged = true;  ///< Against chance.
};

Diagnosis diagnose_map(const MapEvidence& map);

}  // namespace kikudex

#pragma once

#include <cstdint>
#include <span>
#include <vector>
#include "scan/results.hpp"

namespace kikudex {

struct PhaseMatch {
  std::int32_t phase = -1;  ///< -1 for none.
  SymmetryOp axes;          ///< Multiplies an orientation, to give it on that phase's axes.
};

/// For each of `theirs`, the one of `ours` that is the same phase, by the rules of docs/maps.md. No
/// phase is taken twice.
std::vector<PhaseMatch> match_phases(std::span<const PhaseInfo> theirs,
                                     std::span<const PhaseInfo> ours);

}  // namespace kikudex

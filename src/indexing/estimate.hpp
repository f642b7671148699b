#pragma once

#include <span>

#include "indexing/preparation.hpp"
#include "scan/results.hpp"

namespace kikudex {

/// From the best matches of a batch of patterns to a phase and an orientation for each. `matches`
/// has settings.keep for each pattern, best first.
Results estimate_orientations(const Preparation& run, const Buffer& patterns,
                              const UsableFlags& usable, std::span<const Match> matches);

}  // namespace kikudex

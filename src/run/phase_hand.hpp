#pragma once

// The handedness and polarity of stored masters and dictionaries. They matter only for crystals
// without a centre of symmetry.

#include <filesystem>
#include <optional>

#include "config/config.hpp"
#include "core/monitor.hpp"
#include "io/masters/emsoft_dictionary.hpp"

namespace kikudex {

/// Says if the master was corrected on reading, or if another program's may have the wrong hand.
void report_master_hand(const std::filesystem::path& path, const Structure& structure,
                        Monitor& monitor);

/// Gives the patterns of an inverted dictionary the orientations that they really show. Those of a
/// chiral crystal show the other enantiomorph, which gets a warning.
void correct_dictionary_hand(const std::filesystem::path& path, StoredDictionary& dictionary,
                             Monitor& monitor);

/// Whether version 0.1.0 gave this phase the other hand.
bool has_corrected_hand(const PhaseConfig& phase);

/// A warning if the result or shard with this identity may have the wrong handedness of version
/// 0.1.0.
std::optional<std::string> doubt_of_hand(const std::string& identity,
                                         std::span<const PhaseInfo> phases);

}  // namespace kikudex

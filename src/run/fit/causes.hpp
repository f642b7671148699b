#pragma once

// Faults of a set-up that fit the patterns perfectly, each with the config lines that fix it.

#include <optional>

#include "indexing/setup/calibration.hpp"
#include "indexing/setup/diagnosis.hpp"
#include "run/workspace.hpp"

namespace kikudex {

/// A part of a config that sets one key.
inline Parameters setting(std::string_view section, std::string_view key, Parameters value) {
  Parameters fix;
  fix.get(section).set(key, std::move(value));
  return fix;
}

/// Whether a fitted pattern centre shows mirrored patterns, or a given one in another convention.
std::optional<Fault> explain_pc(const ResolvedConfig& resolved, const PatternCentre& fitted);

/// Whether patterns resemble those that would lie below them if the map had its rows and columns
/// swapped.
std::optional<Fault> find_swapped_map(const ScanReader& reader);

struct VendorComparison {
  std::string fact;  ///< Empty if the scan has no orientations to compare with.
  std::optional<Fault> fault;
};

/// A wrong tilt, or a mirror that leaves the pattern centre in its place, shows only against the
/// orientations that the scan's file or its metadata holds.
VendorComparison compare_with_vendor(const Workspace& work, const Calibration& calibration);

/// Indexed by the value of a Flip.
inline constexpr std::array mirror_words{"", "upside down", "mirrored left to right",
                                         "rotated by 180 degrees"};

/// Sets scan.flip so that the patterns are flipped once more.
inline Parameters flip_setting(const Config& config, Flip more) {
  constexpr std::array flips{"none", "vertical", "horizontal", "both"};
  return setting(
      "scan", "flip",
      Parameters(flips.at(static_cast<size_t>(more) ^ static_cast<size_t>(config.scan.flip))));
}

}  // namespace kikudex

#pragma once

// What `export`, `report` and `inspect` take from a finished result.

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "io/hdf5/file.hpp"
#include "stats/map_grains.hpp"

namespace kikudex {

/// Throws InputError if the file is not a result.
hdf5::File open_result(const std::filesystem::path& path);

/// The warnings of the run, and any that this version adds for the results of an earlier one.
std::vector<std::string> warnings_of_result(const std::filesystem::path& path,
                                            std::span<const PhaseInfo> phases);

/// The grains that the result holds; or, with a threshold, those that it gives. `map` is the
/// result's own.
MapGrains grains_of_result(const std::filesystem::path& path, const OrientationMap& map,
                           std::optional<double> threshold_deg);

}  // namespace kikudex

#pragma once

#include <filesystem>
#include <optional>
#include "core/monitor.hpp"
#include "core/parameters.hpp"
#include "scan/grid.hpp"
#include "scan/sample_rotation.hpp"

namespace kikudex {

/// From a list of an axis and degrees.
SampleRotation read_sample_rotation(const Parameters& value);

/// Whether the name ends in .ang, .ctf or .csv, in any letter case.
bool is_map_export(const std::filesystem::path& path);

/// Says before a run what write_export() will have to do to its map. Throws InputError if it cannot
/// write it.
void check_export(const std::filesystem::path& output, const Grid& grid, Monitor& monitor);

/// One of output.exports, from a finished result. For .ctf, a hexagonal map is made square.
void write_export(const std::filesystem::path& result, const std::filesystem::path& output,
                  const SampleRotation& rotation, bool overwrite, Monitor& monitor);

struct ExportRequest {
  std::filesystem::path result;
  std::filesystem::path output;
  std::optional<SampleRotation> rotation;  ///< By default, that of the result's config.
  bool overwrite = false;
  bool square = false;
  bool emsoft = false;  ///< EMsoft's dot-product file, whatever the output's name.
};

/// Returns the number of points written.
size_t export_result(const ExportRequest& request, Monitor& monitor);

}  // namespace kikudex

#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/monitor.hpp"
#include "scan/orientation_map.hpp"

namespace kikudex {

struct MapRequest {
  /// The scan to take from an HDF5 file that has several; the first if empty or absent.
  std::string group{};
  /// Of a result, only these further columns, as far as it has them.
  std::optional<std::vector<std::string>> columns{};
  /// Whether to accept a file that describes a map but holds none of its points, such as a .cpr.
  bool header_will_do = false;
};

/// Whether read_map() knows this kind of file. A vendor's HDF5 file may be a scan as well. False
/// for a file that cannot be opened.
bool is_map_file(const std::filesystem::path& path);

/// A result, .ang, .ctf, the orientations in an HDF5 file of EDAX, Oxford, Bruker, kikuchipy or
/// orix, or EMsoft's dot-product file. For a .cpr, see MapRequest.
OrientationMap read_map(const std::filesystem::path& path, Monitor& monitor,
                        const MapRequest& request = {});

}  // namespace kikudex

// Bruker's .h5.

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "io/scans/h5ebsd.hpp"
#include "io/scans/placement.hpp"

namespace kikudex {
namespace {

/// A region's points are stored in any order, with their rows and columns in the whole image.
void place_bruker_points(H5Ebsd& bruker, size_t points, Monitor& monitor) {
  for (const std::string prefix : {"EBSD/SEM/", "SEM/SEM "}) {
    const std::vector<double> rows = stored_values(bruker.group, prefix + "IY");
    const std::vector<double> columns = stored_values(bruker.group, prefix + "IX");
    if (rows.size() != points || columns.size() != points) continue;
    const double top = std::ranges::min(rows), left = std::ranges::min(columns);
    std::vector<std::optional<MapCell>> cells(points);
    for (size_t i = 0; i < points; ++i) {
      const double row = rows[i] - top, column = columns[i] - left;
      if (row < 1e10 && column < 1e10) {
        cells[i] = MapCell{static_cast<size_t>(row), static_cast<size_t>(column)};
      }
    }
    if (place_in_cells(bruker.scan, Lattice::square, cells)) return;
    monitor.warn(
        fmt::format("{}: IX and IY do not form a map, so the patterns are taken row by row",
                    bruker.ebsd.label()));
  }
}

}  // namespace

ScanFile read_bruker_scan(const hdf5::File& file, const ScanLocation& location, Monitor& monitor) {
  H5Ebsd bruker(file, location.group, monitor);
  ScanFile& scan = bruker.scan;
  scan.format = "bruker-h5";
  bruker.open_patterns("RawPatterns", "PatternHeight", "PatternWidth",
                       "convert the .bcf file to HDF5 again, with its patterns");
  bruker.read_grid("NROWS", "NCOLS", "YSTEP", "XSTEP");
  bruker.read_background("StaticBackground");
  const VendorHeader stated = read_bruker_header(bruker.group);
  bruker.take_geometry(stated);
  place_bruker_points(bruker, std::max(scan.patterns->count(), stated.pcs[0].size()), monitor);
  return std::move(scan);
}

}  // namespace kikudex

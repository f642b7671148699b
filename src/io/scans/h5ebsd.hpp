#pragma once

// What the HDF5 layouts with a group SCAN/EBSD/{Data,Header} have in common.

#include "io/scans/readers.hpp"
#include "io/vendors/headers.hpp"

namespace kikudex {

/// One of a file's scans, while it is being read.
class H5Ebsd {
 public:
  /// An empty `wanted` means the first scan.
  H5Ebsd(const hdf5::File& file, std::string_view wanted, Monitor& monitor);

  ScanFile scan;
  hdf5::Group group;  ///< The scan's.
  hdf5::Group ebsd;
  hdf5::Group header;

  /// Opens Data/NAME. A flat dataset takes its pattern size from the header's keys `height` and
  /// `width`. If there are no patterns, the NoPatterns error ends with `fix`.
  void open_patterns(const std::string& name, const std::string& height, const std::string& width,
                     std::string_view fix);

  /// From the header's values under these keys.
  void read_grid(const std::string& rows, const std::string& columns, const std::string& step_y,
                 const std::string& step_x);

  void read_background(const std::string& name);

  /// After the patterns and the grid, and before they are placed.
  void take_geometry(const VendorHeader& stated);

  /// Places the patterns by two datasets of positions, if they are there and make sense.
  void place_by(const std::string& y, const std::string& x);

 private:
  Monitor& monitor_;
};

}  // namespace kikudex

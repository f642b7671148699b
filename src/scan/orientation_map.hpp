#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "scan/grid.hpp"
#include "scan/pc_convention.hpp"
#include "scan/results.hpp"
#include "scan/stated_set_up.hpp"

namespace kikudex {

/// The set-up as a map's file gives it.
struct MapGeometry : StatedSetUp {
  /// In the file's own convention, since converting it takes the patterns' shape. The mean, if it
  /// varies.
  std::optional<std::array<double, 3>> pc;
  PcConvention pc_convention = PcConvention::bruker;
  double pixel_size_um = 0;  ///< For EMsoft's conventions.
  std::optional<Shape> pattern_shape;
};

inline constexpr std::array<const char*, 3> pc_columns{"pcx", "pcy", "pcz"};

/// A result of ours or another program's map, in our frames.
struct OrientationMap {
  std::string format;      ///< For people: "Oxford .ctf".
  bool is_result = false;  ///< Ours. Another program's phases are known only by their Laue class.
  Grid grid;               ///< Of the whole scan. It has no holes: such points are not indexed.
  Block region;            ///< The points held, in the order of grid.points_in(region).
  std::vector<PhaseInfo> phases;
  std::vector<PackedEuler> angles;  ///< Where not indexed: zeros, or a result's best guess.
  std::vector<std::int32_t> phase;  ///< -1 where not indexed.
  /// A result's further columns by their names. Other maps may have "score", "ci", "iq", "fit",
  /// "mad", "bands", "bc" and "bs", with NaN where the file lacks a point; and "pcx", "pcy" and
  /// "pcz" in their own convention, if it varies.
  std::map<std::string, std::vector<float>> columns;
  MapGeometry geometry;

  size_t size() const { return phase.size(); }

  /// Whether it is one row or one column of several points.
  bool is_line() const {
    return size() > 1 && std::min(region.shape.rows, region.shape.columns) == 1;
  }

  /// Null if the map has no such column.
  const std::vector<float>* column(const std::string& name) const;

  /// Where in the lists a place of the grid is; none if the map does not hold it.
  std::optional<size_t> index_of(size_t row, size_t column_number) const;
};

/// For messages: "a hexagonal map of 3 x 4".
std::string describe_grid(const Grid& grid);

/// In a list of a map's indices: none of them.
inline constexpr size_t no_point = static_cast<size_t>(-1);

/// Makes the map's lists those of its points sources[0], sources[1], ... The caller gives it the
/// grid and the region that go with them.
void select_points(OrientationMap& map, const std::vector<size_t>& sources);

/// Throws InputError for a grid that resample_square() refuses.
void require_resampling(const Grid& grid);

/// Puts a hexagonal map on a square grid with the step that it has along x. Each new point is a
/// copy of the nearest old one, whose indices are returned.
std::vector<size_t> resample_square(OrientationMap& map);

/// Makes the map's region a map of its own. A hexagonal one that starts with a shifted row gains a
/// row of points that are not indexed. Returns the old index of each point, or no_point.
std::vector<size_t> crop_to_region(OrientationMap& map);

/// For each point of a region of a grid, the index of the same point in a map, or no_point. None
/// unless the two are of one shape, or one is the other's region cropped, or one is the other's
/// points in a line.
std::optional<std::vector<size_t>> paired_points(const Grid& grid, const Block& region,
                                                 const OrientationMap& map);

}  // namespace kikudex

#pragma once

#include "scan/orientation_map.hpp"

namespace kikudex::report {

/// Which point of a map each pixel of a picture shows.
struct Raster {
  Matrix<size_t> points;  ///< Indices into the map's lists, or no_point.
  Micrometres extent;     ///< What the picture covers.
  bool thinned = false;   ///< Some points have no pixel.
};

/// For a figure. A larger map is sampled evenly. A hexagonal map is laid like bricks, and a line
/// scan runs from left to right.
Raster figure_raster(const OrientationMap& map, double most_pixels);

/// A pixel for each point. A hexagonal map is resampled to square pixels of its step along x.
Matrix<size_t> whole_raster(const OrientationMap& map);

}  // namespace kikudex::report

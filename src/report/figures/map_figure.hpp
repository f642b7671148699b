#pragma once

#include "report/figures/boundary_lines.hpp"
#include "report/figures/layers.hpp"
#include "report/figures/raster.hpp"

namespace kikudex::report {

/// How finely the maps of a report are drawn.
struct MapDetail {
  double most_pixels = 0;
  size_t most_lines = 0;  ///< Of boundaries. If there are more, none are drawn.
  /// A smaller map is enlarged to so many pixels along its longer side, because many programs would
  /// blur it.
  size_t least_side = 0;
};

/// Draws the layers of one run. Any thread may call.
class MapPainter {
 public:
  /// The run must outlive this.
  MapPainter(const StoredRun& run, const MapDetail& detail);

  const Raster& raster() const { return raster_; }

  /// The map with its boundaries and its scale bar, at most `height` high without the bar.
  Drawing draw_map(const Layer& layer, double height) const;
  /// The same with the legends.
  Drawing draw(const Layer& layer) const;

 private:
  const StoredRun& run_;
  Raster raster_;
  size_t magnification_;
  BoundaryLines lines_;
};

}  // namespace kikudex::report

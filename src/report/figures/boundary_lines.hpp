#pragma once

#include <string>
#include <vector>

#include "report/figures/layers.hpp"

namespace kikudex::report {

/// The boundaries of a map as lines between the pixels of its picture.
class BoundaryLines {
 public:
  /// `points` is the point under each pixel. The boundaries must outlive this.
  BoundaryLines(const Boundaries& boundaries, const Matrix<size_t>& points, size_t most_lines);

  /// Over a picture of this size, whose corner is the origin.
  std::string draw(Overlay overlay, double width, double height) const;
  /// Each kind that the map has, with its share of the length of all boundaries.
  Drawing legend(Overlay overlay) const;

 private:
  const Boundaries& boundaries_;
  Shape pixels_;
  /// By kind: the horizontal and the vertical lines, in pixels. There are none if they are too
  /// many.
  std::vector<std::array<std::string, 2>> paths_;
};

}  // namespace kikudex::report

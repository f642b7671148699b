#pragma once

#include <array>
#include <string>
#include <vector>

#include "report/figures/figure.hpp"

namespace kikudex::report {

struct Axis {
  /// From 0 to a round number that is at least `highest`, which is positive.
  static Axis up_to(double highest, std::string label = "");

  std::vector<double> ticks() const;
  /// With as many decimals as the ticks need.
  std::string text(double value) const;
  /// From 0 at the low end to 1 at the high end.
  double place_of(double value) const { return (value - low) / (high - low); }

  double low = 0;
  double high = 1;
  double tick = 1;
  std::string label{};
};

/// Bars and a line, which share two axes. The names and the labels are SVG text.
struct Chart {
  Drawing draw() const;

  Axis x;
  std::string y_label;
  std::vector<double> edges;  ///< Of the bars: one more than there are heights.
  std::vector<double> heights;
  std::string bars_name;
  std::vector<std::array<double, 2>> line;
  std::string line_name;
  std::string title;
};

}  // namespace kikudex::report

#pragma once

#include <cstdint>
#include <string>

namespace kikudex::report {

/// The width of every figure, in its own units. In a file it is 85 mm, one column of a journal.
inline constexpr double figure_width = 400;

/// SVG elements that fill the figure's width from y = 0 down.
struct Drawing {
  void add_below(const Drawing& part);

  std::string elements;
  double height = 0;
};

/// The part of the page that a figure belongs to.
enum class Section : std::uint8_t { orientation, microstructure, quality, detectors };

/// What is known of a figure before it is drawn. The title and the caption are plain text.
struct Heading {
  Section section;
  std::string name;  ///< Of its files.
  std::string title;
  std::string caption;
};

/// An <svg> element with the title above the drawing. It needs no style sheet, so it can also be a
/// file.
std::string svg_figure(const Heading& heading, const Drawing& drawing);

/// A <figure> of the page, with the caption.
std::string html_figure(const Heading& heading, const Drawing& drawing);

}  // namespace kikudex::report

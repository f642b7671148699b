#include "report/figures/figure.hpp"

#include <fmt/format.h>
#include <cmath>

#include "report/markup.hpp"

namespace kikudex::report {

void Drawing::add_below(const Drawing& part) {
  elements += svg_group(0, height, part.elements);
  height += part.height;
}

std::string svg_figure(const Heading& heading, const Drawing& drawing) {
  const std::string title = escaped(heading.title);
  Drawing all;
  if (!title.empty())
    all = {svg_group(0, 0, svg_fitted_text(1, 16, title, 0.8 * figure_width),
                     R"(font-size="15" font-weight="bold")"),
           24};
  all.add_below(drawing);
  const double height = std::ceil(all.height + 2);
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" width="85mm" height="{:.2f}mm" )"
      R"(viewBox="0 0 {} {}" role="img" aria-label="{}" font-family="Helvetica, Arial, sans-serif" font-size="13" fill="#222">)"
      "<desc>{}</desc>{}{}</svg>\n",
      85 * height / figure_width, figure_width, height, title, escaped(heading.caption),
      svg_box(0, 0, figure_width, height, "#fff"), all.elements);
}

std::string html_figure(const Heading& heading, const Drawing& drawing) {
  return fmt::format(
      "<figure id=\"{}\">{}<figcaption>{}<button>Save as SVG</button></figcaption></figure>\n",
      heading.name, svg_figure(heading, drawing), escaped(heading.caption));
}

}  // namespace kikudex::report

#include "report/figures/chart.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>
#include <utility>

#include "report/markup.hpp"

namespace kikudex::report {

Axis Axis::up_to(double highest, std::string label) {
  const double step = round_step(highest / 3);
  return {0, std::ceil(highest / step - 1e-9) * step, step, std::move(label)};
}

std::vector<double> Axis::ticks() const {
  std::vector<double> values;
  const long last = std::lround(std::floor(high / tick + 1e-6));
  for (long i = std::lround(std::ceil(low / tick - 1e-6)); i <= last; ++i)
    values.push_back(static_cast<double>(i) * tick);
  return values;
}

std::string Axis::text(double value) const {
  return fmt::format("{:.{}f}", value,
                     std::max(0, static_cast<int>(std::ceil(-std::log10(tick) - 1e-6))));
}

Drawing Chart::draw() const {
  constexpr double left = 52, width = figure_width - left - 16, top = 44, height = 150,
                   floor = top + height;
  constexpr std::string_view
      bar_colour = "#7f9fc4",
      line_style = R"(fill="none" stroke="#c4302b" stroke-width="1.6" stroke-linejoin="round")";
  double highest = std::ranges::max(heights);
  for (const auto& [place, value] : line) highest = std::max(highest, value);
  const Axis y = Axis::up_to(highest);
  const auto x_of = [&](double value) { return left + width * x.place_of(value); };
  const auto y_of = [&](double value) { return floor - height * y.place_of(value); };

  std::string bars, path, x_ticks, y_ticks;
  for (size_t i = 0; i < heights.size(); ++i) {
    const double span = x_of(edges[i + 1]) - x_of(edges[i]);
    bars += svg_box(x_of(edges[i]) + 0.05 * span, y_of(heights[i]), 0.9 * span,
                    floor - y_of(heights[i]), bar_colour);
  }
  for (const auto& [place, value] : line)
    path += fmt::format("{}{:.2f},{:.2f}", path.empty() ? 'M' : 'L', x_of(place), y_of(value));
  for (const double tick : x.ticks())
    x_ticks += svg_line(fmt::format("M{:.2f},{}v4", x_of(tick), floor)) +
               svg_text(x_of(tick), floor + 17, x.text(tick), "middle");
  for (const double tick : y.ticks())
    y_ticks += svg_line(fmt::format("M{},{:.2f}h-4", left, y_of(tick))) +
               svg_text(left - 6, y_of(tick) + 4, y.text(tick), "end");

  std::string elements = svg_fitted_text(1, 14, title, figure_width - 2);
  elements += svg_box(left, 24, 18, 11, bar_colour) + svg_text(left + 24, 34, bars_name);
  elements += fmt::format(R"(<path d="M{},29.5h18" {}/>)", left + width / 2, line_style) +
              svg_text(left + width / 2 + 24, 34, line_name);
  elements += fmt::format(
      R"(<g class="bars">{}</g><path class="line" d="{}" {}/><g class="x">{}</g><g class="y">{}</g>)",
      bars, path, line_style, x_ticks, y_ticks);
  elements += svg_line(fmt::format("M{},{}V{}h{}", left, top, floor, width));
  elements += svg_text(left + width / 2, floor + 34, x.label, "middle");
  elements += fmt::format(R"svg(<g transform="rotate(-90)">{}</g>)svg",
                          svg_text(-top - height / 2, 12, y_label, "middle"));
  return {svg_group(0, 0, elements, R"(class="chart")"), floor + 44};
}

}  // namespace kikudex::report

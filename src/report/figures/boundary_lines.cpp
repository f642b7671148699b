#include "report/figures/boundary_lines.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>
#include <iterator>
#include <numeric>

#include "core/text.hpp"
#include "report/markup.hpp"

namespace kikudex::report {
namespace {

struct Pen {
  std::string_view colour;
  double weight = 1;
};

Pen pen_for(size_t kind, Overlay overlay) {
  const bool on_greys = overlay == Overlay::on_greys;
  if (kind == Boundaries::low_angle) return {on_greys ? "#00b7ff" : "#777", 0.7};
  if (kind == Boundaries::high_angle) return {"#000"};
  if (kind == Boundaries::between_phases)
    return {on_greys ? "#1030e0" : "#000", on_greys ? 1 : 1.7};
  // An IPF map has every hue, but its whites are rare.
  constexpr std::array twin_colours{"#f01414", "#ffb000", "#12b33a", "#e020e0", "#00d5c0"};
  return {on_greys ? twin_colours[(kind - Boundaries::twin) % twin_colours.size()] : "#fff", 1.3};
}

std::string stroke(std::string_view path, const Pen& pen, double width,
                   std::string_view name = "") {
  return fmt::format(
      R"(<path class="{}" d="{}" fill="none" stroke="{}" stroke-width="{:.3g}" stroke-linecap="square"/>)",
      name, path, pen.colour, pen.weight * width);
}

}  // namespace

BoundaryLines::BoundaryLines(const Boundaries& boundaries, const Matrix<size_t>& points,
                             size_t most_lines)
    : boundaries_(boundaries), pixels_(points.shape()), paths_(boundaries.lengths().size()) {
  size_t lines = 0;
  // Follows the gaps between the rows of `grid`, and joins each stretch of one kind into one line.
  const auto trace = [&](const Matrix<size_t>& grid, bool is_transposed) {
    for (size_t gap = 1; gap < grid.rows() && lines <= most_lines; ++gap) {
      size_t start = 0, kind = Boundaries::none;
      for (size_t i = 0; i <= grid.columns(); ++i) {
        const size_t next = i < grid.columns() ? boundaries.between(grid(gap - 1, i), grid(gap, i))
                                               : size_t{Boundaries::none};
        if (next == kind) continue;
        if (kind != Boundaries::none) {
          fmt::format_to(std::back_inserter(paths_[kind][is_transposed ? 1 : 0]), "M{} {}{}{}",
                         is_transposed ? gap : start, is_transposed ? start : gap,
                         is_transposed ? 'v' : 'h', i - start);
          ++lines;
        }
        start = i;
        kind = next;
      }
    }
  };
  trace(points, false);
  trace(transposed(points), true);
  if (lines > most_lines) paths_.clear();
}

std::string BoundaryLines::draw(Overlay overlay, double width, double height) const {
  if (overlay == Overlay::none) return "";
  const double across = width / static_cast<double>(pixels_.columns),
               down = height / static_cast<double>(pixels_.rows);
  const double thickness = std::clamp(0.45 * std::min(across, down), 0.2, 1.3);
  std::string elements;
  for (size_t kind = 0; kind < paths_.size(); ++kind) {
    // Pixels need not be square, so each direction has its own thickness in units of pixels.
    for (const auto& [path, pixel] :
         {std::pair{&paths_[kind][0], down}, {&paths_[kind][1], across}}) {
      if (!path->empty())
        elements +=
            stroke(*path, pen_for(kind, overlay), thickness / pixel, fmt::format("kind{}", kind));
    }
  }
  return fmt::format(R"svg(<g transform="scale({:.6g},{:.6g})">{}</g>)svg", across, down, elements);
}

Drawing BoundaryLines::legend(Overlay overlay) const {
  if (overlay == Overlay::none) return {};
  if (paths_.empty())
    return {svg_text(1, 12, "The boundaries are too dense to be drawn at this size."), 22};
  const std::vector<double>& lengths = boundaries_.lengths();
  const double total = std::accumulate(lengths.begin(), lengths.end(), 0.0);
  const bool has_twins =
      std::accumulate(lengths.begin() + Boundaries::twin, lengths.end(), 0.0) > 0;
  std::vector<std::string> names{
      "", fmt::format("{:g}° to {:g}°", boundaries_.low_angle_deg(), Boundaries::high_angle_deg),
      fmt::format("{} {:g}°", has_twins ? "Other over" : "Over", Boundaries::high_angle_deg),
      "Between phases"};
  for (const std::string& plane : boundaries_.twin_names())
    names.push_back(plane == "111" ? "Σ3 twin" : fmt::format("{{{}}} twin", barred(plane)));
  std::string elements;
  size_t count = 0;
  for (size_t kind = Boundaries::low_angle; kind < lengths.size(); ++kind) {
    if (lengths[kind] == 0) continue;
    const std::string share = percentage(std::llround(lengths[kind]), std::llround(total));
    const size_t row = count / 2, column = count % 2;
    elements +=
        svg_group(1 + figure_width / 2 * static_cast<double>(column), 18 * static_cast<double>(row),
                  svg_box(0, 0, 22, 13, overlay == Overlay::on_greys ? "#ccc" : "#8fb8e8") +
                      stroke("M3,6.5h16", pen_for(kind, overlay), 1.6) +
                      svg_text(28, 11, fmt::format("{}: {}", names[kind], share)));
    ++count;
  }
  return {svg_group(0, 0, elements, R"(class="boundaries boundary-legend")"),
          18 * static_cast<double>(divide_up(count, 2)) + 2};
}

}  // namespace kikudex::report

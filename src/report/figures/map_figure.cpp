#include "report/figures/map_figure.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>
#include <utility>
#include "core/text.hpp"
#include "report/figures/chart.hpp"
#include "report/figures/key_drawing.hpp"
#include "report/markup.hpp"

namespace kikudex::report {

namespace {

constexpr double tallest_map = 460, thinnest_map = 28;
constexpr double plot_left = 46, plot_width = figure_width - plot_left - 22;

Axis axis_of(const Histogram& histogram) { return {histogram.low, histogram.high, histogram.tick}; }

/// Where a map lies in its figure.
struct Frame {
  double left = 0;
  double width = 0;
  double height = 0;
  double per_micrometre = 0;  ///< Along the longer side; a very thin map is stretched across.
  bool stretched = false;
};

Frame frame_for(const Raster& raster, bool is_line, double tallest) {
  if (is_line) return {plot_left, plot_width, thinnest_map, plot_width / raster.extent.x};
  const double zoom = std::min((figure_width - 2) / raster.extent.x, tallest / raster.extent.y);
  const double width = zoom * raster.extent.x, height = zoom * raster.extent.y;
  return {1, std::max(width, thinnest_map), std::max(height, thinnest_map), zoom,
          std::min(width, height) < thinnest_map};
}

Matrix<Colour> magnified(const Matrix<Colour>& image, size_t factor) {
  Matrix<Colour> larger({factor * image.rows(), factor * image.columns()});
  for (size_t r = 0; r < larger.rows(); ++r) {
    for (size_t c = 0; c < larger.columns(); ++c) larger(r, c) = image(r / factor, c / factor);
  }
  return larger;
}

/// The page's script moves the marker to the point under the pointer.
Drawing draw_picture(const Matrix<Colour>& image, const std::string& boundaries,
                     const Frame& frame) {
  std::string elements =
      R"svg(<pattern id="hatch" width="5" height="5" patternUnits="userSpaceOnUse" patternTransform="rotate(45)"><path d="M2,0v5" stroke="#c9a0a0"/></pattern>)svg";
  elements += svg_box(frame.left, 0, frame.width, frame.height, "url(#hatch)");
  elements += svg_image(frame.left, 0, frame.width, frame.height, image,
                        R"(class="map" style="image-rendering:pixelated")");
  elements += svg_group(frame.left, 0, boundaries, R"(class="boundaries")");
  elements += svg_frame(frame.left, 0, frame.width, frame.height);
  elements +=
      R"(<circle class="marker" r="5" fill="none" stroke="#fff" stroke-width="2" visibility="hidden"/>)";
  return {elements, frame.height};
}

Drawing draw_scale_bar(const Frame& frame) {
  const double micrometres = round_step(0.3 * figure_width / frame.per_micrometre);
  const double length = micrometres * frame.per_micrometre;
  const std::string label =
      length_text(micrometres) + (frame.stretched ? ", along the longer side" : "");
  return {fmt::format(R"(<g class="scale-bar">{}{}</g>)", svg_box(frame.left, 9, length, 4, "#222"),
                      svg_text(frame.left + length + 6, 15, label)),
          26};
}

/// The values along a line scan, under its strip.
Drawing draw_profile(const Scale& scale, const Raster& raster) {
  constexpr double top = 10, height = 110;
  const auto y_of = [&](double value) {
    return top + height * (1 - scale.histogram.place_of(value));
  };
  std::string path;
  bool drawing = false;
  const double stride = plot_width / static_cast<double>(raster.points.columns());
  for (size_t c = 0; c < raster.points.columns(); ++c) {
    const size_t point = raster.points(0, c);
    const bool joined =
        std::exchange(drawing, point != no_point && std::isfinite(scale.values[point]));
    if (!drawing) continue;
    path +=
        fmt::format("{}{:.1f},{:.1f}h0", joined ? 'L' : 'M',
                    plot_left + (static_cast<double>(c) + 0.5) * stride, y_of(scale.values[point]));
  }
  std::string elements = fmt::format(
      R"(<path class="profile" d="{}" fill="none" stroke="#2c728e" stroke-width="1.2" stroke-linecap="round" stroke-linejoin="round"/>)",
      path);
  elements += svg_frame(plot_left, top, plot_width, height);
  for (const double tick : axis_of(scale.histogram).ticks()) {
    elements += svg_line(fmt::format("M{},{:.1f}h-4", plot_left, y_of(tick)));
    elements += svg_text(plot_left - 6, y_of(tick) + 4, axis_of(scale.histogram).text(tick), "end");
  }
  return {elements, top + height};
}

/// A histogram that stands on the colour bar.
Drawing draw_scale(const Scale& scale) {
  constexpr double top = 8, height = 56, floor = top + height,
                   bin_width = plot_width / Histogram::bins;
  const Histogram& histogram = scale.histogram;
  const double peak = 100 * std::ranges::max(histogram.shares);
  const double step = round_step(peak / 2), limit = std::ceil(peak / step) * step;
  std::string elements = R"(<g class="histogram">)";
  for (size_t bin = 0; bin < Histogram::bins; ++bin) {
    const double bar = height * 100 * histogram.shares[bin] / limit;
    elements += svg_box(plot_left + static_cast<double>(bin) * bin_width + 0.4, floor - bar,
                        bin_width - 0.8, bar, "#8793a0");
  }
  elements += "</g>" + svg_line(fmt::format("M{0},{1}h4V{2}h-4H{3}", plot_left - 4, top, floor,
                                            plot_left + plot_width));
  elements += svg_text(plot_left - 6, top + 4, fmt::format("{:g}%", limit), "end");
  elements += svg_text(plot_left - 6, floor + 4, "0", "end");
  constexpr double axis = floor + 11;
  elements += svg_image(plot_left, floor, plot_width, 11, colour_bar(scale.palette),
                        R"(class="colour-bar")");
  elements += svg_frame(plot_left, floor, plot_width, 11);
  elements += R"(<g class="ticks">)";
  for (const double tick : axis_of(histogram).ticks()) {
    const double x = plot_left + plot_width * histogram.place_of(tick);
    elements += svg_line(fmt::format("M{:.1f},{}v4", x, axis));
    elements += svg_text(x, axis + 17, axis_of(histogram).text(tick), "middle");
  }
  elements += "</g>" + svg_text(plot_left + plot_width / 2, axis + 34, scale.label, "middle");
  return {elements, axis + 40};
}

Drawing draw_categories(const std::vector<Category>& categories, size_t point_count) {
  Drawing drawing{"", 4};
  for (const Category& category : categories) {
    const double y = drawing.height;
    drawing.elements +=
        svg_box(1, y, 20, 13, css_colour(category.colour)) + svg_frame(1, y, 20, 13);
    drawing.elements += svg_text(68, y + 11, percentage(category.points, point_count), "end");
    drawing.elements += svg_fitted_text(76, y + 11, escaped(category.name), figure_width - 78);
    drawing.height += 20;
  }
  return drawing;
}

}  // namespace

MapPainter::MapPainter(const StoredRun& run, const MapDetail& detail)
    : run_(run),
      raster_(figure_raster(run.map, detail.most_pixels)),
      magnification_(std::max<size_t>(
          detail.least_side / std::max(raster_.points.rows(), raster_.points.columns()), 1)),
      lines_(run.boundaries, raster_.points, detail.most_lines) {}

Drawing MapPainter::draw_map(const Layer& layer, double height) const {
  const Frame frame = frame_for(raster_, run_.map.is_line(), height);
  Drawing all = draw_picture(magnified(layer.draw(raster_.points), magnification_),
                             lines_.draw(layer.overlay, frame.width, frame.height), frame);
  if (const auto* scale = std::get_if<Scale>(&layer.legend); scale != nullptr && run_.map.is_line())
    all.add_below(draw_profile(*scale, raster_));
  all.add_below(draw_scale_bar(frame));
  return all;
}

Drawing MapPainter::draw(const Layer& layer) const {
  Drawing all = draw_map(layer, tallest_map);
  all.add_below(lines_.legend(layer.overlay));
  if (const auto* scale = std::get_if<Scale>(&layer.legend)) all.add_below(draw_scale(*scale));
  if (const auto* categories = std::get_if<std::vector<Category>>(&layer.legend))
    all.add_below(draw_categories(*categories, run_.map.size()));
  if (const auto* keys = std::get_if<PhaseKeys>(&layer.legend)) {
    std::vector<PhaseInfo> phases;
    phases.reserve(keys->phases.size());
    for (const size_t phase : keys->phases) phases.push_back(run_.map.phases[phase]);
    all.add_below(draw_keys(phases));
  }
  return all;
}

}  // namespace kikudex::report

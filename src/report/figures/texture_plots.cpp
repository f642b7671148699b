#include "report/figures/plots.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "core/text.hpp"
#include "crystal/planes.hpp"
#include "report/figures/chart.hpp"
#include "report/figures/key_drawing.hpp"
#include "report/markup.hpp"
#include "stats/axis_density.hpp"

namespace kikudex::report {
namespace {

constexpr double panel_width = figure_width / 3, disc_radius = 52, sector_width = 86;

/// One of the three densities of a phase.
struct Panel {
  std::string label;  ///< As SVG text.
  Matrix<double> values;
  /// Makes the SVG of the coloured values, centred on the origin.
  std::function<std::string(const Matrix<Colour>&)> draw;
};

/// Calls `use` with the orientation of each point of a phase.
template <class Use>
void for_each_orientation(const OrientationMap& map, size_t phase, const Use& use) {
  for (size_t point = 0; point < map.size(); ++point) {
    if (std::cmp_equal(map.phase[point], phase)) use(unpack(map.angles[point]));
  }
}

Drawing density_bar(const Axis& axis) {
  constexpr double left = 80, width = figure_width - 2 * left;
  std::string elements =
      svg_image(left, 0, width, 9, colour_bar(viridis)) + svg_frame(left, 0, width, 9);
  for (const double tick : axis.ticks()) {
    const double x = left + width * axis.place_of(tick);
    elements +=
        svg_line(fmt::format("M{:.1f},9v3", x)) + svg_text(x, 24, axis.text(tick), "middle");
  }
  elements += svg_text(figure_width / 2, 39, "Multiples of random", "middle");
  return {svg_group(0, 0, elements, R"(class="density-bar" font-size="11")"), 52};
}

/// A phase's name, its three panels of this height, and the colour bar that they share.
Drawing draw_panels(const StoredRun& run, size_t phase, std::span<const Panel> panels,
                    double height) {
  const auto peak_of = [](const Panel& panel) { return std::ranges::max(panel.values.values()); };
  const Axis axis =
      Axis::up_to(std::max({2.0, peak_of(panels[0]), peak_of(panels[1]), peak_of(panels[2])}));
  const auto grains = static_cast<size_t>(std::ranges::count(
      run.grains.grains, static_cast<std::int32_t>(phase), &MeasuredGrain::phase));
  Drawing drawing = remark(fmt::format("{}: {} points in {} grain{}", run.map.phases[phase].name,
                                       with_commas(run.phase_counts[phase]), with_commas(grains),
                                       grains == 1 ? "" : "s"));
  std::string row;
  for (double x = panel_width / 2; const Panel& panel : panels) {
    Matrix<Colour> image(panel.values.shape());
    std::ranges::transform(panel.values.values(), image.values().begin(),
                           [&](double value) { return viridis(axis.place_of(value)); });
    const std::string elements =
        svg_text(0, 8, panel.label, "middle") +
        svg_group(0, 12 + height / 2, panel.draw(image), R"(font-size="11")") +
        svg_group(0, height + 22,
                  svg_text(0, 0, fmt::format("max {:.1f}", peak_of(panel)), "middle"),
                  R"(font-size="11")");
    row += svg_group(x, 0, elements, R"(class="panel")");
    x += panel_width;
  }
  drawing.add_below({row, height + 30});
  drawing.add_below(density_bar(axis));
  return drawing;
}

/// Sample x on the map, with the real part to the right and the imaginary part up. Sample y is a
/// quarter of a circle further anticlockwise.
std::complex<double> sample_x_on_map(MapAxes axes) {
  return std::to_array<std::complex<double>>({{0, -1}, {0, 1}, {1, 0}, {-1, 0}})
      .at(static_cast<size_t>(axes));
}

std::string draw_disc(const Matrix<Colour>& image, MapAxes axes) {
  std::string elements = svg_image(-disc_radius, -disc_radius, 2 * disc_radius, 2 * disc_radius,
                                   image, R"svg(clip-path="url(#disc)")svg");
  elements +=
      fmt::format(R"(<circle r="{}" fill="none" stroke="#222" stroke-width="0.8"/>)", disc_radius);
  const std::complex<double> x = sample_x_on_map(axes);
  for (const auto& [name, towards] : {std::pair{"x", x}, {"y", x * std::complex(0.0, 1.0)}}) {
    const std::complex<double> rim = disc_radius * std::conj(towards),
                               label = (disc_radius + 8) * std::conj(towards);
    elements += svg_line(fmt::format("M{},{}l{},{}", rim.real(), rim.imag(), 3 * towards.real(),
                                     -3 * towards.imag()));
    elements += svg_text(label.real(), label.imag() + 3, name, "middle");
  }
  return elements;
}

Panel pole_panel(const StoredRun& run, size_t phase, const PlaneFamily& family) {
  AxisCounts counts;
  for_each_orientation(run.map, phase, [&](const Orientation& orientation) {
    for (const Vector3& normal : family.normals) counts.add(rotate(inverse(orientation).q, normal));
  });
  const AxisDensity density(counts);
  constexpr size_t side = 256;
  const auto coordinate = [](size_t pixel) {
    return (2 * static_cast<double>(pixel) + 1) / side - 1;
  };
  Matrix<double> values({side, side});
  for (size_t r = 0; r < side; ++r) {
    for (size_t c = 0; c < side; ++c) {
      const std::complex<double> place =
          std::complex(coordinate(c), -coordinate(r)) / sample_x_on_map(run.map_axes());
      values(r, c) = density.at(from_equal_area(place / std::max(std::abs(place), 1.0)));
    }
  }
  const std::string indices = barred(family.indices);
  return {family.normals.size() == 1 ? "(" + indices + ")" : "{" + indices + "}", std::move(values),
          [axes = run.map_axes()](const Matrix<Colour>& image) { return draw_disc(image, axes); }};
}

Panel inverse_panel(const StoredRun& run, size_t phase, const Sector& sector, size_t axis) {
  AxisCounts counts;
  for_each_orientation(run.map, phase, [&](const Orientation& orientation) {
    counts.add(rotate(orientation.q, identity3[axis]));
  });
  const AxisDensity density(counts);
  const Symmetry laue = Symmetry::of(run.map.phases[phase].structure).laue();
  const Matrix<Vector3> directions = sector.directions();
  Matrix<double> values(directions.shape());
  std::ranges::transform(directions.values(), values.values().begin(),
                         [&](const Vector3& direction) {
                           double sum = 0;
                           for (const Quaternion& op : laue.operators())
                             sum += density.at(rotate(op, direction));
                           return sum / static_cast<double>(laue.operators().size());
                         });
  constexpr std::array names{"x (RD)", "y (TD)", "z (ND)"};
  return {names.at(axis), std::move(values), [&sector, phase, axis](const Matrix<Colour>& image) {
            return sector.draw(image, fmt::format("sector{}{}", "xyz"[axis], phase));
          }};
}

std::string density_caption(const StoredRun& run, std::string_view start) {
  return fmt::format(
      "{} Every indexed point counts equally, and is smoothed by a Gaussian with a standard "
      "deviation of {:g}°.{}",
      start, AxisDensity::sigma_deg,
      run.rotates_exports
          ? " The config’s output.sample_rotation applies only to exports, not to this report."
          : "");
}

}  // namespace

Plot pole_figures(const StoredRun& run, ThreadPool& pool) {
  Plot plot{{Section::orientation, "pole_figures", "Pole figures",
             density_caption(run,
                             "The equal-area projection of the upper hemisphere. Sample x (RD) and "
                             "y (TD) point as they do on the maps.")},
            {}};
  for (const size_t phase : run.found_phases()) {
    const std::vector<PlaneFamily> families = usual_poles(run.map.phases[phase].structure);
    std::array<Panel, 3> panels;
    pool.for_each(panels.size(),
                  [&](size_t i) { panels[i] = pole_panel(run, phase, families[i]); });
    plot.drawing.add_below(draw_panels(run, phase, panels, 2 * disc_radius + 28));
  }
  if (!plot.drawing.elements.empty())
    plot.drawing.elements.insert(
        0, fmt::format(R"(<clipPath id="disc"><circle r="{}"/></clipPath>)", disc_radius));
  return plot;
}

Plot inverse_pole_figures(const StoredRun& run, ThreadPool& pool) {
  Plot plot{
      {Section::orientation, "inverse_pole_figures", "Inverse pole figures",
       density_caption(
           run,
           "The crystal directions along each axis of the sample, in stereographic projection.")},
      {}};
  for (const size_t phase : run.found_phases()) {
    const Sector sector(run.map.phases[phase].structure, sector_width);
    std::array<Panel, 3> panels;
    pool.for_each(panels.size(),
                  [&](size_t i) { panels[i] = inverse_panel(run, phase, sector, i); });
    plot.drawing.add_below(draw_panels(run, phase, panels, sector.height() + 44));
  }
  return plot;
}

}  // namespace kikudex::report

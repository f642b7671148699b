#include "report/figures/plots.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/text.hpp"
#include "report/figures/chart.hpp"
#include "report/markup.hpp"

namespace kikudex::report {
namespace {

Drawing misorientation_of_phase(const StoredRun& run, size_t phase) {
  const PhaseInfo& info = run.map.phases[phase];
  const std::array<double, 180>& lengths = run.boundaries.angles(phase);
  const double total = std::accumulate(lengths.begin(), lengths.end(), 0.0);
  const RandomDisorientations random(Symmetry::of(info.structure));
  const double least = run.grains.threshold_deg, random_share = 1 - random.share_below(least);
  if (total == 0 || random_share < 1e-6) return remark(info.name + ": no two of its grains touch.");

  const double most = std::min(std::ceil(random.largest_deg()), 180.0);
  const Axis angles{0, std::ceil(most / 5) * 5, most < 100 ? 10.0 : 30.0,
                    "Misorientation angle (°)"};
  Chart chart{angles, "Frequency (% per degree)", {least},           {}, "Neighbouring grains",
              {},     "Random texture",           escaped(info.name)};
  // The bins are centred on 60 degrees, so that the peak of cubic twins is not split in two.
  const size_t width = most < 125 ? 2 : 4;
  double length = 0;
  for (size_t end = 1; end <= lengths.size(); ++end) {
    length += lengths[end - 1];
    const double edge = std::min(static_cast<double>(end), most);
    const bool ends_bin = end % width == width / 2 && edge < most && edge >= chart.edges.back() + 1;
    if (!ends_bin && end < lengths.size()) continue;
    chart.heights.push_back(100 * std::exchange(length, 0) / total / (edge - chart.edges.back()));
    chart.edges.push_back(edge);
  }
  constexpr int steps = 180;
  const double step = (most - least) / steps;
  double below = 1 - random_share;
  for (int i = 1; i <= steps; ++i) {
    const double next = random.share_below(least + i * step);
    chart.line.push_back({least + (i - 0.5) * step, 100 * (next - below) / random_share / step});
    below = next;
  }
  return chart.draw();
}

Drawing table_of_means(const GrainSizes& all, const GrainSizes& inner) {
  const auto row = [](double y, std::string_view name, const std::array<std::string, 3>& cells) {
    return svg_text(1, y, name) + svg_text(170, y, cells[0], "end") +
           svg_text(293, y, cells[1], "end") + svg_text(figure_width - 8, y, cells[2], "end");
  };
  const auto cells = [](const GrainSizes& sizes) -> std::array<std::string, 3> {
    if (sizes.points.empty()) return {"0", "–", "–"};
    return {with_commas(sizes.points.size()), length_text(sizes.mean_by_number_um),
            length_text(sizes.mean_by_area_um)};
  };
  const std::string elements = row(12, "", {"Grains", "Mean by number", "Mean by area"}) +
                               svg_line(fmt::format("M1,17H{}", figure_width - 8)) +
                               row(32, "With edge grains", cells(all)) +
                               row(49, "Without them", cells(inner));
  return {svg_group(0, 0, elements, R"(class="means" font-size="12")"), 66};
}

Drawing sizes_of_phase(const StoredRun& run, std::optional<size_t> phase) {
  const GrainSizes all(run.map, run.grains.grains, phase, true);
  if (all.points.empty()) return {};
  const bool is_line = run.map.is_line();
  Chart chart{Axis::up_to(std::ranges::max(all.sizes_um),
                          is_line ? "Length (µm)" : "Equivalent diameter (µm)"),
              "Fraction (%)",
              {0},
              {},
              is_line ? "By length" : "By area",
              {},
              "By number",
              phase ? escaped(run.map.phases[*phase].name) : "All phases"};
  const double width = chart.x.tick / (all.points.size() < 200 ? 2 : 5);
  const auto bins = static_cast<size_t>(std::lround(chart.x.high / width));
  const double all_points = std::accumulate(all.points.begin(), all.points.end(), 0.0);
  std::vector<double> by_number(bins);
  chart.heights.resize(bins);
  for (size_t i = 0; i < all.points.size(); ++i) {
    const size_t bin = std::min(static_cast<size_t>(all.sizes_um[i] / width), bins - 1);
    chart.heights[bin] += 100 * (all.points[i] / all_points);
    by_number[bin] += 100 / static_cast<double>(all.points.size());
  }
  for (const double share : by_number) {
    chart.line.push_back({chart.edges.back(), share});
    chart.edges.push_back(chart.edges.back() + width);
    chart.line.push_back({chart.edges.back(), share});
  }
  Drawing drawing = chart.draw();
  drawing.add_below(table_of_means(all, GrainSizes(run.map, run.grains.grains, phase, false)));
  return drawing;
}

}  // namespace

Drawing remark(std::string_view text) {
  return {svg_fitted_text(1, 14, escaped(text), figure_width - 2), 28};
}

Plot misorientation_histograms(const StoredRun& run) {
  Plot plot{{Section::microstructure, "misorientation", "Misorientation",
             fmt::format("The boundaries of {:g}° or more between points of the same phase, "
                         "counted by length. The curve is for random orientations, "
                         "over the same angles.",
                         run.grains.threshold_deg)},
            {}};
  for (const size_t phase : run.found_phases())
    plot.drawing.add_below(misorientation_of_phase(run, phase));
  return plot;
}

Plot grain_size_histograms(const StoredRun& run) {
  Plot plot{{Section::microstructure, "grain_size", "Grain size",
             fmt::format("The grain threshold is {:g}°. Twins and single points count as grains. "
                         "An edge grain touches the edge of the map; "
                         "the histograms include these.",
                         run.grains.threshold_deg)},
            {}};
  const std::vector<size_t> phases = run.found_phases();
  if (phases.size() > 1) plot.drawing.add_below(sizes_of_phase(run, std::nullopt));
  for (const size_t phase : phases) plot.drawing.add_below(sizes_of_phase(run, phase));
  return plot;
}

}  // namespace kikudex::report

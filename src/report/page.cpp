#include "report/page.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <algorithm>
#include <cmath>
#include "core/text.hpp"
#include "crystal/symmetry.hpp"
#include "report/figures/map_figure.hpp"
#include "report/markup.hpp"
#include "scan/columns.hpp"

namespace kikudex::report {

// The build makes these from the files of the same names.
extern const char* const page_style_text;
extern const char* const page_script_text;

namespace {

constexpr size_t most_page_bytes = 29'000'000;
constexpr MapDetail page_detail{310'000, 120'000};

std::string headline_figures(const StoredRun& run) {
  std::string items;
  for (const char* name : {"score", "significance"}) {
    const Column& column = result_columns.at(column_number(name));
    const float median = run.typical(name);
    if (std::isnan(median)) continue;
    items += fmt::format("<div><dt>Median {}</dt><dd>{:.{}f}{}</dd></div>",
                         lower_case(column.title), median, column.decimals, unit_sign(column.unit));
  }
  return items.empty() ? "" : fmt::format("<dl id=\"medians\">{}</dl>\n", items);
}

std::string folded_section(std::string_view id, std::string_view title, std::string_view body) {
  return fmt::format("<details id=\"{}\"><summary><h2>{}</h2></summary>\n{}</details>\n", id, title,
                     body);
}

/// The names of the figures at the top of the page.
std::vector<std::string> main_figures(const StoredRun& run, std::span<const Layer> layers) {
  std::vector<std::string> names{"ipf_z"};
  const auto contrast = std::ranges::find(layers, Overlay::on_greys, &Layer::overlay);
  if (contrast != layers.end()) names.push_back(contrast->heading.name);
  const bool is_mixed = run.map.phases.size() > 1 || run.status_counts[0] < run.map.size() * 9 / 10;
  names.insert(names.end(), {is_mixed ? "phase" : "grain_size", "pole_figures"});
  return names;
}

struct PlacedFigure {
  const Heading* heading = nullptr;
  std::string html;
  bool is_map = true;
};

std::string figure_sections(std::span<const PlacedFigure> figures,
                            std::span<const std::string> main, const Raster& raster) {
  std::string top;
  for (const std::string& name : main) {
    for (const PlacedFigure& figure : figures)
      top += figure.heading->name == name ? figure.html : "";
  }
  std::string introduction =
      "Point at a map to read its values, and click to enlarge it. Black points in an IPF map are "
      "not indexed.";
  if (raster.thinned) {
    introduction += fmt::format(
        " To keep this page small, its maps show a sample of {} × {} points. The histograms, pole "
        "figures and numbers count every point. "
        "‘kikudex report’ draws larger maps with --figures or --images.",
        with_commas(raster.points.rows()), with_commas(raster.points.columns()));
  }
  std::string sections = fmt::format(
      "<section id=\"main\"><p>{} <label><input id=\"show-boundaries\" type=\"checkbox\" checked "
      "autocomplete=\"off\">Show boundaries</label></p>\n"
      "<div class=\"figures\">\n{}</div></section>\n",
      introduction, top);

  // In the order of Section.
  constexpr auto parts = std::to_array<std::array<std::string_view, 3>>(
      {{"orientation", "Orientation and texture", ""},
       {"microstructure", "Grains and boundaries", ""},
       {"quality", "Quality",
        "Low scores along grain boundaries and scratches are normal. A margin near 0 means that "
        "another phase or orientation fits almost as well. "
        "The precision is the scatter that noise causes. It is not the accuracy: a wrong pattern "
        "centre or tilt rotates all orientations, often by much more. "
        "Hatched points have no value. Each colour bar spans at least the central 99% of the "
        "values."},
       {"detectors", "Virtual detectors",
        "These images come from the raw patterns, without indexing. In the usual geometry the top "
        "of the screen shows mainly the atomic number, "
        "and the bottom shows mainly the topography."}});
  for (size_t i = 0; i < parts.size(); ++i) {
    // Plots can be much taller than maps, so they get rows of their own.
    std::string maps, plots;
    for (const PlacedFigure& figure : figures) {
      if (static_cast<size_t>(figure.heading->section) == i &&
          std::ranges::count(main, figure.heading->name) == 0)
        (figure.is_map ? maps : plots) += figure.html;
    }
    const auto& [id, title, text] = parts[i];
    if (maps.empty() && plots.empty()) continue;
    sections += folded_section(
        id, title,
        fmt::format(R"(<p>{}</p><div class="figures">{}</div><div class="figures">{}</div>)", text,
                    maps, plots));
  }
  return sections;
}

/// All figures, and the values that pointing at a map shows.
std::string draw_figures(const StoredRun& run, std::span<const Layer> layers,
                         std::span<const Plot> plots, const MapDetail& detail, ThreadPool& pool,
                         Monitor& monitor) {
  const MapPainter painter(run, detail);
  std::vector<PlacedFigure> figures(layers.size());
  pool.for_each(layers.size(), [&](size_t i) {
    monitor.throw_if_stopped();
    figures[i] = {&layers[i].heading, html_figure(layers[i].heading, painter.draw(layers[i]))};
  });
  for (const Plot& plot : plots)
    figures.push_back({&plot.heading, html_figure(plot.heading, plot.drawing), false});
  return figure_sections(figures, main_figures(run, layers), painter.raster()) +
         readout_table(run, painter.raster());
}

std::string run_section(const StoredRun& run) {
  std::string facts = table_row("Program", "kikudex " + run.program_version) +
                      table_row("Device", run.device) +
                      table_row("Sample axes on the map", name_of(run.map_axes()));
  for (const std::string& line : run.fitted) facts += table_row("Fitted", line);
  for (size_t number = 0; number < run.map.phases.size(); ++number) {
    const auto& [name, structure] = run.map.phases[number];
    facts += table_row(fmt::format("Phase {}", number),
                       fmt::format("{}: space group {}, point group {}; {:.5g} Å; {:.5g}°", name,
                                   structure.space_group, Symmetry::of(structure).point_group(),
                                   fmt::join(structure.lengths_angstrom, ", "),
                                   fmt::join(structure.angles_deg, "°, ")));
  }
  std::string timings;
  for (const auto& [step, seconds] : run.seconds)
    timings += table_row(step, fmt::format("{:.2f} s", seconds));
  return fmt::format(R"(<div class="columns">
<div><h3>Set-up</h3><table>{}</table>
<h3>Timings</h3><table id="timings">{}</table>
<p>‘prepare’, ‘write’ and ‘total’ are elapsed times. The other times are summed over the threads.</p></div>
<div><h3>Config</h3><pre>{}</pre></div></div>
)",
                     facts, timings, escaped(run.config));
}

}  // namespace

std::string map_description(const OrientationMap& map) {
  const Micrometres step = map.grid.step();
  std::string text = fmt::format(
      "{} × {} points (rows × columns) on a {} grid, steps of {:.4g} µm down and {:.4g} µm across",
      with_commas(map.region.shape.rows), with_commas(map.region.shape.columns),
      map.grid.lattice() == Lattice::square ? "square" : "hexagonal", step.y, step.x);
  if (map.region != map.grid.whole()) {
    text += fmt::format(", from row {} and column {} of the scan", map.region.first_row,
                        map.region.first_column);
  }
  return text;
}

std::string html_document(std::string_view title, std::string_view body) {
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{} · kikudex</title>
<style>
{}</style></head><body>
{}</body></html>
)",
                     escaped(title), page_style_text, body);
}

std::string make_page(const StoredRun& run, std::span<const Layer> layers,
                      std::span<const Plot> plots, ThreadPool& pool, Monitor& monitor) {
  const std::string name = run.path.filename().string();
  const Examples examples = draw_examples(run, monitor);
  const Verdict verdict(run);
  constexpr std::string_view no_faults =
      "<p>No problem was found. Patterns cannot show a wrong tilt or a left-right mirror, so "
      "compare the orientations with something that you know.</p>";
  const std::string start = fmt::format(
      "<header><div><h1>{}</h1><p>{}</p></div>{}</header>\n<section id=\"verdict\" "
      "class=\"{}\"><h2>{}</h2>\n{}{}</section>\n",
      escaped(name), map_description(run.map), headline_figures(run), verdict.grade,
      verdict.headline, verdict.faults.empty() ? no_faults : verdict.faults,
      examples.unknown_phase);
  const std::string end = folded_section("patterns", "Patterns", examples.section) +
                          folded_section("run", "The run", run_section(run)) +
                          fmt::format("<script>\n{}</script>", page_script_text);
  // Noisy maps compress badly, and each phase adds a map. Then fewer pixels have to do.
  for (MapDetail detail = page_detail;;) {
    const std::string figures = draw_figures(run, layers, plots, detail, pool, monitor);
    const double room =
        most_page_bytes / static_cast<double>(start.size() + figures.size() + end.size());
    if (room >= 1 || detail.most_pixels < 1000)
      return html_document(name, fmt::format("{}{}{}", start, figures, end));
    detail.most_pixels =
        0.9 * room * std::min(detail.most_pixels, 2.0 * static_cast<double>(run.map.size()));
  }
}

}  // namespace kikudex::report

#include "report/page.hpp"

#include <fmt/format.h>
#include <algorithm>

#include "core/text.hpp"
#include "io/vendors/pattern_centres.hpp"
#include "report/figures/key_drawing.hpp"
#include "report/figures/map_figure.hpp"
#include "report/markup.hpp"

namespace kikudex::report {
namespace {

std::string phase_cell(const StoredRun& run) {
  std::string rows;
  for (const Category& category : phase_categories(run)) {
    rows += fmt::format(
        R"(<tr><td class="number">{}</td><td><span class="swatch" style="background:{}"></span>{}</td></tr>)",
        percentage(category.points, run.map.size()), css_colour(category.colour),
        escaped(category.name));
  }
  return fmt::format("<table>{}</table>", rows);
}

std::string grain_cell(const StoredRun& run) {
  const GrainSizes sizes(run.map, run.grains.grains, std::nullopt, true);
  if (sizes.points.empty()) return "None";
  return fmt::format("{} by number<br>{} by area<p>{} grain{} at {:g}°{}</p>",
                     length_text(sizes.mean_by_number_um), length_text(sizes.mean_by_area_um),
                     with_commas(sizes.points.size()), sizes.points.size() == 1 ? "" : "s",
                     run.grains.threshold_deg,
                     run.map.is_line() ? "<br>Lengths along the line" : "");
}

std::string pc_cell(const StoredRun& run) {
  const MapGeometry& geometry = run.map.geometry;
  if (!geometry.pc || !geometry.pattern_shape) return "Not recorded";
  const PatternCentre pc = to_bruker(*geometry.pc, geometry.pc_convention, *geometry.pattern_shape,
                                     geometry.pixel_size_um);
  const auto is_of_pc = [](const std::string& line) { return line.starts_with("detector.pc"); };
  return fmt::format("x {:.4f}<br>y {:.4f}<br>z {:.4f}<p>{}</p>", pc.x, pc.y, pc.z,
                     std::ranges::any_of(run.fitted, is_of_pc) ? "Fitted" : "As given");
}

std::string series_row(const StoredRun& run, const std::string& name, const MapDetail& detail) {
  const Verdict verdict(run);
  Layer layer = ipf_layer(run, 2);
  layer.overlay = Overlay::none;
  return fmt::format(
      R"(<tr class="scan"><td><h3>{}</h3>{}</td><td class="phases">{}</td><td class="grains">{}</td><td class="pc">{}</td>)"
      R"(<td><div class="verdict {}"><b>{}</b>{}</div><p>{}</p></td></tr>)"
      "\n",
      escaped(name), svg_figure({}, MapPainter(run, detail).draw_map(layer, 300)), phase_cell(run),
      grain_cell(run), pc_cell(run), verdict.grade, verdict.headline, verdict.faults,
      map_description(run.map));
}

}  // namespace

std::string make_series_page(std::span<const std::filesystem::path> results,
                             std::optional<double> grain_threshold_deg, ThreadPool& pool,
                             Monitor& monitor) {
  const auto count = static_cast<double>(results.size());
  // A pixel of pure noise takes about 5 bytes, so all maps together stay below 25 MB.
  const MapDetail detail{std::min(120'000.0, 5e6 / count)};
  std::string rows;
  std::vector<PhaseInfo> phases;
  for (double done = 0; const std::filesystem::path& result : results) {
    monitor.throw_if_stopped();
    monitor.report({"results", done++, count});
    const StoredRun run(result, grain_threshold_deg, pool);
    const bool shares_name =
        std::ranges::count(results, result.filename(), &std::filesystem::path::filename) > 1;
    rows += series_row(run, shares_name ? result : result.filename(), detail);
    for (const size_t phase : run.found_phases()) phases.push_back(run.map.phases[phase]);
  }
  monitor.report({"results", count, count});
  const std::string title = fmt::format("{} scans", results.size());
  return html_document(title,
                       fmt::format(R"(<header><div><h1>{}</h1>
<p>The maps are IPF maps along sample z, and black points are not indexed. The grain size is the mean
equivalent diameter of all grains, with those at the edge. The pattern centre is in Bruker’s convention.</p></div></header>
<table id="series"><thead><tr><th>Result</th><th>Phases</th><th>Grain size</th><th>Pattern centre</th><th>Warnings</th></tr></thead>
<tbody>{}</tbody></table>
<figure id="keys">{}</figure>
)",
                                   title, rows,
                                   svg_figure({Section::orientation, "keys", "IPF colour keys", ""},
                                              draw_keys(phases))));
}

}  // namespace kikudex::report

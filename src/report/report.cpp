#include "report/report.hpp"

#include <algorithm>
#include <functional>
#include "config/stored_config.hpp"
#include "core/progress_meter.hpp"
#include "core/resources.hpp"
#include "io/files.hpp"
#include "io/output_file.hpp"
#include "report/figures/map_figure.hpp"
#include "report/page.hpp"
#include "run/stored_result.hpp"

namespace kikudex {
namespace {

using namespace report;

/// Enough for a whole page at 300 dots an inch.
constexpr MapDetail print_detail{6'000'000, 1'000'000, 1600};

/// A file beside the page. Its content is made only when all names have been accepted.
struct SideFile {
  std::filesystem::path path;
  std::function<std::string()> content;
};

void add_images(std::vector<SideFile>& files, const StoredRun& run, std::span<const Layer> layers,
                const std::filesystem::path& folder) {
  const auto points = std::make_shared<const Matrix<size_t>>(whole_raster(run.map));
  for (const Layer& layer : layers)
    files.push_back({folder / (layer.heading.name + ".png"),
                     [&layer, points] { return encode_png(layer.draw(*points)); }});
}

void add_figures(std::vector<SideFile>& files, const StoredRun& run, std::span<const Layer> layers,
                 std::span<const Plot> plots, const std::filesystem::path& folder) {
  const auto painter = std::make_shared<const MapPainter>(run, print_detail);
  for (const Layer& layer : layers)
    files.push_back({folder / (layer.heading.name + ".svg"), [&layer, painter] {
                       return svg_figure(layer.heading, painter->draw(layer));
                     }});
  for (const Plot& plot : plots)
    files.push_back({folder / (plot.heading.name + ".svg"),
                     [&plot] { return svg_figure(plot.heading, plot.drawing); }});
}

void write_single_report(const ReportRequest& request, OutputFile& page, ThreadPool& pool,
                         Monitor& monitor) {
  const StoredRun run(request.results[0], request.grain_threshold_deg, pool);
  const std::vector<Layer> layers = make_layers(run);
  std::vector<Plot> plots{pole_figures(run, pool), inverse_pole_figures(run, pool),
                          grain_size_histograms(run), misorientation_histograms(run)};
  for (Plot& plot : plots) {
    if (plot.drawing.elements.empty()) plot.drawing = remark("No point is indexed.");
  }

  std::vector<SideFile> files;
  if (!request.images.empty()) add_images(files, run, layers, request.images);
  if (!request.figures.empty()) add_figures(files, run, layers, plots, request.figures);
  for (const std::filesystem::path& folder : {request.images, request.figures}) {
    if (folder.empty()) continue;
    const std::vector<std::filesystem::path> inputs = stored_inputs(run.path, folder);
    for (const SideFile& file : files) check_output(file.path, request.overwrite, inputs);
  }
  for (const SideFile& file : files) make_folder(file.path.parent_path());

  page.append(make_page(run, layers, plots, pool, monitor));
  page.commit();
  if (files.empty()) return;
  ProgressMeter meter(monitor, "files", files.size());
  pool.for_each(files.size(), [&](size_t i) {
    monitor.throw_if_stopped();
    OutputFile file(files[i].path, request.overwrite, {});
    file.append(files[i].content());
    file.commit();
    meter.add(1);
  });
  meter.finish();
}

}  // namespace

void write_report(const ReportRequest& request, Monitor& monitor) {
  if (ending_of(request.page) != ".html")
    throw InputError(request.page.string() + ": a report is a web page; end the name in .html");
  const bool is_series = request.results.size() > 1;
  if (is_series && !(request.images.empty() && request.figures.empty()))
    throw InputError(
        "--images and --figures take one result; run 'kikudex report' once for each result");
  std::vector<std::filesystem::path> inputs;
  for (const std::filesystem::path& result : request.results) {
    open_result(result);
    std::ranges::copy(stored_inputs(result, request.page), std::back_inserter(inputs));
  }
  OutputFile page(request.page, request.overwrite, inputs);
  // Each thread may hold a whole image twice.
  ThreadPool pool(std::min<size_t>(available_resources().threads, 4));
  if (!is_series) return write_single_report(request, page, pool, monitor);
  page.append(make_series_page(request.results, request.grain_threshold_deg, pool, monitor));
  page.commit();
}

}  // namespace kikudex

#include "workflow/report/report.hpp"

#include <array>
#include "core/text.hpp"
#include "io/output_file.hpp"
#include "workflow/report/page.hpp"

namespace kikudex {

namespace {

std::filesystem::path image_of(const report::Layer& layer, const std::filesystem::path& folder) {
  return folder / (layer.name + ".png");
}

void write_map_images(const OrientationMap& map, std::span<const report::Layer> layers,
                      const std::filesystem::path& folder, bool overwrite, Monitor& monitor) {
  const Matrix<size_t> points = report::whole_raster(map);
  Progress progress{"images", 0, static_cast<double>(layers.size())};
  monitor.report(progress);
  for (const report::Layer& layer : layers) {
    monitor.throw_if_stopped();
    OutputFile image(image_of(layer, folder), overwrite, {});
    image.append(encode_png(layer.draw(points)));
    image.commit();
    progress.done += 1;
    monitor.report(progress);
  }
}

}  // namespace

void write_report(const std::filesystem::path& result, const std::filesystem::path& html,
                  const std::filesystem::path& images_folder, bool overwrite, Monitor& monitor) {
  if (lower_case(html.extension().string()) != ".html") {
    throw InputError(html.string() + ": a report is a web page; end the name in .html");
  }
  const std::array inputs{result};
  check_output(html, overwrite, inputs);
  const report::StoredRun run = report::read_stored_run(result);
  const report::Raster raster = report::page_raster(run.map);
  const std::vector<report::Layer> layers = report::make_layers(run.map, raster.is_line);
  if (!images_folder.empty()) {
    for (const report::Layer& layer : layers)
      check_output(image_of(layer, images_folder), overwrite, inputs);
    std::error_code error;
    std::filesystem::create_directories(images_folder, error);
    if (error) {
      throw InputError(images_folder.string() + ": cannot make this folder: " + error.message() +
                       "; choose another");
    }
  }
  OutputFile page(html, overwrite, inputs);
  page.append(report::make_page(run, layers, raster, monitor));
  page.commit();
  if (!images_folder.empty()) write_map_images(run.map, layers, images_folder, overwrite, monitor);
}

}  // namespace kikudex

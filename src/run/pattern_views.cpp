#include "run/pattern_views.hpp"

#include "config/stored_config.hpp"
#include "indexing/preprocess/scan_reader.hpp"
#include "io/files.hpp"
#include "io/results/result_file.hpp"
#include "run/fit/fit_images.hpp"
#include "run/identity.hpp"
#include "run/phase_loading.hpp"
#include "run/workspace.hpp"

namespace kikudex {

PatternViews view_pattern(const ScanReader& reader, const PatternModel* model,
                          const ViewRequest& request) {
  const RowFormat format(reader.set_up, 1, Metric::ncc);
  const auto as_image = [&](const Buffer& rows) {
    return unmasked(reader.engine.backend.download(rows), format.mask);
  };
  PatternViews views{Matrix<float>(reader.patterns.shape()),
                     as_image(reader.rows(format, {&request.point, 1}).rows),
                     {}};
  reader.patterns.read(request.point, views.raw.values());
  if (model == nullptr) return views;
  const PatternCentre pc = request.pc.value_or(model->pc_at(reader.grid, request.point));
  const Projector projector(reader.engine.backend, model->phases.at(request.phase).seen(),
                            model->detector_for(format, pc));
  views.simulated =
      as_image(projected_rows(reader.engine, format, projector, {&request.orientation, 1}));
  return views;
}

std::vector<PatternViews> view_stored_patterns(const std::filesystem::path& result,
                                               std::span<const ViewRequest> requests,
                                               Monitor& monitor) {
  if (stored_config_of(result).at("scan.file") == nullptr)
    throw InputError("they were indexed from memory, and not from a file");
  Config config = on_this_cpu(read_config(stored_config_of(result), result));
  // Version 0.1.0 took images in the order of their names.
  if (!knows_contents(read_run_text(result, "identity")) && !config.scan.name_order)
    config.scan.name_order = NameOrder::sequence;
  const std::filesystem::path& scan = config.scan.location.file;
  if (fingerprint(scan) != read_run_text(result, "fingerprint.scan.file"))
    throw InputError(scan.string() + ": this has changed since it was indexed");
  QuietMonitor quiet(monitor);  // The run has given these messages already.
  const Workspace work = open_workspace(config, Purpose::index, quiet);
  Call call{quiet};
  const Engine engine(*work.device, call);
  const ScanReader reader(engine, work.scan(), work.set_up(fit_images(work, engine)));
  const PatternModel model = PatternModel::of(
      work.resolved.geometry,
      config.all_have_masters() ? load_phases(work, quiet) : std::vector<Phase>(), engine.pool);
  const std::vector<size_t> points = reader.grid.points_in(reader.region);
  std::vector<PatternViews> views;
  for (ViewRequest request : requests) {
    monitor.throw_if_stopped();
    request.point = points.at(request.point);
    views.push_back(view_pattern(reader, model.phases.empty() ? nullptr : &model, request));
  }
  return views;
}

}  // namespace kikudex

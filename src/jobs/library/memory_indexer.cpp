#include "jobs/library/memory_indexer.hpp"

#include <fmt/format.h>
#include <sstream>

#include "config/scan_name.hpp"
#include "core/text.hpp"
#include "io/files.hpp"
#include "io/scans/array_scan.hpp"
#include "io/scans/readers.hpp"
#include "io/toml/file.hpp"
#include "jobs/calibrate_job.hpp"
#include "jobs/library/memory_run.hpp"
#include "run/fit/voltage.hpp"

namespace kikudex {
namespace {

void take_stated(const StatedScan& stated, ScanFile& scan, Monitor& monitor) {
  for (const auto value :
       {&StatedSetUp::sample_tilt_deg, &StatedSetUp::tilt_deg, &StatedSetUp::azimuthal_deg,
        &StatedSetUp::twist_deg, &StatedSetUp::kv}) {
    if (stated.*value) scan.*value = stated.*value;
  }
  if (stated.step) scan.step = stated.step;
  if (stated.static_background)
    set_background(scan, *stated.static_background, "the static background", monitor);
  const size_t count = stated.pcs[0].size();
  if (count == 0) return;
  if (count > 1 && count != scan.patterns->count()) {
    throw InputError(fmt::format(
        "the detector has {} pattern centres for {} patterns; give one, or one for each",
        with_commas(count), with_commas(scan.patterns->count())));
  }
  scan.pc.reset();
  scan.point_pcs.clear();
  set_pattern_centres(scan, stated.pcs, PcConvention::bruker);
}

/// The stored config gets a placeholder for each mask, so that it cannot repeat the run without it.
void hold_masks(const ScanRequest& request, Config& config) {
  if (request.points) {
    if (!config.scan.points.empty())
      config.fail("scan.points", "and navigation_mask both choose points; keep one of them");
    config.scan.held_points = request.points;
    config.tree.get("scan").set("points", Parameters("a mask in memory"));
  }
  if (request.mask) {
    if (config.detector.mask == MaskKind::circle || config.detector.mask == MaskKind::image)
      config.fail("detector.mask", "and signal_mask both choose pixels; keep one of them");
    config.detector.mask = MaskKind::image;
    config.detector.held_mask = request.mask;
    config.tree.get("detector").set("mask", Parameters("a mask in memory"));
  }
}

}  // namespace

MemoryIndexer::MemoryIndexer(Parameters settings, std::vector<HeldPhase> held, Monitor& monitor)
    : held_(std::move(held)) {
  settings.allow_only(
      {"scan", "detector", "phase", "preprocess", "search", "refine", "compute", "output"});
  config_ = read_config(std::move(settings), {}, held_);
  if (!config_.scan.location.file.empty())
    config_.fail("scan.file", "cannot be set here; pass the patterns to each call");
  if (config_.output.empty() && !config_.exports.empty())
    config_.fail("output.exports", "are written from the result file; give output.file too");
  device_ = open_device(config_.compute, monitor);
  const bool knows_beam = config_.scan.kv && config_.detector.sample_tilt_deg;
  if (config_.all_have_masters() && (knows_beam || !config_.has_crystals())) masters(monitor);
}

Call MemoryIndexer::make_call(Monitor& monitor) const {
  const Remember cache = cache_of(config_.compute, monitor);
  return {monitor, kept_in_memory(cache, kept_), cache};
}

Workspace MemoryIndexer::open(ScanRequest request, Purpose purpose, Monitor& monitor) const {
  Parameters tree = config_.tree;
  if (!request.file.empty()) tree.get("scan").set("file", Parameters(request.file));
  if (!request.start.empty()) tree.get("search").set("start", Parameters(request.start));
  Config config = read_config(std::move(tree), {}, held_);
  hold_masks(request, config);
  ScanFile scan = std::move(request.array);
  if (scan.patterns) {
    for (const char* key : {"scan.group", "scan.dataset", "scan.name_order"}) {
      if (config.tree.at(key) != nullptr) config.fail(key, "applies to a file only; leave it out");
    }
    if (to_toml(config.tree).find(scan_field) != std::string::npos)
      throw InputError(
          "{scan} stands for the name of a scan's file, but an array has none; write the name out");
    config.scan.location.file = array_label;
  } else {
    scan = open_scan(config.scan.location, monitor);
  }
  if (purpose == Purpose::index) std::ranges::for_each(config.scan_folders, make_folder);
  take_stated(request.stated, scan, monitor);
  return open_workspace(config, purpose, monitor, std::move(scan), device_);
}

MemoryResult MemoryIndexer::index(ScanRequest request, Monitor& outer) const {
  const Team alone;
  RunMonitor monitor(outer, alone);
  const bool overwrite = request.overwrite;
  const Workspace work = open(std::move(request), Purpose::index, monitor);
  MemoryRun run(work, overwrite, monitor);
  Call call = make_call(monitor);
  const std::vector<Phase> phases = prepare_phases(work, find_voltage(work, call), call, phases_);
  MemoryResult result{{run.index(phases, phases_, call), {}}, infos_of(phases)};
  std::istringstream warnings(monitor.warnings());
  for (std::string line; std::getline(warnings, line);) result.map.warnings.push_back(line);
  return result;
}

FittedGeometry MemoryIndexer::calibrate(ScanRequest request, Monitor& monitor) const {
  const Workspace work = open(std::move(request), Purpose::calibrate, monitor);
  Call call = make_call(monitor);
  const Calibration found = calibrate_set_up(work, prepare_masters(work, call, &phases_), call);
  const Geometry& geometry = found.fit.model;
  return {geometry, work.resolved.grid};
}

Matrix<float> MemoryIndexer::simulate(std::span<const Orientation> orientations, size_t phase,
                                      const Parameters& detector, Monitor& monitor) const {
  if (phase >= config_.phases.size()) {
    throw InputError(fmt::format("there is no phase {}; give a number from 0 to {}", phase,
                                 config_.phases.size() - 1));
  }
  Parameters tree = config_.tree;
  for (const Parameters& value : detector.children()) tree.get("detector").set(value.key(), value);
  tree.set("preprocess", Parameters(Parameters::List{}));
  const Workspace work = open_workspace(read_config(std::move(tree), {}, held_),
                                        Purpose::dictionary, monitor, {}, device_);
  Call call = make_call(monitor);
  const Detector& seen = work.resolved.geometry.detector;
  Backend& backend = *device_->backend;
  const Projector projector(backend, *prepare_masters(work, call, &phases_)[phase].master, seen);
  Matrix<float> images({orientations.size(), seen.shape.size()});
  const size_t step = images_per_step(backend, seen.shape);
  device_->pool.for_each(divide_up(orientations.size(), step), [&](size_t batch) {
    monitor.throw_if_stopped();
    const size_t first = batch * step, count = std::min(step, orientations.size() - first);
    std::ranges::copy(backend.download(projector.project(orientations.subspan(first, count))),
                      images.row(first).begin());
  });
  flip_images(images.values(), seen.shape, config_.scan.flip);
  return images;
}

std::vector<Phase> MemoryIndexer::masters(Monitor& monitor) const {
  const Illumination usual;
  const Illumination beam = illumination(
      config_.scan.kv.value_or(usual.kv),
      config_.detector.sample_tilt_deg.value_or(usual.sample_tilt_deg), config_.scan.thickness_nm);
  Call call = make_call(monitor);
  return phases_.masters(config_, beam, *device_, call);
}

}  // namespace kikudex

// The jobs that write simulated patterns.

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/progress_meter.hpp"
#include "io/masters/emsoft_dictionary.hpp"
#include "io/output_file.hpp"
#include "io/scans/kikuchipy_scan.hpp"
#include "jobs/jobs.hpp"
#include "run/phase_loading.hpp"

namespace kikudex {
namespace {

/// These jobs only project, which is done on the host, so they need not wait for a device.
Workspace open_for_projection(Config config, Purpose purpose, Monitor& monitor) {
  for (size_t i = 0; i < config.phases.size(); ++i) {
    if (!config.phases[i].has_master())
      config.fail(fmt::format("phase.{}.dictionary", i),
                  "cannot be used to simulate patterns; give this phase a master instead");
  }
  config.compute.backend.kind = BackendKind::cpu;
  return open_workspace(config, purpose, monitor);
}

/// Calls write(first, count) on all threads until every pattern has been covered.
void write_in_pieces(const Workspace& work, Monitor& monitor, WrittenPatterns all,
                     const std::function<void(size_t, size_t)>& write) {
  const size_t piece = std::max<size_t>((size_t{1} << 19) / all.shape.size(), 1);
  ProgressMeter meter(monitor, "patterns", all.count);
  work.device->pool.for_each(divide_up(all.count, piece), [&](size_t number) {
    monitor.throw_if_stopped();
    const size_t count = std::min(piece, all.count - number * piece);
    write(number * piece, count);
    meter.add(static_cast<double>(count));
  });
  meter.finish();
}

}  // namespace

WrittenPatterns write_dictionary(Config config, const std::filesystem::path& path, bool overwrite,
                                 Monitor& monitor) {
  if (config.phases.size() != 1) {
    config.fail("phase", fmt::format("has {} entries, but a dictionary holds one phase; use a "
                                     "separate config for each phase",
                                     config.phases.size()));
  }
  OutputFile output(path, overwrite, config.inputs());
  const Workspace work = open_for_projection(std::move(config), Purpose::dictionary, monitor);
  check_output(path, overwrite, work.file.linked_files);
  const SetUp set_up = work.set_up();
  const Pipeline& pipeline = set_up.pipeline;
  const std::vector<Phase> phases = load_phases(work, monitor);
  Call call{monitor};
  const Dictionary dictionary = exhaustive_dictionary({*work.device, call}, phases, set_up,
                                                      work.config().search.cubochoric_steps);
  const DictionarySource& source = dictionary.sources().front();
  const WrittenPatterns written{source.size(), pipeline.output_shape()};
  {
    hdf5::File file = hdf5::File::create(output.temporary(), output.path());
    hdf5::Dataset patterns =
        start_emsoft_dictionary(file, phases.front().info, *source.projector(), source.angles());
    write_in_pieces(work, monitor, written, [&](size_t first, size_t count) {
      Buffer images = source.images(*work.device->backend, first, count);
      pipeline.apply_to_simulated(*work.device->backend, images);
      patterns.write<float>(first, work.device->backend->download(images));
    });
    file.flush();
  }
  output.commit();
  return written;
}

WrittenPatterns simulate_scan(Config config, const std::filesystem::path& path, bool overwrite,
                              Monitor& monitor) {
  OutputFile output(path, overwrite, config.inputs());
  if (std::error_code unknown;
      config.detector.shape && !std::filesystem::exists(config.scan.location.file, unknown)) {
    config.scan.location.file.clear();
  }
  if (const auto& gradient = config.detector.pc_gradient;
      gradient && PcVariation{*gradient, nullptr}.any())
    config.fail("detector.pc_gradient", "is not simulated; leave it out");
  const Workspace work = open_for_projection(std::move(config), Purpose::simulate, monitor);
  check_output(path, overwrite, work.file.linked_files);
  const Detector& detector = work.resolved.geometry.detector;
  const Grid& grid = work.resolved.grid;
  const std::vector<Phase> phases = load_phases(work, monitor);
  std::vector<Projector> projectors;
  std::vector<std::vector<PackedEuler>> orientations;
  for (const Phase& phase : phases) {
    orientations.push_back(phase.angles ? *phase.angles : std::vector<PackedEuler>());
    projectors.emplace_back(*work.device->backend, *phase.master, detector);
  }
  const SyntheticScan scan(*work.device->backend, grid, std::move(projectors),
                           work.config().simulate, std::move(orientations));

  // Patterns are stored flipped, so that scan.flip restores them.
  const Flip flip = work.config().scan.flip;
  Matrix<float> background = scan.background();
  flip_images(background.values(), detector.shape, flip);
  const WrittenPatterns written{grid.size(), detector.shape};
  {
    hdf5::File file = hdf5::File::create(output.temporary(), output.path());
    KikuchipyWriter writer(file, grid, detector, background, infos_of(phases));
    write_in_pieces(work, monitor, written, [&](size_t first, size_t count) {
      std::vector<float> pixels(count * detector.shape.size());
      scan.read(first, pixels);
      flip_images(pixels, detector.shape, flip);
      std::vector<PointResult> truth(count);
      for (size_t i = 0; i < count; ++i) {
        const auto [phase, orientation] = scan.truth(first + i);
        truth[i].set_angles(to_euler(phases[phase].symmetry.reduce(orientation)));
        truth[i].set_status(Status::indexed, static_cast<int>(phase));
      }
      writer.write(first, pixels, truth);
    });
    file.flush();
  }
  output.commit();
  return written;
}

}  // namespace kikudex

#include "kernels/devices.hpp"
#include "kernels/self_test.hpp"
#include "meter.hpp"
#include "simulation/cube_master.hpp"
#include "simulation/projector.hpp"

namespace kikudex {
namespace {

constexpr size_t step_patterns = 16;

/// Each task is one call on `patterns` patterns.
void time_tasks(Meter& meter, std::string_view name, size_t patterns, size_t tasks,
                const std::function<void(size_t)>& task) {
  tasks *= meter.pool.size();
  meter.print(name, static_cast<double>(patterns * tasks) /
                        median_seconds([&] { meter.pool.for_each(tasks, task); }));
}

std::vector<Orientation> random_orientations(size_t count, size_t task) {
  RandomStream random(1, "orientations", task);
  std::vector<Orientation> orientations(count);
  for (Orientation& orientation : orientations) orientation = {random.rotation()};
  return orientations;
}

void time_stages(Meter& meter, Backend& backend, const std::vector<float>& raw) {
  const Shape shape = bench_detector.shape;
  const auto time = [&](std::string_view name, const std::function<void(Buffer&)>& stage) {
    time_tasks(meter, name, step_patterns, 256, [&](size_t /*task*/) {
      Buffer images = backend.upload(raw, shape);
      stage(images);
    });
  };
  const Buffer background = backend.upload(std::span(raw).first(bench_pixels), shape);
  const LowPass blur = LowPass::gaussian_blur(shape, 7.5);
  const LowPass waves = LowPass::fourier(shape, 0.05);
  const Mask mask = Mask::whole(shape);
  const Removal subtract = Removal::subtract;
  time("screening", [&](Buffer& x) { backend.screen(x, mask); });
  time("static_background", [&](Buffer& x) { backend.remove_background(x, background, subtract); });
  time("dynamic_background", [&](Buffer& x) { backend.remove_low_pass(x, blur, subtract); });
  time("high_pass", [&](Buffer& x) { backend.remove_low_pass(x, waves, subtract); });
  time("equalize", [&](Buffer& x) { backend.equalize(x, 3); });
  time("bin by 2", [&](Buffer& x) { backend.bin(x, 2); });
  time("normalising", [&](Buffer& x) {
    Buffer rows = backend.allocate(step_patterns, {1, bench_pixels});
    backend.normalize(x, mask, Metric::ncc, rows, 0);
  });
}

void time_first_search(Meter& meter, Backend& backend, const CubeMap& map,
                       const Projector& projector) {
  constexpr size_t batch = 192, components = 256;
  const Mask mask = Mask::whole(bench_detector.shape);
  const std::vector<Orientation> truth = random_orientations(batch, 0);
  Buffer rows = backend.allocate(batch, {1, bench_pixels});
  backend.normalize(projector.project(truth), mask, Metric::ncc, rows, 0);

  const Buffer basis =
      backend.upload_rows(random_unit_rows({bench_pixels, components}, {1, "basis"}));
  time_tasks(meter, "compressing to 256 components", batch, 16,
             [&](size_t) { backend.multiply(rows, basis); });
  Matrix<std::int8_t> codes({23017, components});
  RandomStream random(1, "codes");
  for (std::int8_t& code : codes.values()) code = static_cast<std::int8_t>(random.next());
  const Buffer coefficients = backend.multiply(rows, basis);
  time_tasks(meter, "top 20 of 23,017 compressed entries", batch, 16,
             [&](size_t) { backend.match_codes(coefficients, codes, 20); });

  std::vector<RefineStart> starts(batch);
  for (size_t i = 0; i < batch; ++i) {
    const Orientation off = SymmetryOp{turn({1, 2, 3}, to_radians(0.7))} * truth[i];
    starts[i] = {i, bench_detector.view(off * bench_detector.mounting())};
  }
  time_tasks(meter, "refining a clean pattern from 0.7 deg off", batch, 16,
             [&](size_t) { backend.refine(map, rows, mask, starts, 15); });
}

void time_products(Meter& meter, Backend& backend) {
  constexpr size_t batch = 512, batch_count = 4, chunk = 1024;
  std::vector<Buffer> batches;
  batches.reserve(batch_count);
  for (size_t i = 0; i < batch_count; ++i) {
    batches.push_back(
        backend.upload_rows(random_unit_rows({batch, bench_pixels}, {i, "patterns"})));
  }
  const size_t chunks = 8 * meter.pool.size();
  const Matrix<float> entries = random_unit_rows({chunk * chunks, bench_pixels}, {1, "entries"});
  const double seconds = median_seconds([&] {
    const std::unique_ptr<Matcher> matcher = backend.make_matcher(batches, 20);
    meter.pool.for_each(chunks, [&](size_t task) {
      const auto rows = entries.values().subspan(task * chunk * bench_pixels, chunk * bench_pixels);
      matcher->match(backend.upload(rows, {1, bench_pixels}), task * chunk);
    });
    matcher->finish();
  });
  meter.print("exhaustive top 20, " + backend.description(),
              static_cast<double>(batch * batch_count * chunk * chunks) / floor_entries / seconds);
}

void time_vmf(Meter& meter, Backend& backend) {
  const Shape shape{1024, 20};
  VmfProblem problem{Matrix<Quaternion>(shape), Matrix<float>(shape, 1),
                     Symmetry::of_space_group(225).operators(), 1};
  RandomStream random(1, "samples");
  for (size_t set = 0; set < shape.rows; ++set) {
    const Quaternion mean = random.rotation();
    for (Quaternion& sample : problem.samples.row(set))
      sample = normalized(mean + 0.02 * random.rotation());
  }
  time_tasks(meter, "vMF fit of 20, " + backend.description(), shape.rows, 4,
             [&](size_t) { backend.fit_vmf(problem); });
}

}  // namespace

void time_kernels(Meter& meter, const MasterPattern& master) {
  const std::unique_ptr<Backend> cpu = make_cpu_backend();
  const std::shared_ptr<const CubeMap> map = sharp_cube_map(*cpu, master);
  const Projector exact(*cpu, master, bench_detector);
  const Projector quick(*cpu, map, bench_detector);
  time_tasks(meter, "projection from the master", step_patterns, 256,
             [&](size_t task) { exact.project(random_orientations(step_patterns, task)); });
  time_tasks(meter, "projection from its cube map", step_patterns, 256,
             [&](size_t task) { quick.project(random_orientations(step_patterns, task)); });
  time_stages(meter, *cpu, cpu->download(exact.project(random_orientations(step_patterns, 0))));
  time_first_search(meter, *cpu, *map, exact);

  const auto time_backend = [&](Backend& backend) {
    time_products(meter, backend);
    time_vmf(meter, backend);
  };
  time_backend(*cpu);
  for (const OpenClDevice& device : opencl_devices()) time_backend(*make_opencl_backend(device));
}

}  // namespace kikudex

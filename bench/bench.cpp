// Prints each kernel's rate and that of whole runs, beside the GEMM floor. docs/performance.md
// describes the method.
//
// Usage: kikudex_bench [kernels] [runs]     Both by default.

#include <dnnl.h>
#include <fmt/format.h>
#include <omp.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <functional>
#include <set>

#include "core/resources.hpp"
#include "core/stopwatch.hpp"
#include "crystal/sampling.hpp"
#include "kernels/self_test.hpp"
#include "simulation/band_master.hpp"
#include "workflow/jobs.hpp"

namespace kikudex {
namespace {

constexpr Detector detector{{60, 60}, {0.48, 0.25, 0.55}, {70, 5}};
constexpr size_t pixels = detector.shape.size();
constexpr double dictionary_entries = 333227;

/// The median of five timings, after one to warm up.
double median_seconds(const std::function<void()>& work) {
  work();
  std::vector<double> times;
  for (int i = 0; i < 5; ++i) {
    const Stopwatch stopwatch;
    work();
    times.push_back(stopwatch.seconds());
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

class Bench {
 public:
  /// Patterns a second if large float32 products with the dictionary were the only cost.
  double measure_floor() {
    // One product on each thread, which is quicker than oneDNN sharing a larger one among them.
    constexpr dnnl_dim_t rows = 1024, columns = 4096, length = pixels;
    const std::vector<float> a(rows * length, 0.5F), b(length * columns, 0.25F);
    Matrix<float> products({pool_.size(), rows * columns});
    const double seconds = median_seconds([&] {
      pool_.for_each(pool_.size(), [&](size_t task) {
        omp_set_num_threads(1);
        dnnl_sgemm('N', 'N', rows, columns, length, 1, a.data(), length, b.data(), columns, 0,
                   products.row(task).data(), columns);
      });
    });
    return floor_ = static_cast<double>(products.shape().size()) / dictionary_entries / seconds;
  }

  void print_floor() {
    measure_floor();
    fmt::print("{}, {} threads; patterns of {} against {} entries\n",
               make_cpu_backend()->description(), pool_.size(), to_string(detector.shape),
               dictionary_entries);
    fmt::print("GEMM floor: {:.1f} patterns/s, {:.0f} GFLOP/s\n\n", floor_,
               floor_ * 2 * pixels * dictionary_entries / 1e9);
    fmt::print("{:<58}{:>12}{:>10}\n", "", "patterns/s", "x floor");
  }

  void time_image_kernels() {
    const std::unique_ptr<Backend> backend = make_cpu_backend();
    const MasterPattern master = nickel_band_master();
    const Projector projector(*backend, master, detector);
    const std::vector<PackedEuler> grid = cubochoric_grid(100, cubic_, pool_);
    constexpr size_t step = 16, steps = 1024;
    std::vector<Orientation> orientations(step * steps);
    std::ranges::transform(std::span(grid).subspan(grid.size() / 3, orientations.size()),
                           orientations.begin(), unpack);
    const auto project = [&](size_t task) {
      return projector.project(std::span(orientations).subspan(task * step, step));
    };
    const auto time = [&](std::string_view name, const std::function<void(size_t)>& kernel) {
      print(name, step * steps / median_seconds([&] { pool_.for_each(steps, kernel); }));
    };
    time("projection", project);

    const std::vector<float> raw = backend->download(project(0));
    const auto time_stage = [&](std::string_view name, const std::function<void(Buffer&)>& stage) {
      time(name, [&](size_t /*task*/) {
        Buffer images = backend->upload(raw, detector.shape);
        stage(images);
      });
    };
    const Buffer background = backend->upload(std::span(raw).first(pixels), detector.shape);
    const LowPass blur = LowPass::gaussian_blur(detector.shape, 7.5);
    const LowPass waves = LowPass::fourier(detector.shape, 0.05);
    const Mask mask = Mask::whole(detector.shape);
    const Removal subtract = Removal::subtract;
    time_stage("screening", [&](Buffer& x) { backend->screen(x, mask); });
    time_stage("static_background",
               [&](Buffer& x) { backend->remove_background(x, background, subtract); });
    time_stage("dynamic_background",
               [&](Buffer& x) { backend->remove_low_pass(x, blur, subtract); });
    time_stage("high_pass", [&](Buffer& x) { backend->remove_low_pass(x, waves, subtract); });
    time_stage("equalize", [&](Buffer& x) { backend->equalize(x, 3); });
    time_stage("bin by 2", [&](Buffer& x) { backend->bin(x, 2); });
    time_stage("normalising", [&](Buffer& x) {
      Buffer rows = backend->allocate(step, {1, pixels});
      backend->normalize(x, mask, Metric::ncc, rows, 0);
    });
  }

  void time_products(Backend& backend) {
    constexpr size_t batch = 1024, batch_count = 4, chunk = 1024;
    std::vector<Buffer> batches;
    batches.reserve(batch_count);
    for (size_t i = 0; i < batch_count; ++i) {
      batches.push_back(
          backend.upload(random_unit_rows({batch, pixels}, {i, "patterns"}).values(), {1, pixels}));
    }
    const size_t chunks = 6 * pool_.size();
    const Matrix<float> entries = random_unit_rows({chunk * chunks, pixels}, {1, "entries"});
    const double seconds = median_seconds([&] {
      const std::unique_ptr<Matcher> matcher = backend.make_matcher(batches, 20);
      pool_.for_each(chunks, [&](size_t task) {
        const auto rows = entries.values().subspan(task * chunk * pixels, chunk * pixels);
        matcher->match(backend.upload(rows, {1, pixels}), task * chunk);
      });
      matcher->finish();
    });
    print("products and top 20, " + backend.description(),
          static_cast<double>(batch * batch_count * chunk * chunks) / dictionary_entries / seconds);
  }

  void time_vmf(Backend& backend) {
    const Shape shape{1024, 20};
    VmfProblem problem{Matrix<Quaternion>(shape), Matrix<float>(shape, 1), cubic_.operators()};
    RandomStream random(1, "samples");
    for (size_t set = 0; set < shape.rows; ++set) {
      const Quaternion mean = random.rotation();
      for (Quaternion& sample : problem.samples.row(set)) {
        sample = normalized(mean + 0.02 * random.rotation());
      }
    }
    const size_t tasks = 2 * pool_.size();
    const double seconds =
        median_seconds([&] { pool_.for_each(tasks, [&](size_t) { backend.fit_vmf(problem); }); });
    print("vMF fit of 20, " + backend.description(),
          static_cast<double>(tasks * shape.rows) / seconds);
  }

  /// From file to file, with the floor measured again before and after each.
  void time_whole_runs(const std::vector<OpenClDevice>& devices) {
    const std::filesystem::path folder =
        std::filesystem::temp_directory_path() / fmt::format("kikudex-bench-{}", getpid());
    std::filesystem::create_directory(folder);
    {
      hdf5::File master = hdf5::File::create(folder / "master.h5", "master.h5");
      write_emsoft_master(master, nickel_band_master());
    }
    const std::filesystem::path config = folder / "run.toml";
    std::ofstream(config) << "scan = {file = 'scan.h5', map_shape = [64, 64], step_um = 1}\n"
                             "detector = {shape = [60, 60], pc = [0.48, 0.25, 0.55], "
                             "sample_tilt = 70, tilt = 5}\n"
                             "phase = [{master = 'master.h5'}]\n"
                             "search = {mode = 'exhaustive'}\n"
                             "simulate = {grain_points = 1}\n"
                             "output = {file = 'result.h5'}\n";
    Monitor silent;
    simulate_scan(load_config(config, {}), folder / "scan.h5", false, silent);
    std::vector<std::string> choices{"compute.backend=cpu"};
    for (const OpenClDevice& device : devices) {
      choices.push_back(fmt::format("compute.device={}", device.number));
    }
    for (const std::string& choice : choices) {
      const double before = measure_floor();
      const IndexSummary summary = index_scan(load_config(config, {&choice, 1}), true, silent);
      floor_ = (before + measure_floor()) / 2;
      print("whole run of 4,096, " + summary.device,
            static_cast<double>(summary.points) / summary.seconds);
    }
    std::filesystem::remove_all(folder);
  }

 private:
  void print(std::string_view name, double rate) const {
    fmt::print("{:<58}{:>12.{}f}{:>10.{}f}\n", name, rate, rate < 1000 ? 1 : 0, rate / floor_,
               rate < 100 * floor_ ? 2 : 0);
    std::fflush(stdout);
  }

  ThreadPool pool_{available_resources().threads};
  Symmetry cubic_ = Symmetry::of_space_group(225);
  double floor_ = 0;
};

void run_bench(const std::set<std::string>& parts) {
  const std::vector<OpenClDevice> devices = opencl_devices();
  Bench bench;
  bench.print_floor();
  if (parts.empty() || parts.contains("kernels")) {
    bench.time_image_kernels();
    const auto time_backend = [&](const std::unique_ptr<Backend>& backend) {
      bench.time_products(*backend);
      bench.time_vmf(*backend);
    };
    time_backend(make_cpu_backend());
    for (const OpenClDevice& device : devices) time_backend(make_opencl_backend(device));
  }
  if (parts.empty() || parts.contains("runs")) bench.time_whole_runs(devices);
}

}  // namespace
}  // namespace kikudex

int main(int argc, char** argv) {
  try {
    kikudex::run_bench({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
  }
}

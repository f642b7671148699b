#include <fmt/format.h>
#include <omp.h>
#include <cstring>
#include <ctime>
#include <dnnl.hpp>
#include "core/random.hpp"
#include "io/toml/file.hpp"
#include "kernels/devices.hpp"
#include "meter.hpp"
#include "stages/chain.hpp"

namespace kikudex {

namespace {

/// The least processor time of each, over many repeats, so that other work on the machine counts
/// little.
std::pair<double, double> best_seconds(const std::function<void()>& ours,
                                       const std::function<void()>& baseline) {
  const auto timed = [](const std::function<void()>& work) {
    const std::clock_t start = std::clock();
    work();
    return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  };
  std::pair best{1e9, 1e9};
  for (int repeat = 0; repeat < 15; ++repeat) {
    best = {std::min(best.first, timed(ours)), std::min(best.second, timed(baseline))};
  }
  return best;
}

void print_rate(std::string_view name, double amount, std::string_view unit,
                std::pair<double, double> seconds, std::string_view baseline) {
  fmt::print("{:<58}{:>8.1f} {:<8}{:>6.2f} x {}\n", name, amount / seconds.first / 1e9, unit,
             seconds.second / seconds.first, baseline);
  std::fflush(stdout);
}

std::vector<float> mixed_values(size_t count) {
  RandomStream random(1, "stage bench");
  std::vector<float> values(count);
  for (float& value : values) value = 2 * random.uniform() - 1;
  return values;
}

Chain chain_of(Backend& backend, const std::string& stage, ImageShape image) {
  Parameters tables = parse_toml("stages = [" + stage + "]", {"bench", "."});
  const StageFiles files{[&](Parameters&) {
                           return ArraySource::holding({{image.plane.rows, image.plane.columns},
                                                        mixed_values(image.plane.size())});
                         },
                         {}};
  return {tables.get("stages"), {backend, {0, image}, files, {}, 1}};
}

/// On 128 MiB, which no cache holds.
void time_pointwise(Backend& backend) {
  const ImageShape image{1, bench_detector.shape};
  const std::vector<float> values = mixed_values((size_t{1} << 25) / bench_pixels * bench_pixels);
  std::vector<float> copy(values.size());
  for (const char* stage :
       {"'negate'", "'scale', factor=0.9, offset=0.1", "'square'", "'relu'",
        "'leaky_relu', slope=-1", "'clip', low=0", "'sigmoid'", "'gamma', exponent=0.5",
        "'subtract', other={}", "'multiply', other=-1"}) {
    const Chain chain = chain_of(backend, fmt::format("{{stage={}}}", stage), image);
    Buffer images = backend.upload(values, image.plane);
    const auto seconds = best_seconds(
        [&] {
          apply_links(chain.links(), {backend, chain.weights()}, images);
        },
        [&] { std::memcpy(copy.data(), values.data(), sizeof(float) * values.size()); });
    const std::string_view name = std::string_view(stage).substr(1);
    print_rate(name.substr(0, name.find('\'')),
               2.0 * sizeof(float) * static_cast<double>(values.size()), "GB/s", seconds, "memcpy");
  }
}

void time_product(Backend& backend, size_t rows, size_t depth, size_t columns) {
  const std::vector<float> a = mixed_values(rows * depth), b = mixed_values(depth * columns);
  const Buffer left = backend.upload(a, {1, depth}), right = backend.upload(b, {1, columns});
  std::vector<float> product(rows * columns);
  const auto m = static_cast<dnnl_dim_t>(rows), k = static_cast<dnnl_dim_t>(depth),
             n = static_cast<dnnl_dim_t>(columns);
  const auto seconds = best_seconds(
      [&] {
        backend.tensors().product(left, right, {rows, columns}, Transposed::neither);
      },
      [&] { dnnl_sgemm('N', 'N', m, n, k, 1, a.data(), k, b.data(), n, 0, product.data(), n); });
  print_rate(fmt::format("product of {} x {} and {} x {}", rows, depth, depth, columns),
             2.0 * static_cast<double>(m * n * k), "GFLOP/s", seconds, "oneDNN");
}

/// Of 3 x 3 on one image, in the layouts that oneDNN likes best, with no time for getting there.
std::function<void()> onednn_convolution(dnnl_dim_t channels, dnnl_dim_t side) {
  using dnnl::memory;
  const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  const memory::desc image({1, channels, side, side}, memory::data_type::f32,
                           memory::format_tag::any);
  const memory::desc weights({channels, channels, 3, 3}, memory::data_type::f32,
                             memory::format_tag::any);
  const auto forward = dnnl::prop_kind::forward_inference;
  const auto direct = dnnl::algorithm::convolution_direct;
#if DNNL_VERSION_MAJOR < 3
  const dnnl::convolution_forward::primitive_desc plan(
      {forward, direct, image, weights, image, {1, 1}, {1, 1}, {1, 1}}, engine);
#else
  const dnnl::convolution_forward::primitive_desc plan(engine, forward, direct, image, weights,
                                                       image, {1, 1}, {1, 1}, {1, 1});
#endif
  const auto filled = [&](const memory::desc& layout) {
    memory made(layout, engine);
    std::fill_n(static_cast<float*>(made.get_data_handle()), layout.get_size() / sizeof(float),
                0.5F);
    return made;
  };
  const std::unordered_map<int, memory> arguments{{DNNL_ARG_SRC, filled(plan.src_desc())},
                                                  {DNNL_ARG_WEIGHTS, filled(plan.weights_desc())},
                                                  {DNNL_ARG_DST, filled(plan.dst_desc())}};
  return [engine, arguments, convolution = dnnl::convolution_forward(plan),
          stream = dnnl::stream(engine)]() mutable {
    convolution.execute(stream, arguments);
    stream.wait();
  };
}

void time_convolution(Backend& backend, size_t channels, size_t side) {
  const Window window{channels, channels, {side, side}, {side, side}, {3, 3}, 1, 1, 1};
  const Buffer image = backend.upload(mixed_values(channels * side * side), window.in);
  const Buffer weights = backend.upload(mixed_values(window.weight_count()), window.kernel);
  const std::function<void()> theirs =
      onednn_convolution(static_cast<dnnl_dim_t>(channels), static_cast<dnnl_dim_t>(side));
  constexpr int repeats = 10;
  const auto seconds = best_seconds(
      [&] {
        for (int i = 0; i < repeats; ++i) backend.tensors().correlate(image, weights, window);
      },
      [&] {
        for (int i = 0; i < repeats; ++i) theirs();
      });
  print_rate(fmt::format("3 x 3 convolution of {} channels of {}", channels, to_string(window.in)),
             2.0 * repeats * static_cast<double>(window.weight_count() * side * side), "GFLOP/s",
             seconds, "oneDNN");
}

}  // namespace

void time_general_stages() {
  omp_set_num_threads(1);
  const std::unique_ptr<Backend> cpu = make_cpu_backend();
  fmt::print("\nStages, on one thread\n");
  time_pointwise(*cpu);
  time_product(*cpu, 1024, 1024, 1024);
  time_product(*cpu, 291, bench_pixels, 256);
  time_convolution(*cpu, 16, 60);
  time_convolution(*cpu, 32, 120);
  time_convolution(*cpu, 64, 60);
  const Buffer costs = cpu->upload(mixed_values(2 * 81), {9, 9});
  fmt::print("{:<58}{:>8.1f} ms\n", "all 9! orders of a montage",
             1000 * median_seconds([&] {
               cpu->tensors().arrange(costs, {3, 3});
             }));
}

}  // namespace kikudex

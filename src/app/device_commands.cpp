#include <fmt/format.h>

#include <algorithm>
#include <cstdio>

#include "app/commands.hpp"
#include "core/resources.hpp"
#include "crystal/symmetry.hpp"
#include "kernels/devices.hpp"
#include "kernels/rates.hpp"
#include "kernels/self_test.hpp"

namespace kikudex {
namespace {

void print_rates(Backend& backend) {
  // More threads than this would only wait for a device's queues, and fill its memory.
  constexpr size_t most_on_device = 16;
  const size_t threads = available_resources().threads;
  ThreadPool pool(backend.costs().batch_bytes > 0 ? std::min(threads, most_on_device) : threads);
  fmt::print("  {}, {} threads: patterns per second, at {} pixels\n", backend.description(),
             pool.size(), to_string(timed_shape));
  measure_rates(backend, pool, Symmetry::of_space_group(225).operators(),
                [](std::string_view operation, double rate) {
                  fmt::print("  {:<44}{:>12.0f}\n", operation, rate);
                  std::fflush(stdout);
                });
}

/// Prints the verdict, and then the rates if they are wanted.
bool passes_self_test(const std::function<std::unique_ptr<Backend>()>& make, bool with_rates) {
  std::fflush(stdout);
  try {
    const std::unique_ptr<Backend> backend = make();
    self_test(*backend);
    fmt::print("self-test passed\n");
    if (with_rates) print_rates(*backend);
  } catch (const RunError& error) {
    fmt::print("FAILED\n{}\n", error.what());
    return false;
  }
  return true;
}

void list_devices(bool with_rates) {
  const Resources resources = available_resources();
  fmt::print("{}, {} threads, {:.1f} GiB: ", make_cpu_backend()->description(), resources.threads,
             resources.memory_bytes / bytes_per_gib);
  bool all_passed = passes_self_test(make_cpu_backend, with_rates);
  const std::vector<OpenClDevice> devices = opencl_devices();
  if (devices.empty()) fmt::print("No OpenCL device; to use one, {}\n", opencl_advice());
  for (const OpenClDevice& device : devices) {
    fmt::print("OpenCL device {}: {} ({}), {}, {} compute units, {:.1f} GiB: ", device.number,
               device.name, device.platform, device.is_gpu ? "GPU" : "not a GPU",
               device.compute_units, device.memory_bytes / bytes_per_gib);
    all_passed &= passes_self_test([&] { return make_opencl_backend(device); }, with_rates);
  }
  if (const std::string advice = unlisted_gpu_advice(devices); !advice.empty())
    fmt::print("Warning: {}\n", advice);
  const std::optional<OpenClDevice> chosen = choose_device({}, devices);
  fmt::print("compute.backend = \"auto\" chooses {}\n", chosen ? chosen->name : "the CPU");
  if (!all_passed)
    throw RunError("a device failed its self-test; update its driver, or use another");
}

}  // namespace

std::vector<Command> device_commands() {
  return {{"devices",
           "List the CPU and the OpenCL devices, and test each",
           "kikudex devices --bench",
           {{"--bench", Option::Count::flag, "Also measure the rate of each kernel"}},
           [](const Arguments& arguments, Monitor& /*monitor*/) {
             list_devices(arguments.has("--bench"));
           }}};
}

}  // namespace kikudex

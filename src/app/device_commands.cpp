#include <fmt/format.h>

#include <cstdio>

#include "app/commands.hpp"
#include "core/resources.hpp"
#include "kernels/devices.hpp"
#include "kernels/self_test.hpp"

namespace kikudex {
namespace {

/// Prints the verdict.
bool passes_self_test(const std::function<std::unique_ptr<Backend>()>& make) {
  std::fflush(stdout);
  try {
    self_test(*make());
  } catch (const RunError& error) {
    fmt::print("FAILED\n{}\n", error.what());
    return false;
  }
  fmt::print("self-test passed\n");
  return true;
}

void list_devices() {
  const Resources resources = available_resources();
  fmt::print("{}, {} threads, {:.1f} GiB: ", make_cpu_backend()->description(), resources.threads,
             resources.memory_bytes / bytes_per_gib);
  bool sound = passes_self_test(make_cpu_backend);
  const std::vector<OpenClDevice> devices = opencl_devices();
  if (devices.empty()) fmt::print("No OpenCL device; to use one, {}\n", opencl_advice());
  for (const OpenClDevice& device : devices) {
    fmt::print("OpenCL device {}: {} ({}), {}, {} compute units, {:.1f} GiB: ", device.number,
               device.name, device.platform, device.is_gpu ? "GPU" : "not a GPU",
               device.compute_units, device.memory_bytes / bytes_per_gib);
    sound &= passes_self_test([&] { return make_opencl_backend(device); });
  }
  const std::optional<OpenClDevice> chosen = choose_device({}, devices);
  fmt::print("compute.backend = \"auto\" takes {}\n", chosen ? chosen->name : "the CPU");
  if (!sound) throw RunError("a device failed its self-test; update its driver, or use another");
}

}  // namespace

std::vector<Command> device_commands() {
  return {{"devices",
           "List the CPU and the OpenCL devices, and test each",
           "",
           {},
           [](const Arguments& /*arguments*/, Monitor& /*monitor*/) { list_devices(); }}};
}

}  // namespace kikudex

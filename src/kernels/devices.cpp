#include "kernels/devices.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"
#include "kernels/self_test.hpp"

namespace kikudex {

std::optional<OpenClDevice> choose_device(const BackendChoice& choice,
                                          const std::vector<OpenClDevice>& devices) {
  if (choice.kind == BackendKind::cpu) return std::nullopt;
  if (choice.device.empty()) {
    const auto gpu = std::ranges::find_if(devices, &OpenClDevice::is_gpu);
    if (gpu != devices.end()) return *gpu;
    if (choice.kind == BackendKind::automatic) return std::nullopt;
  }
  if (devices.empty()) {
    throw InputError(fmt::format(
        "{} asks for OpenCL, but there is no OpenCL device; {}, or set compute.backend = \"cpu\"",
        choice.device.empty() ? "compute.backend" : "compute.device", opencl_advice()));
  }
  // One or two digits are a device's number; "3090" is part of a name.
  const bool by_number = !choice.device.empty() && choice.device.size() <= 2 &&
                         choice.device.find_first_not_of("0123456789") == std::string::npos;
  std::string listing;
  for (const OpenClDevice& device : devices) {
    if (by_number ? device.number == std::stoul(choice.device)
                  : lower_case(device.name).find(lower_case(choice.device)) != std::string::npos) {
      return device;
    }
    listing += fmt::format("{}{} ({})", listing.empty() ? "" : ", ", device.number, device.name);
  }
  throw InputError(fmt::format(
      "compute.device is \"{}\", which is no OpenCL device here; give the number or part of the "
      "name of one of: {}",
      choice.device, listing));
}

std::unique_ptr<Backend> make_backend(const BackendChoice& choice, Monitor& monitor,
                                      const Remember& remember) {
  if (choice.kind == BackendKind::cpu) return make_cpu_backend();  // Loads no driver.
  std::string name = "OpenCL";  // A broken driver can fail even to list its devices.
  try {
    const std::optional<OpenClDevice> device = choose_device(choice, opencl_devices());
    if (!device) return make_cpu_backend();
    name = device->name;
    std::unique_ptr<Backend> backend = make_opencl_backend(*device, std::nullopt, remember);
    self_test(*backend);
    return backend;
  } catch (const RunError& error) {
    if (choice.kind == BackendKind::automatic) {
      monitor.warn(
          fmt::format("{} cannot be used, so the CPU does the work. {}", name, error.what()));
      return make_cpu_backend();
    }
    throw RunError(
        fmt::format("{} cannot be used; set compute.backend = \"cpu\". {}", name, error.what()));
  }
}

}  // namespace kikudex

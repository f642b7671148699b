#include "kernels/devices.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "core/text.hpp"
#include "kernels/self_test.hpp"
#include "kikudex/errors.hpp"

namespace kikudex {

std::string unlisted_gpu_advice(const std::vector<OpenClDevice>& devices,
                                const std::filesystem::path& root) {
  const auto is_nvidia = [](const OpenClDevice& device) {
    return device.platform.starts_with("NVIDIA");
  };
  // A scheduler hides the GPUs that it has not granted in this way.
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  const bool hidden =
      visible != nullptr && (*visible == '\0' || *visible == '-' || *visible == 'N');
  if (hidden || std::ranges::any_of(devices, is_nvidia)) return "";
  std::error_code absent;
  for (const auto& file : std::filesystem::directory_iterator(root / "dev", absent)) {
    const std::string name = file.path().filename().string();
    // A job on a shared node sees the files of other jobs' GPUs, but cannot open them.
    if (name.starts_with("nvidia") && name.find_first_of("0123456789") == 6 &&
        std::ifstream(file.path())) {
      return "this machine has an NVIDIA GPU, but OpenCL does not list it. Install the driver's "
             "OpenCL library (on Debian: apt install nvidia-opencl-icd). In a container, write the "
             "line libnvidia-opencl.so.1 into /etc/OpenCL/vendors/nvidia.icd, or into an .icd file "
             "in a folder that OCL_ICD_VENDORS names";
    }
  }
  return "";
}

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
  throw InputError(
      fmt::format("compute.device is \"{}\", which is not an OpenCL device on this machine; give "
                  "the number or part of the "
                  "name of one of: {}",
                  choice.device, listing));
}

std::unique_ptr<Backend> make_backend(const BackendChoice& choice, Monitor& monitor,
                                      const Remember& remember) {
  if (choice.kind == BackendKind::cpu) return make_cpu_backend();  // Loads no driver.
  std::string name = "OpenCL";  // A broken driver can fail even to list its devices.
  try {
    const std::vector<OpenClDevice> devices = opencl_devices();
    if (const std::string advice = unlisted_gpu_advice(devices); !advice.empty())
      monitor.warn(advice);
    const std::optional<OpenClDevice> device = choose_device(choice, devices);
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

#include "kernels/opencl/runtime.hpp"

#include <fmt/format.h>

#include "core/error.hpp"
#include "core/text.hpp"
#include "kernels/devices.hpp"

namespace kikudex {
namespace opencl {

std::vector<cl::Device> all_devices() {
  cl_uint platform_count = 0;
  if (clGetPlatformIDs(0, nullptr, &platform_count) != CL_SUCCESS || platform_count == 0) return {};
  std::vector<cl::Platform> platforms;
  cl::Platform::get(&platforms);
  std::vector<cl::Device> all;
  for (const cl::Platform& platform : platforms) {
    // A driver whose hardware is absent, as on a cluster's CPU nodes, must not hide the others.
    cl_uint count = 0;
    if (clGetDeviceIDs(platform(), CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS) continue;
    std::vector<cl::Device> devices;
    platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
    all.insert(all.end(), devices.begin(), devices.end());
  }
  return all;
}

void throw_run_error(const cl::Error& error) {
  std::string message = fmt::format("OpenCL's {} failed with code {}", error.what(), error.err());
  if (const auto* build = dynamic_cast<const cl::BuildError*>(&error)) {
    for (const auto& [device, log] : build->getBuildLog()) message += "\n" + log;
  } else if (error.err() == CL_MEM_OBJECT_ALLOCATION_FAILURE ||
             error.err() == CL_OUT_OF_RESOURCES || error.err() == CL_OUT_OF_HOST_MEMORY) {
    message += ": memory ran out. Lower compute.memory_gib, so that fewer patterns are held";
  }
  throw RunError(message);
}

}  // namespace opencl

std::string opencl_advice() {
  return "install the OpenCL driver of your GPU, or PoCL for the CPU (on Debian: apt install "
         "pocl-opencl-icd)";
}

std::vector<OpenClDevice> opencl_devices() {
  return opencl::checked([] {
    std::vector<OpenClDevice> devices;
    for (const cl::Device& device : opencl::all_devices()) {
      const cl::Platform platform(device.getInfo<CL_DEVICE_PLATFORM>());
      devices.push_back({devices.size(), std::string(trim_blanks(device.getInfo<CL_DEVICE_NAME>())),
                         platform.getInfo<CL_PLATFORM_NAME>(),
                         (device.getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_GPU) != 0,
                         device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>(),
                         static_cast<double>(device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>())});
    }
    return devices;
  });
}

}  // namespace kikudex

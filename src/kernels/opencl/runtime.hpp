#pragma once

// The OpenCL API, and its failures as RunError.

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#include <CL/opencl.hpp>

#include <string>
#include <vector>

namespace kikudex::opencl {

/// In the order of opencl_devices().
const std::vector<cl::Device>& all_devices();

[[noreturn]] void throw_run_error(const cl::Error& error);
[[noreturn]] void throw_device_full(const std::string& cause);

/// Every way into the back end passes through this, so that no OpenCL type leaves it.
template <class Call>
auto checked(Call call) {
  try {
    return call();
  } catch (const cl::Error& error) {
    throw_run_error(error);
  }
}

}  // namespace kikudex::opencl

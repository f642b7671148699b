#include "kernels/opencl/session.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/bessel.hpp"
#include "kernels/opencl/sources.hpp"

namespace kikudex::opencl {

Session::Session(cl::Device device, KernelShape shape)
    : device_(std::move(device)), context_(device_), queue_(context_, device_) {
  if (shape == KernelShape::gpu) {
    // A kernel's own limit, which its registers set, is known only once it is built.
    for (const size_t side : {16, 8, 4, 2, 1}) {
      if (side * side > device_.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>()) continue;
      tiling_ = {8 * side, 8 * side, 8 * side, 8 * side, side};
      build(products_gpu_source, fmt::format("-DGROUP_SIDE={}", side));
      if (side * side <= group_limit("nominate_matches")) break;
    }
  } else {
    tiling_ = shape == KernelShape::wide_cpu ? Tiling{8, 32, 96, 128} : Tiling{6, 16, 96, 128};
    build(products_cpu_source,
          fmt::format("-DPATTERN_PANEL={} -DENTRY_PANEL={} -DPATTERN_TILE={} -DENTRY_TILE={} "
                      "-DVECTOR=float{}",
                      tiling_.pattern_panel, tiling_.entry_panel, tiling_.pattern_tile,
                      tiling_.entry_tile, tiling_.entry_panel / 2));
  }
  for (const char* kernel : {"pack_panels", "merge_candidates", "fit_vmf"}) {
    plain_group_size_ = std::min(plain_group_size_, group_limit(kernel));
  }
}

cl::Buffer Session::allocate_zeros(size_t bytes) const {
  cl::Buffer buffer = allocate(bytes);
  queue_.enqueueFillBuffer(buffer, cl_uint{0}, 0, bytes);
  return buffer;
}

void Session::build(const char* products_source, const std::string& defines) {
  program_ = cl::Program(context_, std::string(matches_source) + products_source + vmf_source);
  // -w, since some drivers print a count of warnings to the terminal.
  const std::string options = fmt::format(
      "-cl-std=CL1.2 -w -DDEPTH_STEP={} -DFIRST_KAPPA={:e}f -DMAX_KAPPA={:e}f -DTOLERANCE={:e}f {}",
      Tiling::depth_step, VmfProblem::first_kappa, max_concentration, VmfProblem::tolerance,
      defines);
  program_.build(options.c_str());
}

size_t Session::group_limit(const char* kernel) const {
  return cl::Kernel(program_, kernel).getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(device_);
}

}  // namespace kikudex::opencl

#include "kernels/opencl/program.hpp"

#include <fmt/format.h>
#include <algorithm>
#include "core/bessel.hpp"
#include "core/hash.hpp"
#include "kernels/gauss_newton.hpp"
#include "kernels/opencl/sources.hpp"
#include "kernels/polar.hpp"

namespace kikudex::opencl {

namespace {

cl::Device device_of(const cl::Context& context) {
  return context.getInfo<CL_CONTEXT_DEVICES>().front();
}

Tiling gpu_tiling(size_t side, size_t compute_units) {
  const Shape tile{8 * side, 8 * side};
  // A launch of products is at most 1 GFLOP for each unit, far below any watchdog's limit.
  const size_t rows = std::min<size_t>(round_up(60 * compute_units, tile.rows), 4096);
  return {std::min<size_t>(side * side, 128), 1, side, tile, tile, {rows, 4096},
          std::min<size_t>(side * side, 64)};
}

Tiling cpu_tiling(KernelShape shape, size_t most_items) {
  const Shape panel = shape == KernelShape::wide_cpu ? Shape{8, 32} : Shape{6, 16};
  return {
      1, panel.columns / 2, 1, panel, {96, 128}, {1056, 1024}, std::min<size_t>(most_items, 16)};
}

cl::Program compile_for(const cl::Context& context, const Tiling& tiling,
                        const Remember& remember) {
  const std::string defines = fmt::format(
      "-DGROUP={} -DLANES={} -DGROUP_SIDE={} -DPATTERN_PANEL={} -DENTRY_PANEL={} "
      "-DPATTERN_TILE={} -DENTRY_TILE={} -DSLICE_COLUMNS={} -DDEPTH_STEP={} "
      "-DDIRECTIONS_AT_ONCE={} -DSECTORS={} -DFINE_STEPS={} -DMOST_ANGLES={} "
      "-DFIRST_KAPPA={:e}f -DMAX_KAPPA={:e}f -DTOLERANCE={:e}f "
      "-DLONGEST_STEP={:e}f -DSHORTEST_STEP={:e}f -DSHARE_OF_PRECISION={:e}f "
      "-DLONGEST_TRUSTED={:e}f -DFIRST_TRUSTED_PRECISIONS={:e}f -DTRUSTED_PRECISIONS={:e}f "
      "-DMOST_LENGTHENING={:e}f",
      tiling.group, tiling.lanes, tiling.group_side, tiling.panel.rows, tiling.panel.columns,
      tiling.tile.rows, tiling.tile.columns, tiling.slice.columns, Tiling::depth_step,
      Tiling::directions_at_once, PolarTable::sectors, PolarTable::fine_steps,
      PolarTable::most_angles, VmfProblem::first_kappa, max_concentration, VmfProblem::tolerance,
      StepLimits::longest_step, StepLimits::shortest_step, StepLimits::share_of_precision,
      StepLimits::longest_trusted, StepLimits::first_trusted_precisions,
      StepLimits::trusted_precisions, StepLimits::most_lengthening);
  const std::string shaped = tiling.lanes == 1
                                 ? std::string(products_gpu_source) + polar_gpu_source
                                 : std::string(products_cpu_source) + polar_cpu_source;
  return compile(context,
                 std::string(group_source) + images_source + projection_source + matches_source +
                     vmf_source + polar_source + shaped,
                 defines, remember);
}

/// A kernel's own limit, which its registers set, is known only once it is built.
bool groups_fit(Program& program, const cl::Device& device) {
  std::vector<cl::Kernel> kernels;
  program.kernels.createKernels(&kernels);
  return std::ranges::all_of(kernels, [&](const cl::Kernel& kernel) {
    const auto required = kernel.getWorkGroupInfo<CL_KERNEL_COMPILE_WORK_GROUP_SIZE>(device);
    return std::max(required[0] * required[1], program.tiling.plain_group) <=
           kernel.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(device);
  });
}

}  // namespace

cl::Program compile(const cl::Context& context, const std::string& source,
                    const std::string& defines, const Remember& remember) {
  const cl::Device device = device_of(context);
  // -w, since some drivers print a count of warnings to the terminal.
  std::string options = "-w -cl-std=CL1.2 " + defines;
  // A value on the edge of a grey level is rounded as on the CPU only if division is exact.
  if ((device.getInfo<CL_DEVICE_SINGLE_FP_CONFIG>() & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0) {
    options += " -cl-fp32-correctly-rounded-divide-sqrt";
  }
  cl::Program program;
  const auto from_source = [&] {
    program = cl::Program(context, source);
    program.build(options.c_str());
  };
  if (remember) {
    const std::string recipe = fmt::format(
        "{} | {} | {} | {} | {}", device.getInfo<CL_DEVICE_NAME>(),
        device.getInfo<CL_DEVICE_VERSION>(), device.getInfo<CL_DRIVER_VERSION>(), options, source);
    const std::vector<std::byte> binary =
        remember(hash_bytes(std::as_bytes(std::span(recipe))), [&] {
          from_source();
          const cl::Program::Binaries binaries = program.getInfo<CL_PROGRAM_BINARIES>();
          const auto bytes = std::as_bytes(std::span(binaries.front()));
          return std::vector(bytes.begin(), bytes.end());
        });
    if (program() != nullptr) return program;
    try {
      const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
      program =
          cl::Program(context, {device}, cl::Program::Binaries{{bytes, bytes + binary.size()}});
      program.build(options.c_str());
      return program;
    } catch (const cl::Error&) {  // NOLINT(bugprone-empty-catch)
      // A driver may refuse an old binary.
    }
  }
  from_source();
  return program;
}

Program build_program(const cl::Context& context, KernelShape shape, const Remember& remember) {
  const cl::Device device = device_of(context);
  const size_t most_items = device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>();
  if (shape != KernelShape::gpu) {
    const Tiling tiling = cpu_tiling(shape, most_items);
    return {compile_for(context, tiling, remember), tiling};
  }
  for (size_t side = 16;; side /= 2) {
    if (side * side > most_items) continue;
    const Tiling tiling = gpu_tiling(side, device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>());
    Program program{compile_for(context, tiling, remember), tiling};
    if (side == 1 || groups_fit(program, device)) return program;
  }
}

}  // namespace kikudex::opencl

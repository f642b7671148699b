#include "kernels/opencl/program.hpp"

#include <fmt/format.h>
#include <algorithm>
#include "core/bessel.hpp"
#include "core/hash.hpp"
#include "core/random.hpp"
#include "kernels/gauss_newton.hpp"
#include "kernels/opencl/sources.hpp"

namespace kikudex::opencl {

namespace {

cl::Device device_of(const cl::Context& context) {
  return context.getInfo<CL_CONTEXT_DEVICES>().front();
}

struct Dot4 {
  std::string name;
  std::string options;
};

Dot4 choose_dot4(const cl::Context& context, const Remember& remember) {
  constexpr cl_uint nvidia = 0x10DE;
  const cl::Device device = device_of(context);
  const std::string khr = "cl_khr_integer_dot_product";
  std::vector<Dot4> offered;
  if (device.getInfo<CL_DEVICE_VENDOR_ID>() == nvidia)
    offered.push_back({"dp4a", "-DHAS_DP4A -DDOT4=dp4a_dot4"});
  if (device.getInfo<CL_DEVICE_EXTENSIONS>().find(khr) != std::string::npos) {
    // Compilers made from Clang declare its functions only for later versions of the language.
    for (const char* version : {"1.2", "3.0"})
      offered.push_back({khr, fmt::format("-DHAS_KHR_DOT -DDOT4=khr_dot4 -cl-std=CL{}", version)});
  }
  for (const Dot4& dot4 : offered) {
    if (dot4_works(context, dot4.options, remember)) return dot4;
  }
  return {"", "-DDOT4=portable_dot4"};
}

Tiling gpu_tiling(size_t side, size_t compute_units) {
  const Shape tile{8 * side, 8 * side};
  // A launch of products is at most 1 GFLOP for each unit, far below any watchdog's limit.
  const size_t rows = std::min<size_t>(round_up(60 * compute_units, tile.rows), 4096);
  return {std::min<size_t>(side * side, 128), 1, 4, side, tile, tile, {rows, 4096},
          std::min<size_t>(side * side, 64)};
}

Tiling cpu_tiling(KernelShape shape, size_t most_items) {
  const Shape panel = shape == KernelShape::wide_cpu ? Shape{8, 32} : Shape{6, 16};
  return {
      1, panel.columns / 2, 1, 1, panel, {96, 128}, {1056, 1024}, std::min<size_t>(most_items, 16)};
}

cl::Program compile_for(const cl::Context& context, const Tiling& tiling, const Dot4& dot4,
                        const Remember& remember) {
  const std::string defines = fmt::format(
      "-DGROUP={} -DLANES={} -DCODES_PER_WORD={} -DGROUP_SIDE={} -DPATTERN_PANEL={} "
      "-DENTRY_PANEL={} -DPATTERN_TILE={} -DENTRY_TILE={} -DSLICE_COLUMNS={} -DDEPTH_STEP={} "
      "-DLARGEST_CODE={:e}f -DFIRST_KAPPA={:e}f -DMAX_KAPPA={:e}f -DTOLERANCE={:e}f "
      "-DLONGEST_STEP={:e}f -DSHORTEST_STEP={:e}f -DSHARE_OF_PRECISION={:e}f {}",
      tiling.group, tiling.lanes, tiling.codes_per_word, tiling.group_side, tiling.panel.rows,
      tiling.panel.columns, tiling.tile.rows, tiling.tile.columns, tiling.slice.columns,
      Tiling::depth_step, largest_pattern_code, VmfProblem::first_kappa, max_concentration,
      VmfProblem::tolerance, StepLimits::longest_step, StepLimits::shortest_step,
      StepLimits::share_of_precision, dot4.options);
  const std::string products =
      tiling.lanes == 1 ? std::string(dot4_source) + products_gpu_source : products_cpu_source;
  return compile(context,
                 std::string(group_source) + images_source + projection_source + matches_source +
                     vmf_source + products,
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
  std::string options = "-w " + defines;
  if (defines.find("-cl-std=") == std::string::npos) options += " -cl-std=CL1.2";
  // A value on the edge of a level or a code falls on the CPU's side only with exact division.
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

bool dot4_works(const cl::Context& context, const std::string& options, const Remember& remember) {
  // The extremes of a byte in every place, and words without a pattern.
  std::vector<cl_uint> words{0x7f7f7f7f, 0x80808080, 0x807f807f, 0xffffffff, 0x01ff0080, 0};
  RandomStream random(1, "dot4");
  while (words.size() < 32) words.push_back(static_cast<cl_uint>(random.next()));
  try {
    cl::Kernel kernel(compile(context, dot4_source, options, remember), "try_dot4");
    const cl::Buffer input(context, CL_MEM_COPY_HOST_PTR, std::span(words).size_bytes(),
                           words.data());
    const cl::Buffer output(context, CL_MEM_READ_WRITE, sizeof(cl_uint));
    kernel.setArg(0, input);
    kernel.setArg(1, static_cast<cl_uint>(words.size()));
    kernel.setArg(2, output);
    const cl::CommandQueue queue(context, device_of(context));
    queue.enqueueNDRangeKernel(kernel, cl::NullRange, 1, 1);
    cl_uint agreed = 0;
    queue.enqueueReadBuffer(output, CL_TRUE, 0, sizeof(agreed), &agreed);
    return agreed == words.size() * words.size();
  } catch (const cl::Error&) {
    return false;
  }
}

Program build_program(const cl::Context& context, KernelShape shape, const Remember& remember) {
  const cl::Device device = device_of(context);
  const size_t most_items = device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>();
  if (shape != KernelShape::gpu) {
    const Tiling tiling = cpu_tiling(shape, most_items);
    return {compile_for(context, tiling, {}, remember), tiling, ""};
  }
  const Dot4 dot4 = choose_dot4(context, remember);
  for (size_t side = 16;; side /= 2) {
    if (side * side > most_items) continue;
    const Tiling tiling = gpu_tiling(side, device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>());
    Program program{compile_for(context, tiling, dot4, remember), tiling, dot4.name};
    if (side == 1 || groups_fit(program, device)) return program;
  }
}

}  // namespace kikudex::opencl

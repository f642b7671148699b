#include <fmt/format.h>

#include <utility>

#include "kernels/cpu/cpu_backend.hpp"
#include "kernels/devices.hpp"
#include "kernels/opencl/device_storage.hpp"
#include "kernels/opencl/opencl_matcher.hpp"
#include "kernels/opencl/tensors.hpp"

namespace kikudex {
namespace opencl {
namespace {

std::vector<cl_float4> to_float4(std::span<const Quaternion> quaternions) {
  std::vector<cl_float4> values;
  values.reserve(quaternions.size());
  for (const Quaternion& q : quaternions) {
    values.push_back({{static_cast<float>(q.w), static_cast<float>(q.x), static_cast<float>(q.y),
                       static_cast<float>(q.z)}});
  }
  return values;
}

KernelShape shape_for(const cl::Device& device) {
  if (device.getInfo<CL_DEVICE_TYPE>() != CL_DEVICE_TYPE_CPU) return KernelShape::gpu;
  return device.getInfo<CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT>() >= 16 ? KernelShape::wide_cpu
                                                                     : KernelShape::narrow_cpu;
}

/// Products, top-k, the vMF fit and the tensor cores run on the device; the other operations are
/// the CPU's.
class OpenClBackend : public cpu::CpuBackend {
 public:
  OpenClBackend(OpenClDevice facts, const cl::Device& device, KernelShape shape)
      : facts_(std::move(facts)),
        shares_memory_(device.getInfo<CL_DEVICE_HOST_UNIFIED_MEMORY>() != CL_FALSE),
        session_(device, shape),
        tensors_(make_tensor_ops(session_.queue())) {}

  std::string description() const override { return fmt::format("OpenCL ({})", facts_.name); }

  BackendCosts costs() const override {
    // A row is on the host, on the device, and on the device again in panels. The driver's
    // compiler takes most of the fixed part.
    return {.fixed_bytes = 400e6,
            .pattern_copies = shares_memory_ ? 3.0 : 1.0,
            .held_bytes = facts_.memory_bytes / 3,
            .device_flops = facts_.is_gpu ? 100e9 * static_cast<double>(facts_.compute_units) : 0};
  }

  TensorOps& tensors() override { return *tensors_; }

  Buffer allocate(size_t count, Shape shape) override {
    return {count, shape, std::make_unique<DeviceStorage>(count * shape.size())};
  }

  std::unique_ptr<Matcher> make_matcher(std::span<const Buffer> batches, size_t keep) override {
    return checked([&] { return std::make_unique<OpenClMatcher>(session_, batches, keep); });
  }

  std::vector<VmfFit> fit_vmf(const VmfProblem& problem) override {
    const size_t sets = problem.samples.rows();
    std::vector<VmfFit> fits(sets);
    if (problem.samples.values().empty()) return fits;
    std::vector<cl_float4> means(sets);
    std::vector<cl_float2> measures(sets);
    checked([&] {
      const cl::Buffer device_means = session_.allocate(sets * sizeof(cl_float4));
      const cl::Buffer device_measures = session_.allocate(sets * sizeof(cl_float2));
      session_.launch("fit_vmf", {1, sets}, session_.plain_group(),
                      session_.upload<cl_float4>(to_float4(problem.samples.values())),
                      session_.upload(problem.weights.values()), sets, problem.samples.columns(),
                      session_.upload<cl_float4>(to_float4(problem.operators)),
                      problem.operators.size(), problem.starts, problem.max_iterations,
                      device_means, device_measures);
      session_.download(device_means, std::span(means));
      session_.download(device_measures, std::span(measures));
    });
    for (size_t set = 0; set < sets; ++set) {
      const auto& mean = means[set].s;
      fits[set] = {normalized(Quaternion{mean[0], mean[1], mean[2], mean[3]}), measures[set].s[0],
                   measures[set].s[1]};
    }
    return fits;
  }

 private:
  OpenClDevice facts_;
  bool shares_memory_;  ///< With the host, as a CPU or an integrated GPU does.
  Session session_;
  std::unique_ptr<TensorOps> tensors_;
};

}  // namespace
}  // namespace opencl

std::unique_ptr<Backend> make_opencl_backend(const OpenClDevice& device,
                                             std::optional<KernelShape> shape) {
  return opencl::checked([&] {
    const cl::Device handle = opencl::all_devices().at(device.number);
    return std::make_unique<opencl::OpenClBackend>(device, handle,
                                                   shape.value_or(opencl::shape_for(handle)));
  });
}

}  // namespace kikudex

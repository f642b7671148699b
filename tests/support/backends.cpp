#include "support/backends.hpp"

#include <hwy/targets.h>

#include <map>

namespace kikudex {
namespace {

const std::map<std::string, std::int64_t>& cpu_targets() {
  static const auto targets = [] {
    std::map<std::string, std::int64_t> named;
    for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
      named[std::string("cpu_") + hwy::TargetName(target)] = target;
    }
    return named;
  }();
  return targets;
}

std::map<std::string, KernelShape> opencl_shapes() {
#ifdef KIKUDEX_OPENCL
  return {{"opencl_narrow_cpu", KernelShape::narrow_cpu},
          {"opencl_wide_cpu", KernelShape::wide_cpu},
          {"opencl_gpu", KernelShape::gpu}};
#else
  return {};
#endif
}

}  // namespace

std::vector<std::string> every_backend() {
  std::vector<std::string> names;
  for (const auto& [name, target] : cpu_targets()) names.push_back(name);
  for (const auto& [name, shape] : opencl_shapes()) names.push_back(name);
  return names;
}

void BackendTest::SetUp() {
  if (cpu_targets().contains(GetParam())) {
    hwy::SetSupportedTargetsForTest(cpu_targets().at(GetParam()));
    backend_ = make_cpu_backend();
    return;
  }
  const std::vector<OpenClDevice> devices = opencl_devices();
  if (devices.empty()) GTEST_SKIP() << opencl_advice();
  // Tests in one process share a back end, since building its kernels takes longer than most of
  // them.
  static auto& shared = *new std::map<std::string, std::shared_ptr<Backend>>();
  std::shared_ptr<Backend>& own = shared[GetParam()];
  if (!own)
    own = make_opencl_backend(choose_device({}, devices).value_or(devices.front()),
                              opencl_shapes().at(GetParam()));
  backend_ = own;
}

void BackendTest::TearDown() { hwy::SetSupportedTargetsForTest(0); }

}  // namespace kikudex

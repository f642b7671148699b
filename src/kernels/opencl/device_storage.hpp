#pragma once

#include <mutex>

#include "kernels/cpu/host_storage.hpp"
#include "kernels/opencl/session.hpp"

namespace kikudex::opencl {

/// Values go to the device when a kernel first asks for them, and stay there until an operation on
/// the host changes them. A chain of host operations therefore moves nothing.
class DeviceStorage : public cpu::HostStorage {
 public:
  using HostStorage::HostStorage;

  std::span<float> write() override {
    const std::scoped_lock lock(mutex_);
    on_device_ = cl::Buffer();
    return HostStorage::write();
  }

  cl::Buffer on_device(const Session& session) {
    const std::scoped_lock lock(mutex_);
    if (on_device_() == nullptr) on_device_ = session.upload(read());
    return on_device_;
  }

 private:
  std::mutex mutex_;
  cl::Buffer on_device_;
};

inline cl::Buffer on_device(const Buffer& buffer, const Session& session) {
  return dynamic_cast<DeviceStorage&>(buffer.storage()).on_device(session);
}

}  // namespace kikudex::opencl

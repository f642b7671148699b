#pragma once

#include <mutex>
#include <utility>

#include "kernels/cpu/host_storage.hpp"
#include "kernels/opencl/session.hpp"

namespace kikudex::opencl {

/// Values move between the host and the device only when the other side asks for them, so a chain
/// of operations on either side moves nothing.
class DeviceStorage : public cpu::HostStorage {
 public:
  explicit DeviceStorage(size_t size) : HostStorage(size) {}
  /// For values that a kernel in this queue writes.
  DeviceStorage(size_t size, cl::Buffer values, cl::CommandQueue queue)
      : HostStorage(size, Unreserved{}),
        on_device_(std::move(values)),
        changed_in_(std::move(queue)) {}

  std::span<const float> read() override {
    const std::scoped_lock lock(mutex_);
    fetch();
    return HostStorage::read();
  }

  std::span<float> write() override {
    const std::scoped_lock lock(mutex_);
    fetch();
    on_device_ = cl::Buffer();
    return HostStorage::write();
  }

  /// Copies before it returns, without waiting for the queue.
  cl::Buffer on_device(const cl::CommandQueue& queue) {
    const std::scoped_lock lock(mutex_);
    if (on_device_() == nullptr) {
      const std::span<float> values = HostStorage::write();
      on_device_ = {queue.getInfo<CL_QUEUE_CONTEXT>(), CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR,
                    values.size_bytes(), values.data()};
    }
    return on_device_;
  }

  /// The same, for a kernel in this queue that changes the values.
  cl::Buffer change_on_device(const cl::CommandQueue& queue) {
    cl::Buffer values = on_device(queue);
    changed_in_ = queue;
    return values;
  }

 private:
  void fetch() {
    if (changed_in_() == nullptr) return;
    reserve();
    const std::span<float> values = HostStorage::write();
    checked([&] {
      changed_in_.enqueueReadBuffer(on_device_, CL_TRUE, 0, values.size_bytes(), values.data());
    });
    changed_in_ = cl::CommandQueue();
  }

  std::mutex mutex_;
  cl::Buffer on_device_;
  cl::CommandQueue changed_in_;  ///< Null unless the host's values are out of date.
};

inline DeviceStorage& storage_of(const Buffer& buffer) {
  return dynamic_cast<DeviceStorage&>(buffer.storage());
}

inline cl::Buffer on_device(const Buffer& buffer, const Session& session) {
  return storage_of(buffer).on_device(session.queue());
}

}  // namespace kikudex::opencl

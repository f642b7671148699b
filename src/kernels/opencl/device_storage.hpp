#pragma once

#include <mutex>
#include <utility>
#include "kernels/cpu/host_storage.hpp"
#include "kernels/opencl/memory_pool.hpp"

namespace kikudex::opencl {

/// Values live on the device. They are copied to the host only for a tensor core that asks.
class DeviceStorage : public cpu::HostStorage {
 public:
  /// For values that the host writes.
  explicit DeviceStorage(size_t size) : HostStorage(size) {}
  /// For values that a Work writes. The queue serves to fetch them.
  DeviceStorage(size_t size, Memory values, cl::CommandQueue queue)
      : HostStorage(size, Unreserved{}),
        on_device_(std::move(values)),
        changed_in_(std::move(queue)),
        pooled_(true) {}
  /// For values that a kernel in this queue writes.
  DeviceStorage(size_t size, const cl::Buffer& values, const cl::CommandQueue& queue)
      : HostStorage(size, Unreserved{}),
        on_device_(std::make_shared<const cl::Buffer>(values)),
        changed_in_(queue),
        busy_in_(queue) {}
  DeviceStorage(const DeviceStorage&) = delete;
  DeviceStorage& operator=(const DeviceStorage&) = delete;
  ~DeviceStorage() override { let_go(); }

  std::span<const float> read() override {
    const std::scoped_lock lock(mutex_);
    fetch();
    return HostStorage::read();
  }

  std::span<float> write() override {
    const std::scoped_lock lock(mutex_);
    fetch();
    let_go();
    return HostStorage::write();
  }

  /// For a kernel in this queue, which may run at any later time.
  cl::Buffer on_device(const cl::CommandQueue& queue) {
    const std::scoped_lock lock(mutex_);
    send(queue);
    busy_in_ = queue;
    return *on_device_;
  }

  /// The same, for a kernel that changes the values.
  cl::Buffer change_on_device(const cl::CommandQueue& queue) {
    cl::Buffer values = on_device(queue);
    changed_in_ = queue;
    return values;
  }

  /// For a Work: waits for any kernel of that queue that was given the values.
  Memory settled(const cl::CommandQueue& queue, bool to_change) {
    const std::scoped_lock lock(mutex_);
    send(queue);
    if (busy_in_() != nullptr) busy_in_.finish();
    if (to_change) changed_in_ = queue;
    return on_device_;
  }

 private:
  void send(const cl::CommandQueue& queue) {
    if (on_device_) return;
    const std::span<float> values = HostStorage::write();
    on_device_ = std::make_shared<const cl::Buffer>(queue.getInfo<CL_QUEUE_CONTEXT>(),
                                                    CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR,
                                                    values.size_bytes(), values.data());
  }

  void fetch() {
    if (changed_in_() == nullptr) return;
    reserve();
    const std::span<float> values = HostStorage::write();
    checked([&] {
      changed_in_.enqueueReadBuffer(*on_device_, CL_TRUE, 0, values.size_bytes(), values.data());
    });
    changed_in_ = cl::CommandQueue();
  }

  void let_go() {
    if (pooled_ && busy_in_() != nullptr) clFinish(busy_in_());
    on_device_.reset();
    pooled_ = false;
  }

  std::mutex mutex_;
  Memory on_device_;
  cl::CommandQueue changed_in_;  ///< Null unless the host's values are out of date.
  cl::CommandQueue busy_in_;     ///< Null unless a kernel there may still be using the values.
  bool pooled_ = false;
};

inline DeviceStorage& storage_of(const Buffer& buffer) {
  return dynamic_cast<DeviceStorage&>(buffer.storage());
}

}  // namespace kikudex::opencl

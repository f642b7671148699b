#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <utility>
#include "kernels/opencl/runtime.hpp"

namespace kikudex::opencl {

using Memory = std::shared_ptr<const cl::Buffer>;

/// Device memory that is reused, since drivers allocate slowly and may stop all queues to free
/// memory. A buffer returns to the pool when its last owner is destroyed, which must not happen
/// while a kernel still uses it.
class MemoryPool : public std::enable_shared_from_this<MemoryPool> {
 public:
  struct Limits {
    size_t total = 0;
    size_t one_buffer = 0;
    size_t idle = 0;
  };

  MemoryPool(cl::Context context, Limits limits) : context_(std::move(context)), limits_(limits) {}

  /// Throws DeviceFull beyond the limits.
  Memory take(size_t bytes);
  /// Frees all that is idle, and keeps half as much from now on.
  void shrink();

 private:
  void give_back(size_t bytes, const cl::Buffer& buffer);
  /// Frees the longest unused until no more than `kept` bytes are idle.
  void trim(size_t kept);

  cl::Context context_;
  Limits limits_;
  std::mutex mutex_;
  size_t used_bytes_ = 0;
  size_t idle_bytes_ = 0;
  std::list<std::pair<size_t, cl::Buffer>> idle_;  ///< With their sizes, the latest first.
};

}  // namespace kikudex::opencl

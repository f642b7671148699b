#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <map>
#include <span>
#include "kernels/opencl/memory_pool.hpp"
#include "kernels/opencl/program.hpp"

namespace kikudex::opencl {

class Work;

/// A device with the kernels built for it, its memory and its queues.
class Session {
 public:
  Session(const cl::Device& device, size_t memory_bytes, KernelShape shape,
          const Remember& remember);
  ~Session();

  const cl::Context& context() const { return context_; }
  const Program& program() const { return program_; }
  const Tiling& tiling() const { return program_.tiling; }
  size_t compute_units() const { return compute_units_; }
  /// With the host, as a CPU or an integrated GPU does.
  bool shares_memory() const { return shares_memory_; }
  /// The most that the queues and idle buffers take of the host's memory.
  size_t host_bytes() const;

  /// What plans may count on: at first all the device's memory.
  size_t budget() const { return budget_; }
  /// What an operation should be given at once. It is halved with the budget.
  size_t batch_bytes() const;
  bool halve_budget();

  Memory allocate(size_t bytes) {
    return checked([&] { return pool_->take(bytes); });
  }

  /// Lends `task` a queue, and returns when all that it has queued is done. So no buffer is in use
  /// between operations, while the transfers and kernels of several threads overlap. A task must
  /// not start another.
  void run(const std::function<void(Work&)>& task);

  /// What `make` gave for this source before, if that is still alive.
  template <class T>
  std::shared_ptr<const T> resident(const std::shared_ptr<const void>& source,
                                    const std::function<T(Work&)>& make) {
    const std::scoped_lock lock(resident_mutex_);
    std::erase_if(residents_, [](const auto& entry) { return entry.first.expired(); });
    std::shared_ptr<const void>& copy = residents_[source];
    if (!copy) {
      std::shared_ptr<const T> made;
      run([&](Work& work) { made = std::make_shared<const T>(make(work)); });
      copy = made;
    }
    return std::static_pointer_cast<const T>(copy);
  }

 private:
  friend class Work;
  struct Lane;

  cl::Device device_;
  cl::Context context_;
  Program program_;
  size_t compute_units_;
  bool shares_memory_;
  MemoryPool::Limits limits_;
  std::shared_ptr<MemoryPool> pool_;
  std::atomic<size_t> budget_;

  std::mutex lane_mutex_;
  std::condition_variable lane_freed_;
  std::vector<std::unique_ptr<Lane>> free_lanes_;
  size_t lane_count_ = 0;

  std::mutex resident_mutex_;
  std::map<std::weak_ptr<const void>, std::shared_ptr<const void>, std::owner_less<>> residents_;
};

/// A kernel argument of 64 bits. Any other whole number is passed in 32.
struct Offset {
  cl_ulong value = 0;
};

/// One thread's use of an in-order queue. It holds all memory that it was given until that is done.
class Work {
 public:
  explicit Work(Session& session);
  Work(const Work&) = delete;
  Work& operator=(const Work&) = delete;
  ~Work();

  const Tiling& tiling() const { return session_.tiling(); }

  template <class T>
  Memory allocate(size_t count) {
    return session_.allocate(count * sizeof(T));
  }

  /// Copies `values` before it returns. `first` counts in values.
  template <class Values>
  void write(const Values& values, const Memory& to, size_t first = 0) {
    write_bytes(std::as_bytes(std::span(values)), to, first * sizeof(values[0]));
  }

  template <class Values>
  Memory send(const Values& values) {
    Memory memory = session_.allocate(std::span(values).size_bytes());
    write(values, memory);
    return memory;
  }

  /// Waits for all that is queued.
  template <class T>
  void read(const Memory& from, std::span<T> values) {
    read_bytes(from, std::as_writable_bytes(values));
  }

  template <class T>
  std::vector<T> fetch(const Memory& from, size_t count) {
    std::vector<T> values(count);
    read(from, std::span(values));
    return values;
  }

  /// Queues a kernel over at least `items`, in groups of `group`.
  template <class... Arguments>
  void launch(const char* name, Shape items, Shape group, const Arguments&... arguments) {
    if (items.size() == 0) return;
    cl::Kernel& kernel = kernel_named(name);
    cl_uint position = 0;
    (kernel.setArg(position++, as_argument(arguments)), ...);
    enqueue(kernel, items, group);
  }

  /// Queues a GROUP_KERNEL.
  template <class... Arguments>
  void for_each(size_t count, const char* name, const Arguments&... arguments) {
    launch(name, {1, count * tiling().group}, {1, tiling().group}, arguments...);
  }

  void finish();

 private:
  static cl_uint as_argument(size_t value) { return static_cast<cl_uint>(value); }
  static cl_uint as_argument(bool value) { return value ? 1 : 0; }
  static cl_float as_argument(float value) { return value; }
  static cl_ulong as_argument(Offset offset) { return offset.value; }
  cl::Buffer as_argument(const Memory& memory) { return *held_.emplace_back(memory); }

  cl::Kernel& kernel_named(const char* name);
  void enqueue(const cl::Kernel& kernel, Shape items, Shape group);
  /// A part of the pinned memory that no queued transfer uses.
  std::byte* stage(size_t bytes);
  void write_bytes(std::span<const std::byte> bytes, const Memory& to, size_t first);
  void read_bytes(const Memory& from, std::span<std::byte> bytes);

  Session& session_;
  std::unique_ptr<Session::Lane> lane_;
  size_t staged_bytes_ = 0;
  std::vector<Memory> held_;
};

}  // namespace kikudex::opencl

#pragma once

#include <atomic>
#include <memory>

#include "core/monitor.hpp"
#include "core/remember.hpp"
#include "core/thread_pool.hpp"
#include "kernels/backend.hpp"

namespace kikudex {

/// The machine. It may outlive many scans, and serve several at once.
struct Device {
  Device(std::shared_ptr<Backend> own_backend, size_t threads, double bytes)
      : backend(std::move(own_backend)), pool(threads), memory_bytes(bytes) {}

  std::shared_ptr<Backend> backend;
  ThreadPool pool;
  double memory_bytes;  ///< What each call may plan for.
};

/// Seconds, summed over the threads.
struct StepTimes {
  std::atomic<double> read = 0;
  std::atomic<double> preprocess = 0;
  std::atomic<double> dictionary = 0;
  std::atomic<double> products = 0;
  std::atomic<double> statistics = 0;
  std::atomic<double> refine = 0;
};

/// What belongs to one call: its progress, messages and stopping, its cache and its timers.
struct Call {
  Monitor& monitor;
  Remember remember = make_anew;

  /// Like `remember`, but without asking the other members of a team. It is for data that each
  /// member needs at a different time.
  Remember remember_alone = remember;
  StepTimes times{};
};

/// The parts of a Device and of a Call that the steps of a search need.
struct Engine {
  Engine(Device& device, Call& call) : Engine(*device.backend, device, call) {}
  /// With the device's threads and memory, but another back end.
  Engine(Backend& own_backend, Device& device, Call& call)
      : backend(own_backend),
        pool(device.pool),
        memory_bytes(device.memory_bytes),
        monitor(call.monitor),
        times(call.times) {}

  Backend& backend;
  ThreadPool& pool;
  double memory_bytes;
  Monitor& monitor;
  StepTimes& times;
};

/// Calls `work` again, in smaller batches, for as long as the device's memory runs out.
inline void retry_shrinking(const Engine& engine, const std::function<void()>& work) {
  while (true) {
    try {
      return work();
    } catch (const DeviceFull&) {
      if (!engine.backend.shrink()) throw;
    }
    engine.monitor.note("the device's memory ran out, so the search continues in smaller batches");
  }
}

}  // namespace kikudex

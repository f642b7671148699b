#pragma once

#include <atomic>
#include <chrono>

namespace kikudex {

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

/// Adds its own lifetime to a total that several threads may share.
class Timed {
 public:
  explicit Timed(std::atomic<double>& total_seconds) : total_seconds_(total_seconds) {}
  Timed(const Timed&) = delete;
  Timed& operator=(const Timed&) = delete;
  ~Timed() { total_seconds_ += stopwatch_.seconds(); }

 private:
  std::atomic<double>& total_seconds_;
  Stopwatch stopwatch_;
};

}  // namespace kikudex

#pragma once

#include <mutex>
#include <optional>
#include <string>

#include "core/monitor.hpp"
#include "core/stopwatch.hpp"

namespace kikudex {

/// "42 s", "3 min 5 s", "2 h 10 min".
std::string format_duration(double seconds);

/// Reports on standard error: progress as a bar on a terminal, and as a line now and then in a log.
class Terminal : public Monitor {
 public:
  /// `quiet` leaves only the warnings.
  explicit Terminal(bool quiet);
  ~Terminal() override;

  void note(const std::string& message) override;
  void warn(const std::string& message) override;
  void report(const Progress& progress) override;
  bool stop_requested() const override;

 private:
  void print_line(const std::string& line);
  void clear_bar();

  bool quiet_;
  bool interactive_;
  std::mutex mutex_;
  std::optional<Stopwatch> stopwatch_;
  double next_report_seconds_ = 0;
  bool bar_shown_ = false;
};

}  // namespace kikudex

#pragma once

#include <fmt/format.h>
#include <mutex>
#include <utility>
#include <vector>

#include "core/monitor.hpp"
#include "run/team.hpp"

namespace kikudex {

/// Keeps the warnings for the result, and gives each only once. In a team, only the leader passes
/// messages on.
class RunMonitor : public Monitor {
 public:
  RunMonitor(Monitor& outer, const Team& team)
      : outer_(outer), team_(team), is_leader_(team.leads()) {}

  void note(const std::string& message) override {
    if (is_leader_) outer_.note(message);
  }
  void report(const Progress& progress) override {
    if (is_leader_) outer_.report(progress);
  }
  bool stop_requested() const override { return outer_.stop_requested() || team_.is_abandoned(); }

  void warn(const std::string& message) override {
    const std::scoped_lock lock(mutex_);
    if (("\n" + warnings_).find("\n" + message + "\n") != std::string::npos) return;
    if (is_leader_) outer_.warn(message);
    warnings_ += message + "\n";
    if (!is_leader_) withheld_.push_back(message);
  }

  /// Passes on this member's warnings that the leader did not have, such as that of a failed GPU.
  void add_to_leader(std::string_view leaders_warnings) {
    for (const std::string& message : std::exchange(withheld_, {})) {
      if (leaders_warnings.find(message) == std::string_view::npos)
        outer_.warn(fmt::format("rank {}: {}", team_.seat().rank, message));
    }
  }

  const std::string& warnings() const { return warnings_; }

 private:
  Monitor& outer_;
  const Team& team_;
  bool is_leader_;
  std::mutex mutex_;
  std::string warnings_;
  std::vector<std::string> withheld_;
};

}  // namespace kikudex

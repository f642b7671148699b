#pragma once

#include <cstdint>
#include <mutex>
#include <string>
#include <vector>

#include "kikudex/monitor.hpp"

namespace kikudex {

/// Drops the notes and warnings of a step that would repeat them or mislead. The step can still be
/// stopped.
class QuietMonitor : public Monitor {
 public:
  enum class ProgressBar : std::uint8_t { shown, hidden };

  explicit QuietMonitor(Monitor& outer, ProgressBar bar = ProgressBar::shown)
      : outer_(outer), bar_(bar) {}

  void report(const Progress& progress) override {
    if (bar_ == ProgressBar::shown) outer_.report(progress);
  }
  bool stop_requested() const override { return outer_.stop_requested(); }

 private:
  Monitor& outer_;
  ProgressBar bar_;
};

/// Passes everything on, and keeps a copy of the warnings.
class WarningRecorder : public QuietMonitor {
 public:
  explicit WarningRecorder(Monitor& outer) : QuietMonitor(outer), outer_(outer) {}

  void note(const std::string& message) override { outer_.note(message); }
  void warn(const std::string& message) override {
    outer_.warn(message);
    const std::scoped_lock lock(mutex_);
    warnings_.push_back(message);
  }

  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  Monitor& outer_;
  std::mutex mutex_;
  std::vector<std::string> warnings_;
};

}  // namespace kikudex

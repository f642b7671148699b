#pragma once

#include <cstdint>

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

}  // namespace kikudex

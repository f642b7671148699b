#include "app/terminal.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>

#include "app/signals.hpp"
#include "core/text.hpp"

namespace kikudex {
namespace {

constexpr double bar_interval_seconds = 0.1;
// In a log, progress is printed early, and then at growing intervals.
constexpr double first_log_seconds = 5;
constexpr double longest_log_interval_seconds = 60;

std::string describe(const Progress& progress, double seconds) {
  const double rate = progress.done / seconds;
  return fmt::format(
      "{:3.0f}% of {} {}, {:.{}f}/s, {} left", std::floor(100 * progress.done / progress.total),
      with_commas(static_cast<std::size_t>(std::round(progress.total))), progress.unit, rate,
      rate < 10 ? 1 : 0, format_duration((progress.total - progress.done) / rate));
}

std::string with_bar(const Progress& progress, const std::string& text) {
  winsize window{};
  ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
  const std::size_t columns = window.ws_col > 0 ? window.ws_col : 80;
  constexpr std::size_t width = 20;
  // A line that wraps cannot be drawn over.
  if (text.size() + width + 4 > columns) return text.substr(0, columns - 1);
  const auto filled = static_cast<std::size_t>(width * progress.done / progress.total);
  return fmt::format("[{:<{}}] {}", std::string(filled, '#'), width, text);
}

}  // namespace

std::string format_duration(double seconds) {
  if (seconds < 10) return fmt::format("{:.1f} s", seconds);
  const long whole = std::lround(seconds);
  if (whole < 60) return fmt::format("{} s", whole);
  if (whole < 3600) return fmt::format("{} min {} s", whole / 60, whole % 60);
  return fmt::format("{} h {} min", whole / 3600, whole / 60 % 60);
}

Terminal::Terminal(bool quiet) : quiet_(quiet), interactive_(isatty(STDERR_FILENO) != 0) {}

Terminal::~Terminal() { clear_bar(); }

void Terminal::note(const std::string& message) {
  if (!quiet_) print_line("note: " + message);
}

void Terminal::warn(const std::string& message) { print_line("warning: " + message); }

void Terminal::report(const Progress& progress) {
  if (quiet_) return;
  const std::scoped_lock lock(mutex_);
  if (progress.done >= progress.total) {
    stopwatch_.reset();
    clear_bar();
    return;
  }
  if (!stopwatch_) {
    stopwatch_ = Stopwatch();
    next_report_seconds_ = interactive_ ? bar_interval_seconds : first_log_seconds;
  }
  const double seconds = stopwatch_->seconds();
  if (seconds < next_report_seconds_ || progress.done <= 0) return;
  const std::string text = describe(progress, seconds);
  if (interactive_) {
    std::fputs(fmt::format("\r{}\033[K", with_bar(progress, text)).c_str(), stderr);
    bar_shown_ = true;
    next_report_seconds_ = seconds + bar_interval_seconds;
  } else {
    std::fputs((text + "\n").c_str(), stderr);
    next_report_seconds_ = seconds + std::min(seconds, longest_log_interval_seconds);
  }
}

bool Terminal::stop_requested() const { return stop_signal_received(); }

void Terminal::print_line(const std::string& line) {
  const std::scoped_lock lock(mutex_);
  clear_bar();
  std::fputs((line + "\n").c_str(), stderr);
}

void Terminal::clear_bar() {
  if (bar_shown_) std::fputs("\r\033[K", stderr);
  bar_shown_ = false;
}

}  // namespace kikudex

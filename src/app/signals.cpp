#include "app/signals.hpp"

#include <atomic>
#include <csignal>
#include <cstdlib>

namespace kikudex {
namespace {

std::atomic<int> received_signal = 0;

void note_signal(int number) { received_signal = number; }

}  // namespace

void catch_signals() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGUSR1}) {
    struct sigaction action {};
    sigaction(number, nullptr, &action);
    if (number == SIGHUP && action.sa_handler == SIG_IGN) continue;  // As under nohup.
    action.sa_handler = note_signal;
    action.sa_flags = static_cast<int>((number == SIGINT ? SA_RESETHAND : 0) | SA_RESTART);
    sigaction(number, &action, nullptr);
  }
  std::signal(SIGXFSZ, SIG_IGN);
}

bool stop_signal_received() { return received_signal != 0; }

void end_by_signal() {
  std::signal(received_signal, SIG_DFL);
  std::raise(received_signal);
  std::_Exit(128 + received_signal);
}

}  // namespace kikudex

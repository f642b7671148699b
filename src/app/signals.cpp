#include "app/signals.hpp"

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <thread>

namespace kikudex {
namespace {

std::atomic<int> received_signal = 0;

[[noreturn]] void watch_signals(sigset_t watched) {
  for (;;) {
    int number = 0;
    if (sigwait(&watched, &number) != 0 || number == SIGXFSZ) continue;
    if (received_signal.exchange(number) == SIGINT && number == SIGINT) end_by_signal();
  }
}

}  // namespace

// OpenCL drivers and MPI replace handlers with their own, so these signals never reach a handler.
void catch_signals() {
  sigset_t watched;
  sigemptyset(&watched);
  for (const int number : {SIGINT, SIGTERM, SIGUSR1, SIGXFSZ}) sigaddset(&watched, number);
  struct sigaction hangup {};
  sigaction(SIGHUP, nullptr, &hangup);
  if (hangup.sa_handler != SIG_IGN) sigaddset(&watched, SIGHUP);  // Ignored under nohup.
  pthread_sigmask(SIG_BLOCK, &watched, nullptr);
  std::thread(watch_signals, watched).detach();
}

bool stop_signal_received() { return received_signal != 0; }

void end_by_signal() {
  const int number = received_signal;
  std::signal(number, SIG_DFL);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, number);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  std::raise(number);
  std::_Exit(128 + number);
}

}  // namespace kikudex

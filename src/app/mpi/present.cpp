#include <mpi.h>
#include <sched.h>
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <thread>
#include <utility>
#include "app/launcher.hpp"
#include "core/hash.hpp"
#include "kikudex/errors.hpp"

namespace kikudex {

namespace {

/// MPI's own waits spin, and would take a core from the threads that compute.
void wait_gently(MPI_Request& request) {
  int done = 0;
  while (MPI_Test(&request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && done == 0)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/// A rank's number in a communicator, and their count.
std::pair<size_t, size_t> place_in(MPI_Comm communicator) {
  int rank = 0, size = 0;
  MPI_Comm_rank(communicator, &rank);
  MPI_Comm_size(communicator, &size);
  return {rank, size};
}

Seat find_seat() {
  cpu_set_t cpus{};
  sched_getaffinity(0, sizeof cpus, &cpus);
  MPI_Comm node = MPI_COMM_NULL, same_cpus = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  MPI_Comm_split(node, static_cast<int>(hash_bytes(std::as_bytes(std::span(&cpus, 1))) >> 34), 0,
                 &same_cpus);
  const Seat seat{place_in(MPI_COMM_WORLD).first, place_in(MPI_COMM_WORLD).second,
                  place_in(node).first, place_in(node).second, place_in(same_cpus).second};
  MPI_Comm_free(&same_cpus);
  MPI_Comm_free(&node);
  return seat;
}

class World : public MpiTeam {
 public:
  Seat seat() const override { return seat_; }

  void broadcast_from(size_t rank, std::vector<std::byte>& bytes) override {
    const auto root = static_cast<int>(rank);
    std::uint64_t size = bytes.size();
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ibcast(&size, 1, MPI_UINT64_T, root, MPI_COMM_WORLD, &request);
    wait_gently(request);
    bytes.resize(size);
    constexpr size_t piece = size_t{1} << 30;
    for (size_t first = 0; first < size; first += piece)
      MPI_Bcast(&bytes[first], static_cast<int>(std::min(piece, size - first)), MPI_BYTE, root,
                MPI_COMM_WORLD);
  }

  void divide(size_t items, const std::function<void(Share)>& work) override {
    if (!leads()) {
      for (Share share = ask(); share.count > 0; share = ask()) work(share);
      return;
    }
    // The leader works too, so a thread answers the others. Only that one calls MPI meanwhile.
    Dealer dealer(items, seat_.ranks);
    std::jthread server([&](const std::stop_token& stop) { serve(dealer, stop); });
    for (Share share = dealer.next(0); share.count > 0; share = dealer.next(0)) work(share);
    server.join();
  }

  void leave(int exit_code) override {
    std::fflush(nullptr);
    if (exit_code != 0) MPI_Abort(MPI_COMM_WORLD, exit_code);
    MPI_Finalize();
  }

 private:
  static Share ask() {
    Share share;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Irecv(&share, sizeof share, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &request);
    MPI_Send(nullptr, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
    wait_gently(request);
    return share;
  }

  /// Until every other rank has finished its last share and been told that there is no more.
  void serve(Dealer& dealer, const std::stop_token& stop) const {
    for (size_t working = seat_.ranks - 1; working > 0 && !stop.stop_requested();) {
      int asked = 0;
      MPI_Status status;
      MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &asked, &status);
      if (asked == 0) {
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
        continue;
      }
      MPI_Recv(nullptr, 0, MPI_BYTE, status.MPI_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      const Share share = dealer.next(static_cast<size_t>(status.MPI_SOURCE));
      MPI_Send(&share, sizeof share, MPI_BYTE, status.MPI_SOURCE, 0, MPI_COMM_WORLD);
      working -= share.count == 0 ? 1 : 0;
    }
  }

  Seat seat_ = find_seat();
};

}  // namespace

std::unique_ptr<MpiTeam> start_mpi() {
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
  if (provided < MPI_THREAD_SERIALIZED || place_in(MPI_COMM_WORLD).second == 1) {
    MPI_Finalize();
    throw InputError(
        "several tasks were started, but MPI has not connected them, or this MPI does not support "
        "threads; use mpirun or srun --mpi=pmix, or start only one task");
  }
  return std::make_unique<World>();
}

}  // namespace kikudex

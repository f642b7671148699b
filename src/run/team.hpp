#pragma once

#include <cstddef>
#include <functional>
#include <mutex>
#include <vector>
#include "core/matrix.hpp"

namespace kikudex {

/// Where a member of a team works.
struct Seat {
  size_t rank = 0;
  size_t ranks = 1;
  size_t rank_on_node = 0;
  size_t ranks_on_node = 1;  ///< They share its memory.
  size_t ranks_on_cpus = 1;  ///< Those with the same affinity mask.
};

/// Items first, ..., first + count - 1.
struct Share {
  size_t first = 0;
  size_t count = 0;
};

/// Divides items among ranks. Each rank owns a range, and gets half of what is left of it at a
/// time. So a share borders on the rank's previous one, and can reuse the patterns at its edge. A
/// rank whose range is used up takes the far half of the longest range. Any thread may call.
class Dealer {
 public:
  Dealer(size_t items, size_t ranks);

  /// Empty when all have been dealt.
  Share next(size_t rank);

 private:
  std::mutex mutex_;
  std::vector<Share> stretches_;  ///< By rank: not yet dealt.
};

/// One member's view of those who run a job together. All make the same calls in the same order,
/// and rank 0 leads. This base class is a team of one.
class Team {
 public:
  virtual ~Team() = default;

  virtual Seat seat() const { return {}; }
  bool leads() const { return seat().rank == 0; }

  /// Gives every member the bytes of one.
  virtual void broadcast_from(size_t /*rank*/, std::vector<std::byte>& /*bytes*/) {}
  void broadcast(std::vector<std::byte>& bytes) { broadcast_from(0, bytes); }

  /// Calls `work` for each item on one member, whichever is free. The leader returns when all are
  /// done.
  virtual void divide(size_t items, const std::function<void(Share)>& work) {
    if (items > 0) work({0, items});
  }

  /// Whether another member has failed, where that does not end the process anyway.
  virtual bool is_abandoned() const { return false; }
};

/// Runs the job on a thread for each member, and throws the first failure.
void run_as_team(size_t members, const std::function<void(Team&)>& job);

}  // namespace kikudex

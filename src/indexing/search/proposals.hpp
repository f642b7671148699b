#pragma once

#include <span>
#include <vector>

#include "indexing/search/point_search.hpp"
#include "scan/patch.hpp"

namespace kikudex {

/// The answer that a point, or a sum of points, offers to its neighbours. Only an answer that beats
/// chance votes; otherwise grains would grow into regions without bands.
struct Vote {
  bool cast = false;
  bool supported = false;  ///< It agrees with one of its own neighbours.
  size_t phase = 0;
  Orientation orientation;
  float score = 0;
};

/// Lets the doubtful points of a patch try their neighbours' orientations, and weighs each answer
/// by the neighbours that agree with it.
class Proposals {
 public:
  /// There is a finding for each place. All arguments must outlive it.
  Proposals(const PointSearch& search, const Patch& patch, const SearchedRows& rows,
            std::span<Finding> findings, const Judge& judge);

  /// Sweeps until no vote changes. It starts with the `changed` places, and revises another place
  /// only if a neighbour's vote has changed.
  void settle(std::span<const size_t> changed);

  /// Gives a point one more voter: a sum of patterns that included its own.
  void add_vote_of_sum(size_t place, const Finding& sum);

  /// Neither its own pattern nor its neighbours have settled it.
  bool is_doubtful(size_t place) const { return doubtful_[place] != 0; }

 private:
  struct Agreement {
    size_t voters = 0;
    double advantage = 0;  ///< log(prior / the prior of an orientation that no neighbour shares).
  };

  Vote vote_of(const Finding& finding, bool supported) const;
  bool near(const Vote& vote, size_t phase, const Orientation& orientation, double radians) const;
  /// The mean over the voters; 0 if there are none.
  double neighbours_score(size_t place) const;
  bool falls_short(size_t place, double share_of_neighbours) const;
  Agreement agreement(size_t place, const Trial& trial) const;
  void try_proposals(std::span<const size_t> places);
  Vote decide(size_t place);

  const PointSearch& search_;
  const Patch& patch_;
  const SearchedRows& rows_;
  std::span<Finding> findings_;
  const Judge& judge_;
  std::vector<Vote> votes_;  ///< Of the sweep before.
  std::vector<Vote> votes_of_sums_;
  std::vector<std::uint8_t> doubtful_;
};

}  // namespace kikudex

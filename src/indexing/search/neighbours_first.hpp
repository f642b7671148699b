#pragma once

#include <span>
#include <vector>

#include "indexing/search/point_search.hpp"
#include "scan/patch.hpp"

namespace kikudex {

/// Gives each usable point of a patch its first answer, at the cost of one refinement where it can.
/// A lattice of points is searched. The points between try the answer of the most similar point
/// around them, and are searched only if that leaves any doubt. The scan's starts come before all.
class NeighboursFirst {
 public:
  /// `findings` has an item for each place, without trials so far. All arguments must outlive this.
  NeighboursFirst(const PointSearch& search, const Patch& patch, const SearchedRows& rows,
                  std::span<Finding> findings);

  void run();

 private:
  /// The settled points at some distance around a point, and their best score.
  struct Surroundings {
    std::vector<size_t> settled;
    float best_score = 0;
  };

  void try_starts();
  /// `distance` is in rows and columns, to the points that have answers already.
  void take_wave(std::span<const size_t> places, std::ptrdiff_t distance);
  /// For each place, the settled point around it whose pattern is most like its own, if any is.
  std::vector<std::optional<size_t>> choose_proposers(std::span<const size_t> places,
                                                      std::span<const Surroundings> around) const;
  /// Whether a refined proposal is good enough to skip the search. It also sets the ceilings.
  bool keeps(size_t place, size_t proposer, float best_score_around);
  /// Searches points that a neighbour with another orientation clearly outscores. A thin twin can
  /// pass for its parent until such a neighbour is found.
  void search_outscored_points();
  void search(std::span<const size_t> places);

  const PointSearch& search_;
  const Patch& patch_;
  const SearchedRows& rows_;
  std::span<Finding> findings_;
  /// The searched point that each answer goes back to. It is the place itself for a searched one.
  std::vector<const Finding*> origins_;
  std::vector<std::uint8_t> settled_;
};

}  // namespace kikudex

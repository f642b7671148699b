#pragma once

#include <functional>
#include <span>

#include "indexing/chance.hpp"
#include "indexing/plan.hpp"

namespace kikudex {

/// Exhaustive search for the few points that nothing else settled.
class LastResort {
 public:
  /// Shortlists and refines the matches of rows in the fine format.
  using Examine = std::function<std::vector<Finding>(const Dictionary&, const UnitRows&,
                                                     std::span<const Match>)>;

  /// Patterns are matched in the `coarse` format. Throws InputError if no pass fits in the memory
  /// besides `held_bytes`.
  LastResort(const Preparation& run, const Masters& masters, const RowFormat& coarse,
             const RowFormat& fine, const Surrogates& surrogates, Examine examine,
             size_t held_bytes);

  /// Enough points to make a pass over the dictionary worth its while.
  size_t worthwhile_points() const { return std::min<size_t>(plan_.pass_patterns, 4096); }

  /// A finding for each of the points, which are in rising order. The first call also gives the
  /// judge the chance level of this search.
  std::vector<Finding> search(std::span<const size_t> points, Judge& judge,
                              const std::function<void(double share)>& advance);

 private:
  std::vector<Finding> pass(std::span<const size_t> points, size_t surrogates,
                            const std::function<void(double share)>& advance) const;

  const Preparation& run_;
  const Masters& masters_;
  RowFormat format_;
  const RowFormat& fine_;
  const Surrogates& surrogates_;
  Examine examine_;
  SearchPlan plan_;
  Dictionary dictionary_;  ///< Empty until it is needed.
};

/// Adds what the last resort found to a finding, and makes it the answer if it is in another basin
/// and likelier by more than the old answer's advantage. Returns whether it did.
bool adopt(Finding& finding, const Finding& exhaustive, double advantage, const Masters& masters);

}  // namespace kikudex

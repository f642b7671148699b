#pragma once

#include <span>
#include <vector>

#include "indexing/phases.hpp"
#include "indexing/policy.hpp"
#include "scan/results.hpp"

namespace kikudex {

/// One orientation that was tried against a pattern.
struct Trial {
  size_t phase = 0;
  Source source = Source::deep;
  Orientation leader;  ///< The best match of its cluster.
  Orientation start;   ///< The cluster's mean, or a neighbour's orientation.
  Orientation peak;    ///< Where refinement ended.
  float score = 0;     ///< The correlation there; until then, the leader's score.
  float precision_radians = not_computed;
  float coarse_score = -1;  ///< On the blurred master, if it was refined there.
  /// It was refined only at the coarse size, and its score is scaled from there.
  bool is_rough = false;
};

/// All that is known of one pattern.
struct Finding {
  bool usable() const { return !trials.empty(); }
  const Trial& answer() const { return trials[chosen]; }

  /// Adds a trial that has yet to be refined.
  void propose(size_t phase, Source source, const Orientation& orientation) {
    trials.push_back({phase, source, orientation, orientation, orientation});
  }
  void choose_best();

  /// strength = score / spread. The trial's log-likelihood against noise is strength^2 / 2.
  double strength(const Trial& trial) const { return trial.score / spread; }
  double log_likelihood(const Trial& trial) const {
    return strength(trial) * std::abs(strength(trial)) / 2;
  }

  /// The best trial of another phase, or of the answer's phase at another local maximum; null if
  /// none.
  const Trial* rival(const Symmetry& symmetry, bool of_other_phase) const;

  /// The most that such a rival can score, tried or not. NaN if nothing is known of any.
  float rival_ceiling(const Symmetry& symmetry, bool of_other_phase) const;

  std::vector<Trial> trials;
  size_t chosen = 0;
  /// For each phase, an upper bound on the score of the local maxima that were not tried. Empty if
  /// not known.
  std::vector<float> ceilings;
  Source search = Source::deep;  ///< The deepest search that was run, or that a proposal replaced.
  /// The chance level that the answer is judged against: that of `search`, or that of a proposal.
  Source level = Source::deep;
  /// The standard deviation of the pattern's correlations with random orientations.
  float spread = not_computed;
  bool was_searched = false;  ///< By the quick search.
  /// The strength of the fifth local maximum there, if the first five are unrelated and alike.
  float crowd = not_computed;

  PatternCentre pc;  ///< Of the full-size pattern, once locate() has set it.

  std::vector<Match> matches;
  MeanOrientation mean;  ///< Of the cluster of matches with the highest weight.
};

inline PatternCentre pc_of(const PointResult& point) {
  return {point["pcx"], point["pcy"], point["pcz"]};
}

/// It is rounded as the result will be, so that the score is that of the stored centre.
inline void set_pc(PointResult& point, const PatternCentre& pc) {
  point["pcx"] = static_cast<float>(pc.x);
  point["pcy"] = static_cast<float>(pc.y);
  point["pcz"] = static_cast<float>(pc.z);
}

/// Which clusters of a pattern's matches become trials.
enum class Shortlist : std::uint8_t {
  best_match,  ///< The cluster of highest weight in the best match's phase, led by that match.
  highest_weight,
  close,  ///< The cluster of highest weight, and a few with scores close to the best.
};

/// Clusters and averages each pattern's matches from an exhaustive search. `spreads` may be empty
/// unless the shortlist is `close`.
std::vector<Finding> weigh_matches(const Engine& engine, const Dictionary& dictionary,
                                   const UsableFlags& usable, std::span<const Match> matches,
                                   std::span<const float> spreads, Shortlist shortlist);

/// Whether two trials have ended on the same local maximum.
bool agree(const PatternModel& model, const Trial& a, const Trial& b);

/// The rotation that adapts an orientation, matched with the pattern centre at the map's centre, to
/// another pattern centre.
Rotation<Sample, Sample> correction_for(const PatternModel& model, const PatternCentre& pc);

/// Gives each finding the pattern centre of its point, and rotates its orientations to suit that
/// centre. `points` is empty for surrogates.
void locate(const Grid& grid, const PatternModel& model, std::span<const size_t> points,
            std::span<Finding> findings);

}  // namespace kikudex

#pragma once

#include <span>
#include <vector>

#include "crystal/symmetry.hpp"
#include "kernels/backend.hpp"

namespace kikudex {

/// One of a pattern's best matches.
struct Candidate {
  Orientation orientation;
  size_t phase = 0;
  float score = 0;
};

/// How the matches of one phase are grouped.
struct ClusterRule {
  /// For a dictionary of `entries` orientations spread over the fundamental zone.
  ClusterRule(Symmetry phase_symmetry, size_t entries);

  Symmetry symmetry;
  double radius_radians;
};

/// Matches that belong to one local maximum of the score.
struct Cluster {
  size_t phase = 0;
  size_t leader_rank = 0;  ///< Among the clusters, by their best matches.
  float leader_score = 0;
  double weight = 0;
  std::vector<Orientation> members;  ///< Best first.
  std::vector<float> weights;
};

/// Groups a pattern's candidates, which come best first. The best one left leads a cluster, and
/// takes all others of its phase within the radius. `rules` has one entry per phase. The clusters
/// are returned in the order of falling weight.
///
/// With the scores s_1 >= ... >= s_k, match i has the weight (s_i - s_k) / (s_1 - s_k) + 1 / k. The
/// last weights are small, so the mean does not jump when an entry enters or leaves the list.
std::vector<Cluster> cluster_matches(std::span<const Candidate> candidates,
                                     std::span<const ClusterRule> rules);

struct MeanOrientation {
  Orientation orientation;  ///< In the fundamental zone.
  double kappa = 0;
};

/// The von Mises-Fisher fit of the first cluster. The candidates must be of one phase, and each
/// must already be the symmetric equivalent that lies near the others. The mean lies near them too,
/// and may be outside the fundamental zone.
MeanOrientation fit_aligned(std::span<const Candidate> candidates);

/// The von Mises-Fisher fit of each cluster.
std::vector<MeanOrientation> fit_clusters(Backend& backend, std::span<const Cluster> clusters,
                                          std::span<const ClusterRule> rules);

}  // namespace kikudex

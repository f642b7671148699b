#include "indexing/estimate.hpp"

#include <algorithm>
#include <utility>

#include "indexing/unit_rows.hpp"

namespace kikudex {
namespace {

/// Where the best match is the answer, the mean must be of that match's phase too.
Cluster chosen_cluster(const Preparation& run, std::span<const Candidate> candidates) {
  std::vector<Cluster> clusters = cluster_matches(candidates, run.dictionary.rules());
  if (run.settings.refine == RefineMode::mean) return std::move(clusters.front());
  return std::move(*std::ranges::find(clusters, candidates.front().phase, &Cluster::phase));
}

/// A mean lies between the entries, so its score is found by projecting it where that is possible.
void score_final_orientations(const Preparation& run, const Buffer& patterns,
                              std::span<PointResult> points) {
  for (size_t phase = 0; phase < run.dictionary.sources().size(); ++phase) {
    const Projector* projector = run.dictionary.sources()[phase].projector();
    if (projector == nullptr) continue;
    std::vector<size_t> places;
    std::vector<Orientation> orientations;
    for (size_t place = 0; place < points.size(); ++place) {
      if (!std::cmp_equal(points[place].phase, phase)) continue;
      places.push_back(place);
      orientations.push_back(from_euler(points[place].angles));
    }
    const std::vector<float> scores =
        run.backend.score_pairs(patterns, projected_rows(run, *projector, orientations), places);
    for (size_t i = 0; i < places.size(); ++i) points[places[i]].score = scores[i];
  }
}

}  // namespace

Results estimate_orientations(const Preparation& run, const Buffer& patterns,
                              const UsableFlags& usable, std::span<const Match> matches) {
  const size_t keep = run.settings.keep;
  Results results(patterns.count(), keep);
  std::vector<size_t> places;
  std::vector<Candidate> best;
  std::vector<Cluster> clusters;
  std::vector<Candidate> candidates;
  for (size_t place = 0; place < patterns.count(); ++place) {
    if (usable[place] == 0) continue;
    candidates.clear();
    for (const Match& match : matches.subspan(place * keep, keep)) {
      if (match.index < 0) break;
      results.match_index(place, candidates.size()) = match.index;
      results.match_score(place, candidates.size()) = match.score;
      candidates.push_back(run.dictionary.candidate(match));
    }
    places.push_back(place);
    best.push_back(candidates.at(0));
    clusters.push_back(chosen_cluster(run, candidates));
  }

  const std::span<const ClusterRule> rules = run.dictionary.rules();
  const std::vector<MeanOrientation> means = fit_clusters(run.backend, clusters, rules);
  const bool use_mean = run.settings.refine == RefineMode::mean;
  for (size_t i = 0; i < places.size(); ++i) {
    const size_t phase = clusters[i].phase;
    const Orientation answer =
        use_mean ? means[i].orientation : rules[phase].symmetry.reduce(best[i].orientation);
    results.points[places[i]] = {.angles = to_euler(answer),
                                 .vmf_angles = pack(means[i].orientation),
                                 .score = best[i].score,
                                 .kappa = static_cast<float>(means[i].kappa),
                                 .phase = static_cast<std::int32_t>(phase),
                                 .status = Status::indexed};
  }
  if (use_mean) score_final_orientations(run, patterns, results.points);
  return results;
}

}  // namespace kikudex

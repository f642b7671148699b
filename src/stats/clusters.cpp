#include "stats/clusters.hpp"

#include <algorithm>
#include <utility>

#include "core/bessel.hpp"
#include "crystal/sampling.hpp"

namespace kikudex {
namespace {

constexpr double widest_cluster_radians = to_radians(8);

double weight_of(const Candidate& candidate, std::span<const Candidate> all) {
  const double last = all.back().score, spread = all.front().score - last;
  return (spread > 0 ? (candidate.score - last) / spread : 0) + 1 / static_cast<double>(all.size());
}

}  // namespace

// The best few dozen entries around a peak lie within about three spacings of it. Beyond 8 degrees
// two patterns have too little in common to be one peak, however coarse the dictionary; and a fine
// one still has to take in the peak's width.
ClusterRule::ClusterRule(Symmetry phase_symmetry, size_t entries)
    : symmetry(std::move(phase_symmetry)),
      radius_radians(std::clamp(3.5 * sample_spacing_radians(entries, symmetry), to_radians(3),
                                widest_cluster_radians)) {}

std::vector<Cluster> cluster_matches(std::span<const Candidate> candidates,
                                     std::span<const ClusterRule> rules) {
  std::vector<Cluster> clusters;
  for (const Candidate& candidate : candidates) {
    const ClusterRule& rule = rules[candidate.phase];
    auto home = std::ranges::find_if(clusters, [&](const Cluster& cluster) {
      return cluster.phase == candidate.phase &&
             rule.symmetry.within(cluster.members.front(), candidate.orientation,
                                  rule.radius_radians);
    });
    if (home == clusters.end()) {
      home = clusters.insert(home, {candidate.phase, clusters.size(), candidate.score, 0, {}, {}});
    }
    const double weight = weight_of(candidate, candidates);
    home->members.push_back(candidate.orientation);
    home->weights.push_back(static_cast<float>(weight));
    home->weight += weight;
  }
  std::ranges::sort(clusters, [](const Cluster& a, const Cluster& b) {
    return a.weight > b.weight || (a.weight == b.weight && a.leader_rank < b.leader_rank);
  });
  return clusters;
}

MeanOrientation fit_aligned(std::span<const Candidate> candidates) {
  const double least_cosine = std::cos(widest_cluster_radians / 2);
  Quaternion sum{0, 0, 0, 0};
  double total = 0;
  for (const Candidate& candidate : candidates) {
    const double cosine = dot(candidate.orientation.q, candidates.front().orientation.q);
    if (std::abs(cosine) < least_cosine) continue;
    const double weight = weight_of(candidate, candidates);
    sum = sum + std::copysign(weight, cosine) * candidate.orientation.q;
    total += weight;
  }
  return {{normalized(sum)}, concentration(norm(sum) / total)};
}

std::vector<MeanOrientation> fit_clusters(Backend& backend, std::span<const Cluster> clusters,
                                          std::span<const ClusterRule> rules) {
  std::vector<MeanOrientation> means(clusters.size());
  for (size_t phase = 0; phase < rules.size(); ++phase) {
    std::vector<size_t> chosen;
    size_t widest = 0;
    for (size_t i = 0; i < clusters.size(); ++i) {
      if (clusters[i].phase != phase) continue;
      chosen.push_back(i);
      widest = std::max(widest, clusters[i].members.size());
    }
    const Symmetry& symmetry = rules[phase].symmetry;
    const Shape shape{chosen.size(), widest};
    VmfProblem problem{Matrix<Quaternion>(shape), Matrix<float>(shape), symmetry.operators()};
    problem.starts = 1;  // A cluster has one local maximum, so one start is enough.
    for (size_t set = 0; set < chosen.size(); ++set) {
      const Cluster& cluster = clusters[chosen[set]];
      std::ranges::transform(cluster.members, problem.samples.row(set).begin(), &Orientation::q);
      std::ranges::copy(cluster.weights, problem.weights.row(set).begin());
    }
    const std::vector<VmfFit> fits = backend.fit_vmf(problem);
    for (size_t set = 0; set < chosen.size(); ++set) {
      means[chosen[set]] = {symmetry.reduce({fits[set].mean}), fits[set].kappa};
    }
  }
  return means;
}

}  // namespace kikudex

#include "indexing/search/unknown_phase.hpp"

#include <algorithm>
#include <numeric>

namespace kikudex {
namespace {

/// Indexed neighbours that agree.
struct Grain {
  Crowding crowding;
  SharedSignal signal{};
  size_t points = 0;
};

class UnknownPhaseFinder {
 public:
  UnknownPhaseFinder(const PointSearch& search, const Judge& judge, const Patch& patch,
                     std::span<const Finding> findings, const NeighbourDots& neighbours)
      : search_(search),
        judge_(judge),
        patch_(patch),
        findings_(findings),
        neighbours_(neighbours),
        pixels_(search.fine().mask.count()),
        baseline_(search.baseline()),
        roots_(findings.size()),
        unknown_(findings.size()),
        is_sure_(findings.size()) {
    std::iota(roots_.begin(), roots_.end(), 0);
  }

  void judge_grains(std::span<const float> qualities) {
    std::vector<std::uint8_t> indexed(findings_.size());
    for (const size_t place : patch_.own())
      indexed[place] = judge_.is_indexed(findings_[place]) ? 1 : 0;
    for (const auto [a, b] : neighbours_.pairs) {
      if (indexed[a] != 0 && indexed[b] != 0 && root(a) != root(b) &&
          agree(search_.model(), answer(a), answer(b)))
        roots_[root(a)] = root(b);
    }
    std::vector<Grain> grains(findings_.size(), {Crowding(judge_.level(Source::quick), pixels_)});
    for (size_t i = 0; i < neighbours_.pairs.size(); ++i) {
      const auto [a, b] = neighbours_.pairs[i];
      if (root(a) == root(b))
        grains[root(a)].signal.add(neighbours_.dots[i], answer(a).score * answer(b).score);
    }
    for (const size_t place : patch_.own()) {
      if (indexed[place] == 0) continue;
      ++grains[root(place)].points;
      grains[root(place)].crowding.add(findings_[place], qualities[place]);
    }
    for (const size_t place : patch_.own()) {
      if (indexed[place] == 0) continue;
      const Grain& grain = grains[root(place)];
      const size_t phase = answer(place).phase;
      unknown_[place] = baseline_.is_below(policy::least_explained_share, grain.signal, phase) ||
                        (grain.crowding.exceeds(policy::certain_crowding) &&
                         !baseline_.is_above(policy::well_explained_share, grain.signal, phase));
      is_sure_[place] = !unknown_[place] && grain.points >= policy::least_sure_grain;
    }
  }

  /// In a faint grain of an unknown phase, neighbours find different orientations, or none. What
  /// their patterns share still shows how high a right score would be.
  void judge_regions() {
    std::vector<SharedSignal> signals(findings_.size());
    for (size_t i = 0; i < neighbours_.pairs.size(); ++i) {
      const auto [a, b] = neighbours_.pairs[i];
      if (is_open(a) && is_open(b)) signals[a].add(neighbours_.dots[i], 0);
    }
    for (const size_t place : patch_.own()) {
      if (!is_open(place) || unknown_[place]) continue;
      SharedSignal around;
      double points = 0, significance = 0;
      patch_.around(patch_.offset(place), policy::unknown_region_radius, [&](size_t other) {
        if (!is_open(other)) return;
        ++points;
        significance += judge_.significance(findings_[other], Source::quick);
        around.pairs += signals[other].pairs;
        around.dots += signals[other].dots;
      });
      around.score_products = around.pairs * answer(place).score * answer(place).score;
      // Resin has no bands, but its patterns may share a background of their own.
      const bool has_bands = judge_.is_indexed(findings_[place]) ||
                             significance > policy::banded_region_significance * points;
      unknown_[place] =
          has_bands && around.pairs >= policy::least_region_pairs &&
          baseline_.is_below(policy::well_explained_share, around, answer(place).phase);
    }
  }

  const std::vector<bool>& unknown() const { return unknown_; }

 private:
  const Trial& answer(size_t place) const { return findings_[place].answer(); }
  bool is_open(size_t place) const { return findings_[place].usable() && !is_sure_[place]; }

  size_t root(size_t place) {
    while (roots_[place] != place) place = roots_[place] = roots_[roots_[place]];
    return place;
  }

  const PointSearch& search_;
  const Judge& judge_;
  const Patch& patch_;
  std::span<const Finding> findings_;
  const NeighbourDots& neighbours_;
  size_t pixels_;
  const FitBaseline& baseline_;
  std::vector<size_t> roots_;
  std::vector<bool> unknown_, is_sure_;
};

}  // namespace

std::vector<bool> find_unknown_phase(const PointSearch& search, const Judge& judge,
                                     const Patch& patch, const SearchedRows& rows,
                                     std::span<const Finding> findings,
                                     const NeighbourDots& neighbours) {
  UnknownPhaseFinder finder(search, judge, patch, findings, neighbours);
  finder.judge_grains(rows.qualities);
  finder.judge_regions();
  return finder.unknown();
}

}  // namespace kikudex

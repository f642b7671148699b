#include "indexing/search/patch_search.hpp"

#include <algorithm>
#include <deque>

#include "indexing/fit/geometry_fit.hpp"
#include "indexing/preprocess/quality.hpp"
#include "indexing/search/conclusion.hpp"
#include "indexing/search/neighbours_first.hpp"
#include "indexing/search/proposals.hpp"
#include "indexing/search/unknown_phase.hpp"

namespace kikudex {
namespace {

class PatchSearch {
 public:
  PatchSearch(const PointSearch& search, const Patch& patch, const SearchedRows& rows)
      : search_(search),
        engine_(search.reader().engine),
        settings_(search.settings()),
        patch_(patch),
        rows_(rows),
        judge_(search.judge()),
        findings_(search.begin(rows, patch.points())) {}

  Results run() {
    NeighboursFirst(search_, patch_, rows_, findings_).run();
    if (settings_.neighbours) {
      Proposals proposals(search_, patch_, rows_, findings_, judge_);
      const auto is_doubtful = [&](size_t place) { return proposals.is_doubtful(place); };
      proposals.settle(patch_.own());
      proposals.settle(search_sums(proposals));
      proposals.settle(search_deeply(own_where(is_doubtful)));
    } else {
      search_deeply(own_where([&](size_t place) {
        return findings_[place].usable() && judge_.is_doubtful(findings_[place], search_.model());
      }));
    }
    search_.refiner().finish(rows_.fine, findings_);
    search_.match_answers(rows_, findings_);
    return results();
  }

 private:
  template <class Condition>
  std::vector<size_t> own_where(const Condition& holds) const {
    std::vector<size_t> places;
    std::ranges::copy_if(patch_.own(), std::back_inserter(places), holds);
    return places;
  }

  /// Calls `visit` with each usable place of the patch's own in a square around an offset.
  template <class Visit>
  void around(Patch::Offset middle, std::ptrdiff_t radius, const Visit& visit) const {
    patch_.around(middle, radius, [&](size_t place) {
      if (findings_[place].usable()) visit(place);
    });
  }

  /// Sums nearby doubtful patterns and searches each sum. A settled sum is never an answer itself:
  /// it only votes. Returns the places that got a vote.
  std::vector<size_t> search_sums(Proposals& proposals) const {
    // On a line, a row of patterns stands in for the square.
    const auto [rows, columns] = patch_.block().shape;
    const std::ptrdiff_t radius = std::min(rows, columns) == 1 ? 4 : 1, side = 2 * radius + 1;
    std::vector<std::vector<size_t>> groups;
    std::vector<size_t> middles;
    for (std::ptrdiff_t row = 0; std::cmp_less(row, rows); row += side) {
      for (std::ptrdiff_t column = 0; std::cmp_less(column, columns); column += side) {
        std::vector<size_t> members;
        around({row + radius, column + radius}, radius, [&](size_t place) {
          if (proposals.is_doubtful(place)) members.push_back(place);
        });
        if (members.size() < policy::least_summed) continue;
        middles.push_back(patch_.points()[members[members.size() / 2]]);
        groups.push_back(std::move(members));
      }
    }
    std::vector<size_t> voted;
    if (groups.empty()) return voted;
    const std::vector<Finding> sums = search_.search(search_.sums(rows_, groups), middles);
    for (size_t i = 0; i < groups.size(); ++i) {
      if (!sums[i].usable() || judge_.is_doubtful(sums[i], search_.model())) continue;
      for (const size_t place : groups[i]) proposals.add_vote_of_sum(place, sums[i]);
      voted.insert(voted.end(), groups[i].begin(), groups[i].end());
    }
    return voted;
  }

  bool is_in_clear_grain(size_t place) const {
    const Finding& finding = findings_[place];
    if (!finding.usable() || finding.strength(finding.answer()) <
                                 policy::clear_over_chance * judge_.level(Source::quick).mean)
      return false;
    const Trial& own = finding.answer();
    return std::ranges::any_of(patch_.neighbours(place), [&](size_t other) {
      return findings_[other].usable() && agree(search_.model(), own, findings_[other].answer());
    });
  }

  /// Where the deep search would find bands, the quick search sees a trace of them: in the point
  /// itself, or in more of the points around it than chance explains. Clear grains are not counted,
  /// since they say nothing about the resin beside them.
  bool shows_bands(size_t place, std::span<const std::uint8_t> in_clear_grain) const {
    const auto significance = [&](size_t own) {
      return judge_.significance(findings_[own], Source::quick);
    };
    if (significance(place) >= policy::trace_significance) return true;
    double faint = 0, traces = 0;
    around(patch_.offset(place), policy::region_radius, [&](size_t other) {
      if (in_clear_grain[other] != 0) return;
      ++faint;
      traces += significance(other) >= policy::indexed_significance ? 1 : 0;
    });
    return faint <= policy::few_faint_points ||
           traces >= policy::least_traces + policy::trace_share * faint;
  }

  /// Returns the places that it has searched.
  std::vector<size_t> search_deeply(std::vector<size_t> doubtful) {
    if (settings_.mode == SearchMode::fast || doubtful.empty()) return {};
    std::vector<std::uint8_t> in_clear_grain(findings_.size());
    for (const size_t place : patch_.own())
      in_clear_grain[place] = is_in_clear_grain(place) ? 1 : 0;
    std::erase_if(doubtful, [&](size_t place) { return !shows_bands(place, in_clear_grain); });
    if (!doubtful.empty())
      judge_.set_level(Source::deep, search_.search_deeply(rows_, doubtful, findings_));
    return doubtful;
  }

  Results results() const {
    const std::span<const size_t> own = patch_.own();
    const NeighbourDots neighbours(engine_, patch_, rows_.fine, rows_.usable);
    const std::vector<float> dots = neighbours.means(patch_);
    // Averaged neighbours share their noise too, so a second search judges those patterns.
    const std::vector<bool> unknown =
        search_.reader().averager
            ? std::vector<bool>(findings_.size())
            : find_unknown_phase(search_, judge_, patch_, rows_, findings_, neighbours);
    Results results(own.size(), settings_.keep);
    for (size_t i = 0; i < own.size(); ++i) {
      set_detectors(results.points[i], rows_.measures[own[i]].detectors);
      const Finding& finding = findings_[own[i]];
      if (!finding.usable()) continue;
      conclude(settings_, search_.model().phases[finding.answer().phase].symmetry, &judge_, finding,
               results, i);
      PointResult& point = results.points[i];
      if (unknown[own[i]]) point.set_status(Status::unknown_phase, point.best_phase());
      set_quality(point, rows_.qualities[own[i]], rows_.measures[own[i]].contrast);
      point["adp"] = dots[i];
    }
    polish(results);
    return results;
  }

  /// Fits each point's pattern centre if the config asks for that. It also scores the points again
  /// if the config's refine.mode, metric or stages differ from what refinement used.
  void polish(Results& results) const {
    const ScanReader& reader = search_.reader();
    const bool rescore = settings_.refine != RefineMode::orientation ||
                         settings_.metric != Metric::ncc ||
                         !reader.set_up.pipeline.effect_on_simulated().empty();
    if (!rescore && !settings_.refine_pc) return;
    const RowFormat& fine = search_.fine();
    const RowFormat format(reader.set_up, fine.binning, settings_.metric);
    std::deque<Projector> owned;
    std::vector<const Projector*> projectors;
    for (const Phase& phase : search_.model().phases)
      projectors.push_back(
          &owned.emplace_back(search_.model().projector(engine_.backend, format, phase.seen())));
    in_parts(engine_, fine, results.points.size(), 32, [&](RowRange part) {
      std::vector<size_t> points;
      std::vector<PointResult*> scored;
      for (size_t i = part.first; i < part.first + part.count; ++i) {
        if (results.points[i].status() == Status::no_pattern) continue;
        points.push_back(patch_.points()[patch_.own()[i]]);
        scored.push_back(&results.points[i]);
      }
      if (settings_.refine_pc)
        fit_own_centres(engine_, search_.model(), fine, reader.rows(fine, points).rows, scored);
      if (rescore)
        score_final_orientations(engine_, format, projectors, reader.rows(format, points).rows,
                                 scored);
    });
  }

  const PointSearch& search_;
  const Engine& engine_;
  const SearchSettings& settings_;
  const Patch& patch_;
  const SearchedRows& rows_;
  Judge judge_;
  std::vector<Finding> findings_;  ///< For each place. Those in the ring stay without trials.
};

}  // namespace

Results search_patch(const PointSearch& search, const Patch& patch, SearchedRows& rows) {
  if (patch.own().empty()) return {0, search.settings().keep};
  search.load(patch.points(), rows);
  return PatchSearch(search, patch, rows).run();
}

}  // namespace kikudex

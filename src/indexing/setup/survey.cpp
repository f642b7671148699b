#include "indexing/setup/survey.hpp"

#include <algorithm>
#include <tuple>

#include "core/quantile.hpp"
#include "core/sorting.hpp"

namespace kikudex {
namespace {

double strength_of(const SampledPattern& pattern) {
  return pattern.finding.strength(pattern.finding.answer());
}

/// Neighbours give the same information, so the strongest pattern of each run comes first.
std::vector<Anchor> choose_anchors(const PointSearch& search, double least_strength) {
  std::vector<std::tuple<size_t, double, const SampledPattern*>> ranked;
  for (const std::vector<SampledPattern>& run : search.sample().runs) {
    for (const SampledPattern& pattern : run) {
      const double strength = strength_of(pattern);
      const auto is_stronger = [&](const SampledPattern& other) {
        return strength_of(other) > strength;
      };
      if (search.judge().is_indexed(pattern.finding) && strength >= least_strength)
        ranked.emplace_back(std::ranges::count_if(run, is_stronger), -strength, &pattern);
    }
  }
  sort_stably(ranked, std::less(),
              [](const auto& item) { return std::pair(std::get<0>(item), std::get<1>(item)); });
  ranked.resize(std::min(ranked.size(), policy::most_anchors));
  std::vector<Anchor> anchors;
  anchors.reserve(ranked.size());
  for (const auto& [rank, weakness, pattern] : ranked)
    anchors.push_back(
        {pattern->point, pattern->finding.answer().phase, pattern->finding.answer().peak});
  std::ranges::sort(anchors, {}, &Anchor::point);
  return anchors;
}

}  // namespace

Survey::Survey(const PointSearch& search) {
  const Judge& judge = search.judge();
  const ChanceLevel& chance = judge.level(Source::quick);
  Crowding crowding(chance, search.fine().mask.count());
  std::vector<float> scores, spreads, significances, strengths;
  for (const SampledPattern* pattern : search.sample().patterns()) {
    const Finding& finding = pattern->finding;
    ++usable;
    scores.push_back(finding.answer().score);
    spreads.push_back(finding.spread);
    significances.push_back(static_cast<float>(judge.significance(finding)));
    strength += strength_of(*pattern) - chance.mean;
    crowding.add(finding, pattern->image_quality);
    if (judge.is_indexed(finding)) strengths.push_back(static_cast<float>(strength_of(*pattern)));
  }
  if (usable == 0) return;
  indexed = strengths.size();
  strength /= static_cast<double>(usable);
  median_score = quantile(scores, 0.5);
  chance_score = quantile(spreads, 0.5) * static_cast<float>(chance.mean);
  median_significance = quantile(significances, 0.5);
  distant_dot = quantile(search.sample().distant_dots, 0.5);
  has_bands = policy::usable_per_indexed * indexed > usable ||
              std::ranges::max(significances) > policy::lone_band_significance;
  is_doubted = crowding.exceeds(policy::doubted_crowding);
  is_crowded = crowding.exceeds(policy::certain_crowding);
  const float top = quantile(strengths, 0.98);
  is_weak = 2 * indexed < usable && !(top > policy::clear_over_chance * chance.mean);
  has_outstanding = top > policy::outstanding_strength * quantile(strengths, 0.5);
  anchors = choose_anchors(search, policy::anchor_share * top);
}

Survey::Survey(const ScanReader& reader, const PatternModel& model, const Remember& remember)
    : Survey(*PointSearch::prepare_lightly(reader, model, remember)) {}

}  // namespace kikudex

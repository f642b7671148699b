#include "indexing/search/explanation.hpp"

#include <algorithm>
#include <cmath>

#include "core/quantile.hpp"

namespace kikudex {

std::vector<const SampledPattern*> SearchedSample::patterns() const {
  std::vector<const SampledPattern*> all;
  for (const std::vector<SampledPattern>& run : runs) {
    for (const SampledPattern& pattern : run) all.push_back(&pattern);
  }
  return all;
}

void Crowding::add(const Finding& finding, float image_quality) {
  if (!finding.was_searched) return;
  const double score = finding.answer().score;
  ++count_;
  firsts_ += finding.strength(finding.answer()) - chance_.mean;
  // A fit that explains a pattern's smooth part is right, however many others come near.
  const double most_quality = image_quality + 3 / std::sqrt(static_cast<double>(pixels_));
  if (!std::isnan(finding.crowd) && score * score < policy::explained_quality * most_quality)
    fifths_ += finding.crowd - chance_.crowd;
}

bool Crowding::exceeds(double least) const {
  // The chance level has an error too, which all patterns share.
  const double error = policy::crowd_deviation_share * chance_.deviation *
                       std::sqrt(count_ + count_ * count_ / chance_.count);
  return firsts_ > 0 && fifths_ - policy::sign_errors * error > least * firsts_;
}

void SharedSignal::add(float dot, double score_product) {
  if (dot > policy::copied_pattern_dot) return;
  ++pairs;
  dots += dot;
  score_products += score_product;
}

FitBaseline::FitBaseline(const SearchedSample& sample, const Judge& judge,
                         const PatternModel& model, size_t pixels)
    : dot_deviation_(1 / std::sqrt(static_cast<double>(pixels))) {
  if (!sample.distant_dots.empty()) {
    // Only low quantiles are used, since in a map of few grains many distant patterns share a
    // grain.
    const double low = quantile(sample.distant_dots, 0.05),
                 middle = quantile(sample.distant_dots, 0.35);
    dot_deviation_ = std::max(dot_deviation_, (middle - low) / 1.26);
    distant_dot_ = std::max(middle + 0.39 * dot_deviation_, 0.0);
  }
  const Crowding none(judge.level(Source::quick), pixels);
  std::vector<Crowding> crowding(model.phases.size(), none);
  std::vector<std::vector<float>> shares(model.phases.size());
  for (const std::vector<SampledPattern>& run : sample.runs) {
    Crowding of_run = none;
    SharedSignal signal;
    size_t phase = 0;
    for (size_t i = 0; i < run.size(); ++i) {
      const Finding& own = run[i].finding;
      crowding[own.answer().phase].add(own, run[i].image_quality);
      of_run.add(own, run[i].image_quality);
      if (i == 0 || run[i - 1].point + 1 != run[i].point || !judge.is_indexed(own) ||
          !agree(model, own.answer(), run[i - 1].finding.answer()) ||
          (signal.pairs > 0 && own.answer().phase != phase))
        continue;
      phase = own.answer().phase;
      signal.add(run[i].dot_with_last, own.answer().score * run[i - 1].finding.answer().score);
    }
    // These values are biased low by 1.3 standard errors, so that their 90th percentile is about
    // the true value.
    if (signal.pairs > 0 && !of_run.exceeds(policy::certain_crowding) && band_dots(signal, 0) > 0)
      shares[phase].push_back(
          static_cast<float>(std::sqrt(signal.score_products / band_dots(signal, 1.3))));
  }
  // Masters differ in quality, so a phase that is surely present gets a baseline of its own.
  std::vector<bool> is_there;
  double best = 0;
  for (size_t phase = 0; phase < shares.size(); ++phase) {
    is_there.push_back(!shares[phase].empty() &&
                       !crowding[phase].exceeds(policy::doubted_crowding));
    explained_.push_back(shares[phase].empty() ? 0 : std::min(quantile(shares[phase], 0.9), 1.0F));
    if (is_there.back()) best = std::max(best, explained_.back());
  }
  for (size_t phase = 0; phase < shares.size(); ++phase) {
    if (!is_there[phase])
      explained_[phase] = std::max(explained_[phase], best > 0 ? best : policy::usual_explained);
  }
}

double FitBaseline::band_dots(const SharedSignal& signal, double errors) const {
  return signal.dots - signal.pairs * distant_dot_ +
         errors * dot_deviation_ * std::sqrt(signal.pairs);
}

bool FitBaseline::is_below(double share, const SharedSignal& signal, size_t phase) const {
  return signal.score_products <
         std::pow(share * explained_[phase], 2) * band_dots(signal, -policy::sign_errors);
}

bool FitBaseline::is_above(double share, const SharedSignal& signal, size_t phase) const {
  return signal.pairs > 0 && signal.score_products > std::pow(share * explained_[phase], 2) *
                                                         band_dots(signal, policy::sign_errors);
}

}  // namespace kikudex

#include "run/fit/sample_search.hpp"

#include <algorithm>
#include <utility>

#include "indexing/fit/explained_detail.hpp"
#include "indexing/setup/pc_search.hpp"
#include "run/fit/fit_images.hpp"

namespace kikudex {

SampleSearch::SampleSearch(const Workspace& work, const Engine& engine, const Remember& remember,
                           const PatternModel& given, Fitted start)
    : work_(work), engine_(engine), remember_(remember), given_(given) {
  const BackgroundKind kind = work.config().scan.background;
  if (is_fitted(kind)) fit_background(work, engine, kind, start);
  backgrounds_.push_back(std::move(start));
}

std::shared_ptr<const ScanReader> SampleSearch::reader_for(const Fitted& fitted, Parameters stages,
                                                           bool averaged) const {
  SetUp set_up =
      make_set_up(work_.resolved, work_.file, fitted, engine_.backend, std::move(stages));
  if (!averaged) {
    set_up.averaging.reset();
  } else if (!set_up.averaging) {
    set_up.averaging = {set_up.pipeline.stage_count(), 1};
  }
  auto reader = std::make_shared<const ScanReader>(engine_, work_.scan(), std::move(set_up));
  reader->claim_memory(static_cast<double>(PointSearch::needed_bytes(*reader, given_, false)));
  return reader;
}

Attempt SampleSearch::attempt(const Fitted& fitted, const PatternModel& model,
                              bool averaged) const {
  const auto reader = reader_for(fitted, fitted_stages(work_.resolved, fitted), averaged);
  return {fitted, reader, {model, Survey(*reader, model, remember_)}};
}

std::vector<Fitted> SampleSearch::other_backgrounds(const Attempt& first) const {
  const BackgroundKind kind = work_.config().scan.background;
  const auto removes_it = [](const Parameters& stage) {
    return std::get<std::string>(stage.at("stage")->value()) == "static_background";
  };
  // The mean of a single crystal's patterns contains its bands. Removing it leaves the patterns
  // nothing in common, so for "mean" the other backgrounds are always tried.
  const bool is_mean =
      kind == BackgroundKind::mean &&
      std::ranges::any_of(work_.config().tree.at("preprocess")->children(), removes_it);
  const bool is_free = kind == BackgroundKind::file && work_.resolved.has_default_stages;
  if (!is_mean && (!is_free || first.found.survey.distant_dot < policy::shared_flaw_dot)) return {};
  std::vector<Fitted> others{first.fitted};
  fit_background(work_, engine_, BackgroundKind::shared, others[0]);
  others.push_back(others[0]);
  fit_background(work_, engine_, BackgroundKind::smooth, others[1]);
  return others;
}

Attempt SampleSearch::best_background(Attempt best, bool averaged) const {
  const BackgroundKind tried = best.fitted.background;
  // The config's own background is kept unless another is clearly better.
  const auto merit = [&](const Attempt& own) {
    return own.found.survey.strength *
           (own.fitted.background == backgrounds_[0].background ? policy::background_gain : 1);
  };
  for (const Fitted& fitted : backgrounds_) {
    if (fitted.background == tried) continue;
    Attempt other = attempt(fitted, best.found.model, averaged);
    if (other.found.survey.usable > 0 && merit(other) > merit(best)) best = std::move(other);
  }
  return best;
}

bool SampleSearch::calibrates(Attempt& attempt) const {
  const Survey& survey = attempt.found.survey;
  if (!survey.has_bands || survey.anchors.empty()) return false;
  Calibration found =
      calibrate(*attempt.reader, attempt.found, work_.file.map_axes.value_or(usual_map_axes));
  const bool is_given =
      work_.resolved.has_pc && attempt.found.model.detector.pc == given_.detector.pc;
  // A wrong pattern centre distorts a pattern as a strain does. So it can make one grain of a cubic
  // phase match the other cubic lattice, but not several grains at once.
  const bool fits_few = survey.has_outstanding && !is_given;
  const Vector3 shift = found.fit.model.detector.pc - given_.detector.pc;
  const bool is_far = work_.resolved.has_pc && std::sqrt(dot(shift, shift)) > policy::far_pc_shift;
  if (fits_few &&
      (is_far || count_grains(given_, found.fit.anchors, policy::unrelated_grain_radians) <
                     policy::least_compared_grains))
    return false;
  if (survey.is_doubted || survey.is_weak || fits_few) {
    const std::optional<double> detail = explained_detail(
        *reader_for(attempt.fitted, fitted_stages(work_.resolved, attempt.fitted), false),
        found.fit);
    if (!detail && is_given && (!survey.is_crowded || survey.has_outstanding))
      attempt.unproven = found;
    if (detail.value_or(0) < policy::explained_detail) return false;
  }
  attempt.calibration = std::move(found);
  return true;
}

bool SampleSearch::settles(Attempt& attempt) const {
  if (!attempt.found.survey.has_bands) return false;
  Attempt moved = attempt;
  moved.found = approach_pc(*moved.reader, std::move(moved.found), remember_);
  if (moved.found.model.detector.pc == attempt.found.model.detector.pc || !calibrates(moved))
    return calibrates(attempt);
  attempt = std::move(moved);
  return true;
}

Attempt SampleSearch::search_pc(Attempt failed, bool averaged) const {
  engine_.monitor.note("searching for the pattern centre");
  // If there are other backgrounds, the config's own is the least likely to work, so it comes last.
  for (size_t i = 1; i <= backgrounds_.size(); ++i) {
    const Fitted& fitted = backgrounds_[i % backgrounds_.size()];
    std::vector<Attempt> candidates;
    for (const PatternCentre& pc : search_pattern_centre(
             *reader_for(fitted, fitted_stages(work_.resolved, fitted), averaged), given_)) {
      PatternModel moved = given_;
      moved.detector.pc = pc;
      candidates.push_back(attempt(fitted, moved, averaged));
    }
    Attempt there = std::move(*std::ranges::max_element(
        candidates, {}, [](const Attempt& own) { return own.found.survey.strength; }));
    if (!there.found.survey.has_bands) continue;
    there = best_background(std::move(there), averaged);
    if (settles(there)) return there;
    failed.found.survey.has_bands = true;
    if (there.fitted.background == fitted.background) break;
  }
  return failed;
}

Attempt SampleSearch::run() {
  Attempt first = attempt(backgrounds_[0], given_, false);
  if (first.found.survey.usable == 0 && work_.config().scan.background != BackgroundKind::mean)
    return first;
  std::ranges::move(other_backgrounds(first), std::back_inserter(backgrounds_));
  const bool has_pc = work_.resolved.has_pc, has_neighbours = first.found.survey.usable > 1;
  if (!has_pc) {
    first.found.survey.has_bands = false;
    const Attempt found = search_pc(std::move(first), false);
    return found.found.survey.has_bands || !has_neighbours ? found : search_pc(found, true);
  }
  Attempt at_given = best_background(std::move(first), false);
  if (settles(at_given)) return at_given;
  if (at_given.found.survey.is_weak && has_neighbours) {
    Attempt clearer = best_background(attempt(backgrounds_[0], given_, true), true);
    if (settles(clearer)) return clearer;
    if (clearer.found.survey.has_bands &&
        clearer.found.survey.strength >
            policy::clear_strength_gain * at_given.found.survey.strength)
      at_given = std::move(clearer);
  }
  const Survey& survey = at_given.found.survey;
  is_reversed_ = gains_by_negating(at_given);
  if (is_reversed_ || (!survey.has_bands && survey.strength < policy::trace_strength))
    return at_given;
  Attempt searched = search_pc(at_given, at_given.reader->averager != nullptr);
  if (searched.calibration && searched.found.survey.strength > survey.strength) return searched;
  at_given.calibration = at_given.unproven;
  return at_given;
}

Parameters SampleSearch::negating_stages(const Fitted& fitted) const {
  Parameters stages = fitted_stages(work_.resolved, fitted);
  stages.append(Parameters()).get("stage", "negate");
  return stages;
}

bool SampleSearch::gains_by_negating(const Attempt& attempt) const {
  const auto reader = reader_for(attempt.fitted, negating_stages(attempt.fitted),
                                 attempt.reader->averager != nullptr);
  const Survey negated(*reader, attempt.found.model, remember_);
  return negated.has_bands && !negated.is_weak && !negated.is_doubted &&
         negated.strength > policy::clear_strength_gain * attempt.found.survey.strength;
}

}  // namespace kikudex

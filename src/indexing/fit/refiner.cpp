#include "indexing/fit/refiner.hpp"

#include <algorithm>
#include <cmath>

#include "core/stopwatch.hpp"
#include "kernels/devices.hpp"
#include "simulation/cube_master.hpp"

namespace kikudex {

namespace {

std::span<Trial> new_trials(const Refiner::Pending& pending) {
  return std::span(pending.finding->trials).subspan(pending.first_trial);
}

Trial& best_of(std::span<Trial> trials) {
  return *std::ranges::max_element(trials, {}, &Trial::score);
}

void add_variants(const Phase& phase, const Trial best, Finding& finding) {
  for (const SymmetryOp& rotation : phase.pseudo_symmetry) {
    const Orientation peak = rotation * best.peak;
    const auto covers = [&](const Trial& trial) {
      return trial.phase == best.phase &&
             phase.symmetry.within(trial.peak, peak, policy::same_peak_radians / 3);
    };
    if (std::ranges::none_of(finding.trials, covers)) {
      finding.trials.push_back(
          {best.phase, best.source, rotation * best.leader, rotation * best.start, peak});
    }
  }
}

}  // namespace

Orientation rounded(const Orientation& orientation, double spacing_radians) {
  const auto [w, x, y, z] = (2 / spacing_radians) * orientation.q;
  return {normalized(Quaternion{std::round(w), std::round(x), std::round(y), std::round(z)})};
}

Refiner::Refiner(const Engine& engine, const PatternModel& model, const RowFormat& fine,
                 const RowFormat* coarse, bool climb)
    : engine_(engine),
      model_(model),
      fine_(fine),
      coarse_(coarse),
      max_steps_(climb ? policy::most_refinement_steps : 0) {
  if (coarse == nullptr) return;
  const Detector detector = model.detector.binned(coarse->total_binning);
  const auto [rows, columns] = detector.shape;
  const Vector3 middle =
      detector.ray(static_cast<double>(rows) / 2, static_cast<double>(columns) / 2);
  const double blur =
      std::clamp(policy::coarse_blur_pixels / std::sqrt(dot(middle, middle)),
                 policy::least_coarse_blur_radians, policy::most_coarse_blur_radians);
  for (const Phase& phase : model.phases)
    coarse_maps_.push_back(
        model.blur_radians >= blur
            ? phase.seen()
            : blurred_cube_map(*make_cpu_backend(), engine.pool, *phase.map, blur));
}

void Refiner::climb(const Buffer& rows, const RowFormat& format, std::span<const Task> tasks,
                    size_t steps) const {
  if (tasks.empty()) return;
  engine_.monitor.throw_if_stopped();
  const Timed timed(engine_.times.refine);
  const Rotation<Sample, Screen> mounting = model_.detector.mounting();
  for (size_t phase = 0; phase < model_.phases.size(); ++phase) {
    std::vector<RefineStart> starts;
    std::vector<Trial*> trials;
    for (const auto& [row, trial, pc, is_near] : tasks) {
      if (trial->phase != phase) continue;
      if (steps > 0 && trial->is_rough)
        trial->peak = rounded(trial->peak, policy::fine_start_radians);
      starts.push_back(
          {row, model_.detector_for(format, pc).view(trial->peak * mounting), is_near});
      trials.push_back(trial);
    }
    if (starts.empty()) continue;
    const CubeMap& map = &format == &fine_ ? *model_.phases[phase].seen() : *coarse_maps_[phase];
    const std::vector<Refined> refined =
        engine_.backend.refine(map, rows, format.mask, starts, steps);
    for (size_t i = 0; i < trials.size(); ++i) {
      trials[i]->peak = Rotation<Crystal, Crystal>{refined[i].rotation} * trials[i]->peak;
      trials[i]->score = refined[i].score;
      trials[i]->precision_radians = refined[i].precision_radians;
      trials[i]->is_rough = &format != &fine_;
      if (trials[i]->is_rough) trials[i]->coarse_score = refined[i].score;
    }
  }
}

void Refiner::refine_in_sizes(const RefinedRows& rows, std::span<const Pending> pending) const {
  // The coarse refinement need not be exact, so its short steps are accepted without a check.
  std::vector<Task> far_tasks, near_tasks, fine_tasks;
  for (const Pending& own : pending) {
    for (Trial& trial : new_trials(own)) {
      (coarse_ == nullptr || (own.is_near && &rows.coarse == &rows.fine) ? fine_tasks
       : own.is_near                                                     ? near_tasks
                                                                         : far_tasks)
          .push_back({own.row, &trial, own.finding->pc, own.is_near || coarse_ != nullptr});
    }
  }
  if (coarse_ != nullptr) {
    for (const Task& task : far_tasks) {
      if (max_steps_ > 0)
        task.trial->peak = rounded(task.trial->peak, policy::coarse_start_radians);
    }
    climb(rows.coarse, *coarse_, far_tasks, max_steps_);
    climb(rows.coarse, *coarse_, near_tasks, std::min(max_steps_, policy::near_coarse_steps));
  }
  const auto leader_of = [](const Pending& own) -> const Trial& {
    return *std::ranges::max_element(own.finding->trials, {}, &Trial::coarse_score);
  };
  for (const Pending& own : pending) {
    const float best = leader_of(own).coarse_score;
    for (Trial& trial : new_trials(own)) {
      if (trial.is_rough && (best <= 0 || trial.score > policy::share_to_finish * best))
        fine_tasks.push_back({own.row, &trial, own.finding->pc, own.is_near});
    }
  }
  climb(rows.fine, fine_, fine_tasks, max_steps_);
  // Binning and blurring change all correlations of a pattern by about the same factor.
  for (const Pending& own : pending) {
    const Trial& leader = leader_of(own);
    for (Trial& trial : new_trials(own)) {
      if (trial.is_rough) trial.score *= std::max(leader.score, 0.0F) / leader.coarse_score;
    }
  }
}

void Refiner::refine(const RefinedRows& rows, std::span<const Pending> pending) const {
  refine_in_sizes(rows, pending);
  if (max_steps_ == 0) return;
  std::vector<Pending> varied;
  for (const Pending& own : pending) {
    const size_t refined = own.finding->trials.size();
    const Trial& best = best_of(new_trials(own));
    add_variants(model_.phases[best.phase], best, *own.finding);
    if (own.finding->trials.size() > refined) varied.push_back({own.finding, own.row, refined});
  }
  if (!varied.empty()) refine_in_sizes(rows, varied);
}

void Refiner::refine(const Buffer& rows, std::span<Finding> findings) const {
  std::vector<Pending> pending;
  for (size_t row = 0; row < findings.size(); ++row) {
    if (findings[row].usable()) pending.push_back({&findings[row], row, 0});
  }
  refine({rows, rows}, pending);
  for (Finding& finding : findings) finding.choose_best();
}

void Refiner::finish(const Buffer& rows, std::span<Finding> findings) const {
  std::vector<Task> tasks;
  for (size_t row = 0; row < findings.size(); ++row) {
    Finding& finding = findings[row];
    if (finding.usable() && finding.answer().is_rough)
      tasks.push_back({row, &finding.trials[finding.chosen], finding.pc});
  }
  climb(rows, fine_, tasks, max_steps_);
}

}  // namespace kikudex

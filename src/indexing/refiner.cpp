#include "indexing/refiner.hpp"

#include <algorithm>

#include "core/stopwatch.hpp"

namespace kikudex {

namespace {

void add_variants(const Masters::Phase& phase, Finding& finding) {
  const Trial best = finding.answer();
  for (const SymmetryOp& turn : phase.pseudo_symmetry) {
    const Orientation peak = turn * best.peak;
    const auto covers = [&](const Trial& trial) {
      return trial.phase == best.phase &&
             phase.symmetry.within(trial.peak, peak, basin_radians / 3);
    };
    if (std::ranges::none_of(finding.trials, covers)) {
      finding.trials.push_back(
          {best.phase, best.source, turn * best.leader, turn * best.start, peak});
    }
  }
}

}  // namespace

// Clear synthetic patterns take three steps, and real ones up to a dozen.
Refiner::Refiner(const Preparation& run, const Masters& masters, const RowFormat& format,
                 bool climb)
    : run_(run), masters_(masters), format_(format), max_steps_(climb ? 15 : 0) {}

void Refiner::refine(const Buffer& rows, std::span<const Task> tasks) const {
  const Timed timed(run_.times.refine);
  const Rotation<Sample, Screen> mounting = masters_.detector.mounting();
  for (size_t phase = 0; phase < masters_.phases.size(); ++phase) {
    std::vector<RefineStart> starts;
    std::vector<Trial*> trials;
    for (const auto& [row, trial, pc] : tasks) {
      if (trial->phase != phase) continue;
      starts.push_back({row, masters_.detector_for(format_, pc).view(trial->peak * mounting)});
      trials.push_back(trial);
    }
    if (starts.empty()) continue;
    const std::vector<Refined> refined =
        run_.backend.refine(*masters_.phases[phase].map, rows, format_.mask, starts, max_steps_);
    for (size_t i = 0; i < trials.size(); ++i) {
      trials[i]->peak = Rotation<Crystal, Crystal>{refined[i].turn} * trials[i]->peak;
      trials[i]->score = refined[i].score;
      trials[i]->precision_radians = refined[i].precision_radians;
    }
  }
}

void Refiner::refine(const Buffer& rows, std::span<Finding> findings) const {
  std::vector<size_t> refined(findings.size());
  const auto refine_new_trials = [&] {
    std::vector<Task> tasks;
    for (size_t row = 0; row < findings.size(); ++row) {
      Finding& finding = findings[row];
      for (; refined[row] < finding.trials.size(); ++refined[row])
        tasks.push_back({row, &finding.trials[refined[row]], finding.pc});
    }
    refine(rows, tasks);
    for (Finding& finding : findings) {
      finding.chosen =
          std::ranges::max_element(finding.trials, {}, &Trial::score) - finding.trials.begin();
    }
  };
  refine_new_trials();
  if (max_steps_ == 0) return;
  for (Finding& finding : findings) {
    if (finding.usable()) add_variants(masters_.phases[finding.answer().phase], finding);
  }
  refine_new_trials();
}

}  // namespace kikudex

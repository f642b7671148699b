#include "indexing/refiner.hpp"

#include <algorithm>

#include "core/stopwatch.hpp"

namespace kikudex {

// Clear synthetic patterns take three steps, and real ones up to a dozen.
Refiner::Refiner(const Preparation& run, const Masters& masters, const RowFormat& format,
                 bool climb)
    : run_(run), masters_(masters), format_(format), max_steps_(climb ? 15 : 0) {}

void Refiner::refine(const Buffer& rows, std::span<const Task> tasks) const {
  const Timed timed(run_.times.refine);
  const Detector detector = masters_.detector.binned(format_.binning);
  const Rotation<Sample, Screen> mounting = detector.mounting();
  for (size_t phase = 0; phase < masters_.phases.size(); ++phase) {
    std::vector<RefineStart> starts;
    std::vector<Trial*> trials;
    for (const auto [row, trial] : tasks) {
      if (trial->phase != phase) continue;
      starts.push_back({row, detector.view(trial->peak * mounting)});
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
  std::vector<Task> tasks;
  for (size_t row = 0; row < findings.size(); ++row) {
    for (Trial& trial : findings[row].trials) tasks.push_back({row, &trial});
  }
  refine(rows, tasks);
  for (Finding& finding : findings) {
    finding.chosen =
        std::ranges::max_element(finding.trials, {}, &Trial::score) - finding.trials.begin();
  }
}

}  // namespace kikudex

#include "indexing/last_resort.hpp"

#include <algorithm>
#include <utility>

#include "crystal/sampling.hpp"
#include "indexing/matching_pass.hpp"

namespace kikudex {
namespace {

constexpr size_t resort_surrogates = 96;
constexpr size_t resort_matches = 20;

}  // namespace

LastResort::LastResort(const Preparation& run, const Masters& masters, const RowFormat& coarse,
                       const RowFormat& fine, const Surrogates& surrogates, Examine examine,
                       size_t held_bytes)
    : run_(run),
      masters_(masters),
      format_(coarse),
      fine_(fine),
      surrogates_(surrogates),
      examine_(std::move(examine)) {
  double estimate = 0;
  for (const Masters::Phase& phase : masters.phases) {
    estimate += cubochoric_count(run.settings.cubochoric_steps, phase.symmetry);
  }
  const auto entries = static_cast<size_t>(estimate);
  plan_ = plan_search(run, format_, entries, 256, held_bytes + 2 * entries * sizeof(PackedEuler));
  plan_.batch_patterns =
      std::clamp<size_t>(plan_.batch_patterns * coarse.row_bytes() / fine.row_bytes(), 1, 256);
}

std::vector<Finding> LastResort::search(std::span<const size_t> points, Judge& judge,
                                        const std::function<void(double share)>& advance) {
  std::vector<Finding> findings;
  for (size_t first = 0; first < points.size(); first += plan_.pass_patterns) {
    const size_t count = std::min(plan_.pass_patterns, points.size() - first);
    const size_t surrogates = dictionary_.size() == 0 ? resort_surrogates : 0;
    if (surrogates > 0)
      dictionary_ = masters_.dictionary(run_, format_, run_.settings.cubochoric_steps, 0);
    std::vector<Finding> found = pass(points.subspan(first, count), surrogates, [&](double share) {
      advance(share * static_cast<double>(count) / static_cast<double>(points.size()));
    });
    if (surrogates > 0)
      judge.set_level(Source::exhaustive, ChanceLevel::of(std::span(found).subspan(count)));
    std::ranges::move(std::span(found).first(count), std::back_inserter(findings));
  }
  return findings;
}

std::vector<Finding> LastResort::pass(std::span<const size_t> points, size_t surrogates,
                                      const std::function<void(double share)>& advance) const {
  const size_t size = plan_.batch_patterns;
  const size_t point_batches = divide_up(points.size(), size);
  const auto first_of = [&](size_t b) {
    return b < point_batches ? b * size : points.size() + (b - point_batches) * size;
  };
  const auto load = [&](size_t b, const RowFormat& format) {
    const size_t first = first_of(b);
    if (b < point_batches)
      return measured_rows(run_, format,
                           points.subspan(first, std::min(size, points.size() - first)));
    return surrogates_.rows(format, first - points.size(),
                            std::min(size, points.size() + surrogates - first));
  };

  std::vector<Buffer> rows(point_batches + divide_up(surrogates, size));
  run_.pool.for_each(rows.size(), [&](size_t b) { rows[b] = load(b, format_).rows; });
  const std::vector<std::vector<Match>> matches =
      match_everything(run_, format_, dictionary_, plan_, rows, resort_matches, {advance});
  std::vector<Finding> findings(points.size() + surrogates);
  run_.pool.for_each(rows.size(), [&](size_t b) {
    std::ranges::move(examine_(dictionary_, load(b, fine_), matches[b]), &findings[first_of(b)]);
  });
  return findings;
}

bool adopt(Finding& finding, const Finding& exhaustive, double advantage, const Masters& masters) {
  const size_t known = finding.trials.size();
  finding.trials.insert(finding.trials.end(), exhaustive.trials.begin(), exhaustive.trials.end());
  const Trial& old = finding.answer();
  const Trial& found = exhaustive.answer();
  if (found.phase == old.phase &&
      masters.phases[old.phase].symmetry.within(found.peak, old.peak, basin_radians / 3)) {
    return false;
  }
  if (finding.log_likelihood(found) <= finding.log_likelihood(old) + advantage) return false;
  finding.chosen = known + exhaustive.chosen;
  finding.source = Source::exhaustive;
  return true;
}

}  // namespace kikudex

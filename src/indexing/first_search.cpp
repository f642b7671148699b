#include "indexing/first_search.hpp"

#include <algorithm>

#include "core/random.hpp"
#include "core/stopwatch.hpp"

namespace kikudex {
namespace {

/// However few are to be stored, a mean needs this many.
constexpr size_t least_matches = 20;
constexpr size_t calibrating_surrogates = 512;

}  // namespace

FirstSearch::FirstSearch(const Preparation& run, const Masters& masters, const RowFormat& coarse,
                         const RowFormat& fine, const Remember& remember)
    : run_(run),
      fine_(fine),
      compressed_(run, masters, coarse, fine, remember),
      spread_meter_(run, masters, fine, &compressed_.basis()),
      refiner_(run, masters, fine, true) {}

size_t FirstSearch::batch_size(const RowFormat& fine) {
  return std::clamp<size_t>((size_t{4} << 20) / fine.row_bytes(), 12, 192);
}

std::vector<Finding> FirstSearch::search(std::span<const size_t> points) const {
  std::vector<Finding> findings(points.size());
  const size_t batches = std::min(
      points.size(), round_up(divide_up(points.size(), batch_size(fine_)), run_.pool.size()));
  run_.pool.for_each(batches, [&](size_t b) {
    const size_t first = b * points.size() / batches;
    const size_t end = (b + 1) * points.size() / batches;
    std::ranges::move(search_rows(measured_rows(run_, fine_, points.subspan(first, end - first))),
                      &findings[first]);
  });
  return findings;
}

std::vector<Finding> FirstSearch::search_rows(const UnitRows& rows) const {
  Matrix<Match> matches;
  std::vector<float> spreads;
  {
    const Timed timed(run_.times.products);
    const Buffer coefficients = run_.backend.multiply(rows.rows, compressed_.basis());
    matches = compressed_.match(coefficients, std::max(run_.settings.keep, least_matches));
    spreads = spread_meter_.measure(coefficients);
  }
  std::vector<Finding> findings = weigh_matches(run_, dictionary(), rows.usable, matches.values(),
                                                spreads, Shortlist::close, Source::compressed);
  refiner_.refine(rows.rows, findings);
  return findings;
}

std::vector<Finding> FirstSearch::examine(const Dictionary& dictionary, const UnitRows& rows,
                                          std::span<const Match> matches) const {
  const std::vector<float> spreads =
      spread_meter_.measure(run_.backend.multiply(rows.rows, compressed_.basis()));
  std::vector<Finding> findings = weigh_matches(run_, dictionary, rows.usable, matches, spreads,
                                                Shortlist::close, Source::exhaustive);
  refiner_.refine(rows.rows, findings);
  return findings;
}

Judge FirstSearch::calibrate(const Surrogates& surrogates) const {
  constexpr size_t batch = 32;
  std::vector<Finding> searched(calibrating_surrogates);
  std::vector<Finding> proposed(calibrating_surrogates);
  run_.pool.for_each(calibrating_surrogates / batch, [&](size_t b) {
    const UnitRows rows = surrogates.rows(fine_, b * batch, batch);
    std::vector<Finding> findings = search_rows(rows);
    std::ranges::copy(findings, &searched[b * batch]);
    // A proposal without merit is one refinement from a random orientation.
    RandomStream random(1, "idle proposals", b);
    for (Finding& finding : findings) {
      if (!finding.usable()) continue;
      finding.trials.resize(1);
      finding.trials[0].peak = {random.rotation()};
    }
    refiner_.refine(rows.rows, findings);
    std::ranges::move(findings, &proposed[b * batch]);
  });
  Judge judge;
  judge.set_level(Source::compressed, ChanceLevel::of(searched));
  judge.set_level(Source::neighbour, ChanceLevel::of(proposed));
  return judge;
}

}  // namespace kikudex

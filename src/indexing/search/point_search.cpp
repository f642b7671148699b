#include "indexing/search/point_search.hpp"

#include <algorithm>
#include <memory>
#include <utility>

#include "core/random.hpp"
#include "core/stopwatch.hpp"
#include "indexing/preprocess/quality.hpp"

namespace kikudex {
namespace {

constexpr size_t quick_surrogates = 384, deep_surrogates = 128, light_surrogates = 64;
/// Rows that one thread takes at a time on the host. They are whole SIMD vectors of patterns.
constexpr size_t loaded_together = 16, searched_together = 32;

std::vector<size_t> usable_rows(const SearchedRows& rows) {
  std::vector<size_t> usable;
  for (size_t row = 0; row < rows.usable.size(); ++row) {
    if (rows.usable[row] != 0) usable.push_back(row);
  }
  return usable;
}

std::vector<float> spreads_at(const SearchedRows& rows, std::span<const size_t> chosen) {
  std::vector<float> spreads(chosen.size());
  std::ranges::transform(chosen, spreads.begin(), [&](size_t row) { return rows.spreads[row]; });
  return spreads;
}

}  // namespace

PointSearch::PointSearch(const ScanReader& reader, const SearchSettings& settings,
                         PatternModel model, const Remember& remember, Remember remember_alone)
    : reader_(reader),
      settings_(settings),
      model_(std::move(model)),
      fine_(fine_format(reader.set_up)),
      coarse_(coarse_format(reader.set_up)),
      refiner_(reader.engine, model_, fine_, &coarse_, true),
      quick_(reader.engine, model_, fine_, policy::quick_depth, remember),
      surrogates_(reader, fine_),
      remember_alone_(std::move(remember_alone)) {}

std::unique_ptr<PointSearch> PointSearch::prepare(const ScanReader& reader,
                                                  const SearchSettings& settings,
                                                  PatternModel model, const Remember& remember,
                                                  Remember remember_alone) {
  std::unique_ptr<PointSearch> made(
      new PointSearch(reader, settings, std::move(model), remember, std::move(remember_alone)));
  retry_shrinking(reader.engine, [&] {
    made->calibrate(quick_surrogates);
    made->search_sample(fixed_sample(reader.grid));
  });
  return made;
}

std::unique_ptr<PointSearch> PointSearch::prepare_lightly(const ScanReader& reader,
                                                          PatternModel model,
                                                          const Remember& remember) {
  std::unique_ptr<PointSearch> made(
      new PointSearch(reader, {}, std::move(model), remember, make_anew));
  made->calibrate(light_surrogates);
  std::vector<std::vector<size_t>> runs = fixed_sample(reader.grid);
  for (std::vector<size_t>& run : runs) {
    if (runs.size() >= policy::most_anchors) run.resize(divide_up(run.size(), 2));
  }
  made->search_sample(std::move(runs));
  return made;
}

size_t PointSearch::row_bytes(const SetUp& set_up, const PatternModel& model) {
  const RowFormat fine = fine_format(set_up), coarse = coarse_format(set_up);
  // Narrow bands take up to twice the usual terms.
  return fine.row_bytes() + (coarse.binning > fine.binning ? coarse.row_bytes() : 0) +
         model.phases.size() * 4 * policy::quick_depth.terms * sizeof(float);
}

size_t PointSearch::needed_bytes(const ScanReader& reader, const PatternModel& model, bool deep) {
  const RowFormat fine = fine_format(reader.set_up);
  return model.bytes() + PeakFinder::needed_bytes(model, fine, policy::quick_depth) +
         (deep ? PeakFinder::needed_bytes(model, fine, policy::deep_depth) : 0) +
         Surrogates::needed_bytes(fine) +
         reader.engine.pool.size() * 3 * rows_per_part(reader.engine, fine, searched_together) *
             row_bytes(reader.set_up, model);
}

void PointSearch::calibrate(size_t count) {
  std::vector<Finding> searched(count), proposed(count);
  reader_.engine.pool.for_each(count / searched_together, [&](size_t part) {
    const size_t first = part * searched_together;
    const SearchedRows rows = surrogate_rows(first, searched_together);
    std::ranges::move(search(rows, {}), &searched[first]);
    // The chance level of a proposal is that of one refinement from a random orientation.
    RandomStream random(1, "idle proposals", part);
    std::vector<Finding> findings = begin(rows, {});
    std::vector<Refiner::Pending> pending;
    for (const size_t row : usable_rows(rows)) {
      findings[row].propose(row % model_.phases.size(), Source::neighbour, {random.rotation()});
      pending.push_back({&findings[row], row, 0, true});
    }
    refiner_.refine(rows.refined(), pending);
    for (Finding& finding : findings) finding.choose_best();
    std::ranges::move(findings, &proposed[first]);
  });
  judge_.set_level(Source::quick, ChanceLevel::of(searched));
  // Averaged neighbours share their noise, so a proposal is not independent of the neighbour's
  // search. It is then judged like a search.
  judge_.set_level(Source::neighbour,
                   ChanceLevel::of(reader_.averager != nullptr ? searched : proposed));
}

void PointSearch::search_sample(std::vector<std::vector<size_t>> runs) {
  constexpr size_t runs_together = 8;
  const size_t parts = divide_up(runs.size(), runs_together);
  sample_ = {};
  sample_.runs.resize(runs.size());
  std::vector<std::vector<float>> distant_dots(parts);
  reader_.engine.pool.for_each(parts, [&](size_t part) {
    // Each part takes runs from all over the map, so that it can compare distant patterns.
    std::vector<size_t> points, firsts;
    std::vector<RowPair> pairs;
    for (size_t run = part; run < runs.size(); run += parts) {
      firsts.push_back(points.size());
      points.insert(points.end(), runs[run].begin(), runs[run].end());
    }
    SearchedRows rows = allocate(points.size());
    load(points, rows);
    std::vector<Finding> findings = search(rows, points);
    pairs.reserve(points.size());
    for (size_t row = 0; row < points.size(); ++row) pairs.push_back({row, row > 0 ? row - 1 : 0});
    for (const size_t a : firsts) {
      for (const size_t b : firsts) {
        if (a < b && rows.usable[a] != 0 && rows.usable[b] != 0) pairs.push_back({a, b});
      }
    }
    const std::vector<float> dots = reader_.engine.backend.dot_rows(rows.fine, rows.fine, pairs);
    distant_dots[part].assign(dots.begin() + std::ssize(points), dots.end());
    for (size_t run = part, row = 0; run < runs.size(); run += parts) {
      for (const size_t point : runs[run]) {
        if (findings[row].usable())
          sample_.runs[run].push_back(
              {point, std::move(findings[row]), rows.qualities[row], dots[row]});
        ++row;
      }
    }
  });
  for (const std::vector<float>& dots : distant_dots)
    sample_.distant_dots.insert(sample_.distant_dots.end(), dots.begin(), dots.end());
  baseline_ = {sample_, judge_, model_, fine_.mask.count()};
}

void PointSearch::prepare_deep() const {
  reader_.engine.pool.call_once(deep_once_, [&] { make_deep(); });
}

void PointSearch::make_deep() const {
  const Timed timed(deep_seconds_);
  deep_ = std::make_unique<PeakFinder>(reader_.engine, model_, fine_, policy::deep_depth,
                                       remember_alone_);
  std::vector<Finding> searched(deep_surrogates);
  reader_.engine.pool.for_each(deep_surrogates / loaded_together, [&](size_t part) {
    const SearchedRows rows = surrogate_rows(part * loaded_together, loaded_together);
    std::vector<Finding> findings = search(rows, {});
    run_deep(rows, usable_rows(rows), findings);
    std::ranges::move(findings, &searched[part * loaded_together]);
  });
  deep_level_ = ChanceLevel::of(searched);
}

SearchedRows PointSearch::allocate(size_t count) const {
  Backend& backend = reader_.engine.backend;
  return {backend.allocate(count, {1, fine_.mask.count()}),
          coarse_.binning > fine_.binning ? backend.allocate(count, {1, coarse_.mask.count()})
                                          : Buffer(),
          quick_.allocate(count)};
}

void PointSearch::fill(size_t count, SearchedRows& rows,
                       const std::function<UsableFlags(RowRange)>& write) const {
  const Engine& engine = reader_.engine;
  rows.usable.resize(count);
  rows.spreads.resize(count);
  rows.qualities.resize(count);
  rows.measures.resize(count);
  fill_in_parts(engine, fine_, count, loaded_together, [&](RowRange part) {
    std::ranges::copy(write(part), &rows.usable[part.first]);
    if (rows.coarse.count() > 0) {
      const Timed timed(engine.times.preprocess);
      engine.backend.normalize(
          engine.backend.bin_rows(rows.fine, part, fine_.mask, coarse_.binning / fine_.binning),
          coarse_.mask, Metric::ncc, rows.coarse, part.first);
    }
    quick_.expand(rows.fine, part, rows.coefficients);
    const Timed timed(engine.times.statistics);
    std::ranges::copy(quick_.spreads(rows.coefficients, part), &rows.spreads[part.first]);
    std::ranges::copy(image_qualities(engine.backend, rows.fine, part, fine_.mask),
                      &rows.qualities[part.first]);
  });
}

void PointSearch::load(std::span<const size_t> points, SearchedRows& rows) const {
  fill(points.size(), rows, [&](RowRange part) {
    return reader_.write_rows(fine_, points.subspan(part.first, part.count), rows.fine, part.first,
                              std::span(rows.measures).subspan(part.first, part.count));
  });
}

SearchedRows PointSearch::sums(const SearchedRows& rows,
                               std::span<const std::vector<size_t>> groups) const {
  Backend& backend = reader_.engine.backend;
  SearchedRows summed = allocate(groups.size());
  fill(groups.size(), summed, [&](RowRange part) {
    return backend.normalize(backend.sum_rows(rows.fine, groups.subspan(part.first, part.count)),
                             Mask::whole(rows.fine.shape()), Metric::ncc, summed.fine, part.first);
  });
  return summed;
}

SearchedRows PointSearch::surrogate_rows(size_t first, size_t count) const {
  SearchedRows rows = allocate(count);
  fill(count, rows, [&](RowRange part) {
    return surrogates_.write_rows({first + part.first, part.count}, rows.fine, part.first);
  });
  return rows;
}

std::vector<Finding> PointSearch::begin(const SearchedRows& rows,
                                        std::span<const size_t> points) const {
  std::vector<Finding> findings(rows.usable.size());
  locate(reader_.grid, model_, points, findings);
  for (size_t row = 0; row < findings.size(); ++row) {
    findings[row].spread = rows.spreads[row];
    findings[row].level = findings[row].search = Source::quick;
  }
  return findings;
}

void PointSearch::try_peaks(const SearchedRows& rows, std::span<const size_t> chosen,
                            std::span<const Peaks> peaks, Source source,
                            std::span<Finding> findings) const {
  std::vector<Refiner::Pending> pending;
  for (size_t i = 0; i < chosen.size(); ++i) {
    Finding& finding = findings[chosen[i]];
    const size_t known = finding.trials.size();
    const Rotation<Sample, Sample> correction = correction_for(model_, finding.pc);
    for (const Candidate& candidate : peaks[i].candidates) {
      // A stored master may lack a little of its symmetry, and scores refer to the reduced angles.
      const Orientation start =
          model_.phases[candidate.phase].symmetry.reduce(candidate.orientation * correction);
      const auto covers = [&](const Trial& trial) {
        return trial.phase == candidate.phase &&
               model_.phases[trial.phase].symmetry.within(trial.peak, start, policy::tried_radians);
      };
      const std::span<Trial> earlier = std::span(finding.trials).first(known);
      if (const auto same = std::ranges::find_if(earlier, covers); same == earlier.end()) {
        finding.propose(candidate.phase, source, start);
      } else if (same->source != Source::quick) {
        same->source = source;
      }
    }
    finding.ceilings = peaks[i].ceilings;
    if (source == Source::quick && !peaks[i].candidates.empty()) {
      finding.was_searched = true;
      finding.crowd = peaks[i].crowds[peaks[i].candidates[0].phase] / finding.spread;
    }
    finding.level = finding.search = source;
    if (finding.trials.size() > known) pending.push_back({&finding, chosen[i], known});
  }
  refiner_.refine(rows.refined(), pending);
  for (const size_t row : chosen) findings[row].choose_best();
}

void PointSearch::search_quickly(const SearchedRows& rows, std::span<const size_t> chosen,
                                 std::span<Finding> findings) const {
  in_parts(reader_.engine, fine_, chosen.size(), searched_together, [&](RowRange part) {
    const auto some = chosen.subspan(part.first, part.count);
    try_peaks(rows, some, quick_.find(rows.coefficients, some, spreads_at(rows, some)),
              Source::quick, findings);
  });
}

void PointSearch::run_deep(const SearchedRows& rows, std::span<const size_t> chosen,
                           std::span<Finding> findings) const {
  in_parts(reader_.engine, fine_, chosen.size(), searched_together, [&](RowRange part) {
    const auto some = chosen.subspan(part.first, part.count);
    std::vector<std::vector<size_t>> singly;
    std::vector<size_t> numbers;
    for (const size_t row : some) {
      numbers.push_back(singly.size());
      singly.push_back({row});
    }
    Coefficients coefficients = deep_->allocate(some.size());
    deep_->expand(reader_.engine.backend.sum_rows(rows.fine, singly), {0, some.size()},
                  coefficients);
    try_peaks(rows, some, deep_->find(coefficients, numbers, spreads_at(rows, some)), Source::deep,
              findings);
  });
}

ChanceLevel PointSearch::search_deeply(const SearchedRows& rows, std::span<const size_t> chosen,
                                       std::span<Finding> findings) const {
  prepare_deep();
  run_deep(rows, chosen, findings);
  return deep_level_;
}

std::vector<Finding> PointSearch::search(const SearchedRows& rows,
                                         std::span<const size_t> points) const {
  std::vector<Finding> findings = begin(rows, points);
  search_quickly(rows, usable_rows(rows), findings);
  return findings;
}

Finding PointSearch::search_alone(size_t point, Judge& judge) const {
  SearchedRows rows = allocate(1);
  load({&point, 1}, rows);
  std::vector<Finding> findings = search(rows, {&point, 1});
  if (findings[0].usable() && settings_.mode != SearchMode::fast &&
      judge.is_doubtful(findings[0], model_))
    judge.set_level(Source::deep, search_deeply(rows, usable_rows(rows), findings));
  return findings[0];
}

void PointSearch::match_answers(const SearchedRows& rows, std::span<Finding> findings) const {
  // A long list of matches takes much room while it is scored.
  const size_t most = divide_up(size_t{1} << 16, std::max(settings_.keep, size_t{64}));
  in_parts(reader_.engine, fine_, findings.size(), 2 * searched_together, [&](RowRange part) {
    for (size_t row = part.first, end = row + part.count; row < end;) {
      std::vector<PeakFinder::Place> places;
      std::vector<Rotation<Sample, Sample>> corrections;
      for (; row < end && places.size() < most; ++row) {
        if (!findings[row].usable()) continue;
        const Trial& answer = findings[row].answer();
        corrections.push_back(correction_for(model_, findings[row].pc));
        places.push_back({row, answer.phase, answer.peak * inverse(corrections.back())});
      }
      std::vector<NearMatches> near = quick_.match_near(rows.coefficients, places, settings_.keep);
      for (size_t i = 0; i < places.size(); ++i) {
        Finding& finding = findings[places[i].row];
        Trial& answer = finding.trials[finding.chosen];
        answer.leader = near[i].best * corrections[i];
        answer.start = near[i].mean.orientation * corrections[i];
        finding.mean = {model_.phases[answer.phase].symmetry.reduce(answer.start),
                        near[i].mean.kappa};
        finding.matches = std::move(near[i].matches);
      }
    }
  });
}

}  // namespace kikudex

#include "indexing/search/neighbours_first.hpp"

#include <algorithm>
#include <cmath>

#include "core/quantile.hpp"
#include "core/sorting.hpp"

namespace kikudex {
namespace {

constexpr size_t refined_together = 32;

/// The most that any other peak of a phase reached, as a share of the answer's score. Variants of
/// the answer under pseudo-symmetry are left out, since every point refines those itself.
float rival_share(const Finding& finding, const PatternModel& model, size_t phase) {
  const Trial& answer = finding.answer();
  const Phase& own = model.phases[answer.phase];
  float best = finding.ceilings[phase];
  for (const Trial& trial : finding.trials) {
    const auto leads_there = [&](const SymmetryOp& rotation) {
      return own.symmetry.within(rotation * answer.peak, trial.peak, policy::tried_radians / 2);
    };
    if (trial.phase == phase && trial.score > best && !agree(model, trial, answer) &&
        (phase != answer.phase || std::ranges::none_of(own.pseudo_symmetry, leads_there)))
      best = trial.score;
  }
  return best / answer.score;
}

/// A point that is not searched assumes that its rivals are as strong as those of a searched point
/// in its grain. If its own score is lower than that point's, the difference may belong to a second
/// grain, so it raises the bound.
void inherit_ceilings(Finding& finding, const Finding& origin, const PointSearch& search) {
  const ChanceLevel& chance = search.judge().level(Source::quick);
  const float own = finding.answer().score, theirs = origin.answer().score;
  const float allowance = policy::ceiling_spreads * finding.spread;
  const float lacking = std::max(theirs * theirs - (own + allowance) * (own + allowance), 0.0F);
  const auto by_chance = static_cast<float>(
      (chance.mean + policy::indexed_significance * chance.deviation) * finding.spread);
  finding.ceilings.resize(origin.ceilings.size());
  for (size_t phase = 0; phase < origin.ceilings.size(); ++phase) {
    const float alike = rival_share(origin, search.model(), phase) * std::max(own, theirs);
    finding.ceilings[phase] = std::max(std::sqrt(alike * alike + lacking), by_chance);
  }
}

bool clears_ceilings(const Finding& finding) {
  return std::ranges::max(finding.ceilings) < policy::most_inherited_share * finding.answer().score;
}

}  // namespace

NeighboursFirst::NeighboursFirst(const PointSearch& search, const Patch& patch,
                                 const SearchedRows& rows, std::span<Finding> findings)
    : search_(search),
      patch_(patch),
      rows_(rows),
      findings_(findings),
      origins_(findings.size()),
      settled_(findings.size()) {}

void NeighboursFirst::run() {
  if (search_.reader().start_of) try_starts();
  const auto open_where = [&](const auto& is_chosen) {
    std::vector<size_t> places;
    for (const size_t place : patch_.own()) {
      const auto [row, column] = patch_.offset(place);
      if (rows_.usable[place] != 0 && origins_[place] == nullptr && is_chosen(row, column))
        places.push_back(place);
    }
    return places;
  };
  const auto on_lattice = [](std::ptrdiff_t stride) {
    return [=](std::ptrdiff_t row, std::ptrdiff_t column) {
      return ((row | column) & (stride - 1)) == 0;
    };
  };
  const std::ptrdiff_t first_stride = search_.settings().neighbours ? policy::lattice_stride : 1;
  search(open_where(on_lattice(first_stride)));
  // The middles of the lattice's squares come first, so that each point has four around it.
  for (std::ptrdiff_t half = first_stride / 2; half > 0; half /= 2) {
    take_wave(open_where([&](std::ptrdiff_t row, std::ptrdiff_t column) {
                return on_lattice(2 * half)(row + half, column + half);
              }),
              half);
    take_wave(open_where(on_lattice(half)), half);
  }
  if (search_.settings().neighbours) search_outscored_points();
}

void NeighboursFirst::search(std::span<const size_t> places) {
  search_.search_quickly(rows_, places, findings_);
  for (const size_t place : places) {
    origins_[place] = &findings_[place];
    settled_[place] = search_.judge().is_doubtful(findings_[place], search_.model()) ? 0 : 1;
  }
}

void NeighboursFirst::try_starts() {
  // A start has no searched neighbour to inherit rivals from, so a pattern of the sample is used.
  std::vector<float> scores;
  std::vector<std::vector<const Finding*>> of_phase(search_.model().phases.size());
  for (const SampledPattern* pattern : search_.sample().patterns()) {
    const Finding& finding = pattern->finding;
    if (!search_.judge().is_indexed(finding)) continue;
    scores.push_back(finding.answer().score);
    of_phase[finding.answer().phase].push_back(&finding);
  }
  const float least_score =
      scores.empty() ? 0 : policy::share_to_trust_start * quantile(scores, 0.75);
  for (std::vector<const Finding*>& alike : of_phase) {
    sort_stably(alike, std::less(), [](const Finding* finding) {
      return std::ranges::max(finding->ceilings) / finding->answer().score;
    });
  }

  std::vector<Refiner::Pending> pending;
  for (const size_t place : patch_.own()) {
    const std::optional<Start> start = search_.reader().start_of(patch_.points()[place]);
    if (!start || rows_.usable[place] == 0) continue;
    findings_[place].propose(start->phase, Source::start, start->orientation);
    pending.push_back({&findings_[place], place, 0});
  }
  in_parts(search_.reader().engine, search_.fine(), pending.size(), refined_together,
           [&](RowRange part) {
             search_.refiner().refine(rows_.refined(),
                                      std::span(pending).subspan(part.first, part.count));
           });
  std::vector<size_t> failed;
  for (const Refiner::Pending& tried : pending) {
    Finding& finding = *tried.finding;
    finding.choose_best();
    const std::vector<const Finding*>& alike = of_phase[finding.answer().phase];
    if (!alike.empty() && finding.answer().score >= least_score &&
        !search_.judge().is_doubtful(finding, search_.model())) {
      origins_[tried.row] = alike[alike.size() * 3 / 4];
      inherit_ceilings(finding, *origins_[tried.row], search_);
      settled_[tried.row] = clears_ceilings(finding) ? 1 : 0;
    }
    if (settled_[tried.row] == 0) failed.push_back(tried.row);
  }
  search(failed);
}

std::vector<std::optional<size_t>> NeighboursFirst::choose_proposers(
    std::span<const size_t> places, std::span<const Surroundings> around) const {
  // The coefficients describe a pattern's smooth part, so they are less noisy than its pixels.
  std::vector<RowPair> pairs;
  for (size_t i = 0; i < places.size(); ++i) {
    if (!around[i].settled.empty()) pairs.push_back({places[i], places[i]});
    for (const size_t other : around[i].settled)
      pairs.insert(pairs.end(), {{places[i], other}, {other, other}});
  }
  const Buffer& coefficients = rows_.coefficients[0];
  const std::vector<float> dots =
      search_.reader().engine.backend.dot_rows(coefficients, coefficients, pairs);
  std::vector<std::optional<size_t>> proposers(places.size());
  for (size_t i = 0, next = 0; i < places.size(); ++i) {
    if (around[i].settled.empty()) continue;
    const float own_square = dots[next++];
    float best = policy::least_likeness;
    for (const size_t other : around[i].settled) {
      const float likeness = dots[next] / std::sqrt(own_square * dots[next + 1]);
      next += 2;
      if (!(likeness > best)) continue;
      best = likeness;
      proposers[i] = other;
    }
  }
  return proposers;
}

bool NeighboursFirst::keeps(size_t place, size_t proposer, float best_score_around) {
  Finding& finding = findings_[place];
  finding.choose_best();
  const Trial &own = finding.answer(), &theirs = findings_[proposer].answer();
  // A twin with sharper bands could reach the score, but less of its pattern would be explained.
  const float noise = 2 / std::sqrt(static_cast<float>(search_.fine().mask.count()));
  const bool explains =
      own.score * own.score * (rows_.qualities[proposer] + noise) >=
      policy::share_to_explain * theirs.score * theirs.score * (rows_.qualities[place] - noise);
  if (own.score < policy::share_to_keep * best_score_around || !explains ||
      search_.judge().is_doubtful(finding, search_.model()))
    return false;
  inherit_ceilings(finding, *origins_[proposer], search_);
  return clears_ceilings(finding);
}

void NeighboursFirst::take_wave(std::span<const size_t> places, std::ptrdiff_t distance) {
  std::vector<Surroundings> around(places.size());
  for (size_t i = 0; i < places.size(); ++i) {
    const auto [row, column] = patch_.offset(places[i]);
    for (const std::ptrdiff_t down : {-distance, std::ptrdiff_t{0}, distance}) {
      for (const std::ptrdiff_t right : {-distance, std::ptrdiff_t{0}, distance}) {
        const std::optional<size_t> other = patch_.own_at({row + down, column + right});
        if (!other || settled_[*other] == 0) continue;
        around[i].settled.push_back(*other);
        around[i].best_score = std::max(around[i].best_score, findings_[*other].answer().score);
      }
    }
  }
  const std::vector<std::optional<size_t>> proposers = choose_proposers(places, around);
  in_parts(
      search_.reader().engine, search_.fine(), places.size(), refined_together, [&](RowRange part) {
        std::vector<Refiner::Pending> pending;
        std::vector<std::pair<size_t, size_t>> asked;  // Numbers in `places`, with their proposers.
        for (size_t i = part.first; i < part.first + part.count; ++i) {
          const std::optional<size_t> proposer = proposers[i];
          if (!proposer) continue;
          const Trial& theirs = findings_[*proposer].answer();
          findings_[places[i]].propose(theirs.phase, Source::neighbour, theirs.peak);
          pending.push_back({&findings_[places[i]], places[i], 0, true});
          asked.emplace_back(i, *proposer);
        }
        search_.refiner().refine(rows_.refined(), pending);
        for (const auto& [i, proposer] : asked) {
          if (!keeps(places[i], proposer, around[i].best_score)) continue;
          origins_[places[i]] = origins_[proposer];
          settled_[places[i]] = 1;
        }
      });
  std::vector<size_t> failed;
  std::ranges::copy_if(places, std::back_inserter(failed),
                       [&](size_t place) { return origins_[place] == nullptr; });
  search(failed);
}

void NeighboursFirst::search_outscored_points() {
  const auto is_outscored = [&](size_t place) {
    if (origins_[place] == nullptr || origins_[place] == &findings_[place]) return false;
    const Trial& own = findings_[place].answer();
    return std::ranges::any_of(patch_.neighbours(place), [&](size_t other) {
      if (settled_[other] == 0) return false;
      const Trial& theirs = findings_[other].answer();
      return own.score < policy::share_to_keep * theirs.score &&
             !agree(search_.model(), own, theirs);
    });
  };
  // Each round searches points that were not searched before, so this ends.
  for (std::vector<size_t> places{0}; !places.empty(); search(places)) {
    places.clear();
    std::ranges::copy_if(patch_.own(), std::back_inserter(places), is_outscored);
  }
}

}  // namespace kikudex

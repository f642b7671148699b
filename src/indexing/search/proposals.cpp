#include "indexing/search/proposals.hpp"

#include <algorithm>
#include <cmath>

namespace kikudex {

Proposals::Proposals(const PointSearch& search, const Patch& patch, const SearchedRows& rows,
                     std::span<Finding> findings, const Judge& judge)
    : search_(search),
      patch_(patch),
      rows_(rows),
      findings_(findings),
      judge_(judge),
      votes_(findings.size()),
      votes_of_sums_(findings.size()),
      doubtful_(findings.size()) {
  for (const size_t place : patch.own()) votes_[place] = vote_of(findings[place], false);
}

void Proposals::settle(std::span<const size_t> changed) {
  std::vector<size_t> open(changed.begin(), changed.end());
  for (size_t sweep = 0; sweep < policy::most_sweeps && !open.empty(); ++sweep) {
    std::erase_if(open, [&](size_t place) { return !findings_[place].usable(); });
    std::vector<Vote> next(open.size());
    in_parts(search_.reader().engine, search_.fine(), open.size(), 128, [&](RowRange part) {
      try_proposals(std::span(open).subspan(part.first, part.count));
      for (size_t i = part.first; i < part.first + part.count; ++i) next[i] = decide(open[i]);
    });
    std::vector<std::uint8_t> reached(findings_.size());
    for (size_t i = 0; i < open.size(); ++i) {
      const Vote old = std::exchange(votes_[open[i]], next[i]);
      const bool moved = old.cast != next[i].cast || old.score != next[i].score;
      if (!moved && old.supported == next[i].supported) continue;
      for (const size_t other : patch_.neighbours(open[i])) {
        // A change of support affects only the prior, and only doubtful points use the prior.
        if (moved ||
            (findings_[other].usable() && falls_short(other, policy::share_to_ask_neighbours)))
          reached[other] = 1;
      }
    }
    open.clear();
    std::ranges::copy_if(patch_.own(), std::back_inserter(open),
                         [&](size_t place) { return reached[place] != 0; });
  }
}

void Proposals::add_vote_of_sum(size_t place, const Finding& sum) {
  votes_of_sums_[place] = vote_of(sum, true);
}

Vote Proposals::vote_of(const Finding& finding, bool supported) const {
  if (!finding.usable()) return {};
  const Trial& answer = finding.answer();
  return {judge_.is_indexed(finding), supported, answer.phase, answer.peak, answer.score};
}

bool Proposals::near(const Vote& vote, size_t phase, const Orientation& orientation,
                     double radians) const {
  return vote.cast && vote.phase == phase &&
         search_.model().phases[phase].symmetry.within(vote.orientation, orientation, radians);
}

double Proposals::neighbours_score(size_t place) const {
  double sum = 0, count = 0;
  for (const size_t other : patch_.neighbours(place)) {
    sum += votes_[other].cast ? votes_[other].score : 0;
    count += votes_[other].cast ? 1 : 0;
  }
  return sum / std::max(count, 1.0);
}

bool Proposals::falls_short(size_t place, double share_of_neighbours) const {
  return findings_[place].answer().score < share_of_neighbours * neighbours_score(place) ||
         judge_.is_doubtful(findings_[place], search_.model());
}

void Proposals::try_proposals(std::span<const size_t> places) {
  std::vector<Refiner::Pending> pending;
  for (const size_t place : places) {
    if (!falls_short(place, policy::share_to_ask_neighbours)) continue;
    Finding& finding = findings_[place];
    const size_t known = finding.trials.size();
    const auto propose = [&](const Vote& vote) {
      const auto covers = [&](const Trial& trial) {
        return near(vote, trial.phase, trial.peak, policy::tried_radians) ||
               (trial.source == Source::neighbour &&
                near(vote, trial.phase, trial.start, policy::tried_radians));
      };
      if (vote.cast && std::ranges::none_of(finding.trials, covers))
        finding.propose(vote.phase, Source::neighbour,
                        rounded(vote.orientation, policy::coarse_start_radians));
    };
    propose(votes_of_sums_[place]);
    for (const size_t other : patch_.neighbours(place)) propose(votes_[other]);
    if (finding.trials.size() > known) pending.push_back({&finding, place, known, true});
  }
  search_.refiner().refine(rows_.refined(), pending);
}

Proposals::Agreement Proposals::agreement(size_t place, const Trial& trial) const {
  Agreement found;
  double share = 0;
  const std::span<const size_t> neighbours = patch_.neighbours(place);
  const auto count = [&](const Vote& vote) {
    if (!near(vote, trial.phase, trial.peak, policy::same_peak_radians)) return;
    ++found.voters;
    share += vote.supported ? 1 : policy::lone_vote;
  };
  count(votes_of_sums_[place]);
  for (const size_t other : neighbours) count(votes_[other]);
  found.advantage = std::log1p(share / static_cast<double>(std::max<size_t>(neighbours.size(), 1)) /
                               policy::lone_prior);
  return found;
}

Vote Proposals::decide(size_t place) {
  Finding& finding = findings_[place];
  if (finding.trials.size() > 1 && falls_short(place, policy::share_to_ask_neighbours)) {
    const auto posterior = [&](const Trial& trial) {
      return finding.log_likelihood(trial) + agreement(place, trial).advantage;
    };
    finding.chosen =
        std::ranges::max_element(finding.trials, {}, posterior) - finding.trials.begin();
  }
  const Agreement agreed = agreement(place, finding.answer());
  // An answer that neighbours proposed or share came from only a few tries, so it may be judged
  // against the lower chance level of a proposal.
  finding.level = finding.search;
  if ((agreed.voters > 0 || finding.answer().source == Source::neighbour) &&
      !judge_.is_indexed(finding))
    finding.level = Source::neighbour;
  const bool is_confirmed =
      agreed.voters >= policy::confirming_neighbours && judge_.significance(finding) > 0 &&
      finding.answer().score + policy::spreads_despite_agreement * finding.spread >
          policy::share_despite_agreement * neighbours_score(place);
  doubtful_[place] = !is_confirmed && falls_short(place, policy::share_to_search) ? 1 : 0;
  return vote_of(finding, agreed.voters > 0);
}

}  // namespace kikudex

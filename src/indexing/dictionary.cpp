#include "indexing/dictionary.hpp"

#include <algorithm>
#include <utility>

namespace kikudex {

void Dictionary::add_phase(DictionarySource source, const Symmetry& symmetry) {
  starts_.push_back(size() + source.size());
  rules_.emplace_back(symmetry, source.size());
  sources_.push_back(std::move(source));
}

size_t Dictionary::bytes() const {
  size_t total = 0;
  for (const DictionarySource& source : sources_) total += source.bytes();
  return total;
}

Candidate Dictionary::candidate(const Match& match) const {
  const auto index = static_cast<size_t>(match.index);
  const size_t phase = std::ranges::upper_bound(starts_, index) - starts_.begin() - 1;
  return {unpack(sources_[phase].angles()[index - starts_[phase]]), phase, match.score};
}

std::vector<Dictionary::Chunk> Dictionary::chunks(size_t most_entries) const {
  std::vector<Chunk> all;
  for (size_t phase = 0; phase < sources_.size(); ++phase) {
    const size_t count = sources_[phase].size();
    for (size_t first = 0; first < count; first += most_entries) {
      all.push_back({phase, first, starts_[phase] + first, std::min(most_entries, count - first)});
    }
  }
  return all;
}

}  // namespace kikudex

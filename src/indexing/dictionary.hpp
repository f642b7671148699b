#pragma once

#include <span>
#include <vector>

#include "simulation/dictionary_source.hpp"
#include "stats/clusters.hpp"

namespace kikudex {

/// The entries of all phases, numbered consecutively in the order of the phases.
class Dictionary {
 public:
  /// Consecutive entries of one phase.
  struct Chunk {
    size_t phase = 0;
    size_t first_in_phase = 0;
    size_t first_index = 0;
    size_t count = 0;
  };

  void add_phase(DictionarySource source, const Symmetry& symmetry);

  size_t size() const { return starts_.back(); }
  size_t bytes() const;
  std::span<const DictionarySource> sources() const { return sources_; }
  std::span<const ClusterRule> rules() const { return rules_; }

  Candidate candidate(const Match& match) const;
  std::vector<Chunk> chunks(size_t most_entries) const;

 private:
  std::vector<DictionarySource> sources_;
  std::vector<ClusterRule> rules_;
  std::vector<size_t> starts_{0};
};

}  // namespace kikudex

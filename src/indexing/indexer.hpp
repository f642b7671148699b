#pragma once

#include <functional>
#include <vector>

#include "indexing/phases.hpp"
#include "indexing/search/search.hpp"
#include "indexing/settings.hpp"

namespace kikudex {

/// Where the results of a call go, and which of them are wanted.
struct ResultSink {
  /// Searches some tiles, and hands each to `take`.
  using SearchTiles = std::function<void(std::span<const Block> tiles, const PointCounter& count)>;

  TileSink take;
  /// This is called once, when the search is ready, and may call `search` any number of times. If
  /// it is empty, the scan's whole region is searched, and the progress goes to the call's monitor.
  std::function<void(const SearchLayout& layout, const SearchTiles& search)> schedule{};
};

/// Finds the phase and the orientation of patterns. It knows no scan and never changes, so any
/// number of threads may use one at once.
class Indexer {
 public:
  /// The device must outlive it.
  Indexer(Device& device, std::vector<Phase> phases, const SearchSettings& settings)
      : device_(device), phases_(std::move(phases)), settings_(settings) {}

  /// Throws InputError if the
  /// memory is too little, and Stopped within moments if the call's monitor asks for it.
  void index(const Scan& scan, const SetUp& set_up, const ResultSink& sink, Call& call) const;

 private:
  Device& device_;
  std::vector<Phase> phases_;
  SearchSettings settings_;
};

}  // namespace kikudex

#pragma once

#include <memory>
#include <optional>

#include "indexing/phases.hpp"
#include "indexing/search/search.hpp"
#include "indexing/settings.hpp"

namespace kikudex {

/// Matches every pattern against every entry of the dictionary, at the size that the pipeline ends
/// with. Without a `model` nothing is refined or judged. Throws InputError if one tile does not fit
/// in the memory.
std::unique_ptr<Search> make_exhaustive_search(const ScanReader& reader,
                                               const SearchSettings& settings,
                                               Dictionary dictionary,
                                               std::optional<PatternModel> model);

}  // namespace kikudex

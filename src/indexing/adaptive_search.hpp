#pragma once

#include <memory>

#include "indexing/compressed_dictionary.hpp"
#include "indexing/search.hpp"

namespace kikudex {

/// The modes `auto` and `fast`, which spend effort where it is needed: a compressed search for
/// every point, neighbours' proposals for the doubtful, and in `auto` an exhaustive search for the
/// rest. docs/search.md gives the reasons. Throws InputError if the memory is too little.
std::unique_ptr<Search> make_adaptive_search(const Preparation& run, Masters masters,
                                             const Remember& remember);

}  // namespace kikudex

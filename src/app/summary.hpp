#pragma once

// What `index`, `merge` and `demo` print about a run.

#include "core/parameters.hpp"
#include "run/join.hpp"

namespace kikudex {

/// For people. It leaves out the exports.
void print_summary(const IndexSummary& summary);

/// For scripts: adds the members that docs/series.md lists.
void add_summary_facts(Parameters& facts, const IndexSummary& summary);

}  // namespace kikudex

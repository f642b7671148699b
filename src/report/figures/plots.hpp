#pragma once

// The figures that are not maps. Each has a part for every phase that some point has.

#include "core/thread_pool.hpp"
#include "report/figures/figure.hpp"
#include "report/stored_run.hpp"

namespace kikudex::report {

struct Plot {
  Heading heading;
  Drawing drawing;
};

Plot pole_figures(const StoredRun& run, ThreadPool& pool);
Plot inverse_pole_figures(const StoredRun& run, ThreadPool& pool);
Plot misorientation_histograms(const StoredRun& run);
Plot grain_size_histograms(const StoredRun& run);

/// A line of plain text in place of a plot.
Drawing remark(std::string_view text);

}  // namespace kikudex::report

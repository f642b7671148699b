#pragma once

#include <span>
#include <string>
#include "core/monitor.hpp"
#include "report/figures/layers.hpp"
#include "report/figures/plots.hpp"
#include "report/figures/raster.hpp"

namespace kikudex::report {

/// The whole HTML document for one run.
std::string make_page(const StoredRun& run, std::span<const Layer> layers,
                      std::span<const Plot> plots, ThreadPool& pool, Monitor& monitor);

/// One document with a row for each result. It holds only one result in memory at a time.
std::string make_series_page(std::span<const std::filesystem::path> results,
                             std::optional<double> grain_threshold_deg, ThreadPool& pool,
                             Monitor& monitor);

/// A document with the report's style. The title is plain text.
std::string html_document(std::string_view title, std::string_view body);

/// The size of the map and its steps.
std::string map_description(const OrientationMap& map);

// Parts of the page that have files of their own.

/// How much was indexed, and what went wrong, in plain words.
struct Verdict {
  explicit Verdict(const StoredRun& run);

  std::string grade;  ///< "sound", "doubtful" or "failed", which are classes of the style sheet.
  std::string headline;
  std::string faults;  ///< As an HTML list. It is empty if there are none.
};

/// Measured and simulated patterns, as HTML.
struct Examples {
  /// Of the best, a typical and the worst point; or, if the scan or a master cannot be read any
  /// more, a note that says so.
  std::string section;
  std::string unknown_phase;  ///< A table with one such point. It may be empty.
};
Examples draw_examples(const StoredRun& run, Monitor& monitor);

/// The hidden table that the page's script fills for the point under the pointer. Each row carries
/// its values for all pixels; page_script.js describes how.
std::string readout_table(const StoredRun& run, const Raster& raster);

}  // namespace kikudex::report

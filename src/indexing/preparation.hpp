#pragma once

#include <atomic>
#include <cstdint>

#include <functional>
#include <optional>
#include "core/monitor.hpp"
#include "core/thread_pool.hpp"
#include "crystal/orientation.hpp"
#include "scan/grid.hpp"
#include "scan/pattern_source.hpp"
#include "stages/pipeline.hpp"

namespace kikudex {

enum class SearchMode : std::uint8_t {
  automatic,  ///< `fast`, then exhaustive search of what is still doubtful.
  fast,       ///< Compressed search, and neighbours' proposals.
  exhaustive,
};

enum class RefineMode : std::uint8_t {
  none,         ///< The best match.
  mean,         ///< The von Mises-Fisher mean of a cluster of matches.
  orientation,  ///< The nearest peak of the score.
};

struct SearchSettings {
  SearchMode mode = SearchMode::automatic;
  size_t keep = 20;
  size_t cubochoric_steps = 100;
  Metric metric = Metric::ncc;
  bool neighbours = true;
  RefineMode refine = RefineMode::orientation;
  bool refine_pc = false;  ///< Each point's own, together with its orientation.
};

/// An orientation to be tried before any search.
struct Start {
  size_t phase = 0;
  Orientation orientation;
};

class Averager;

/// Seconds, summed over the threads.
struct StepTimes {
  std::atomic<double> read = 0;
  std::atomic<double> preprocess = 0;
  std::atomic<double> dictionary = 0;
  std::atomic<double> products = 0;
  std::atomic<double> statistics = 0;
  std::atomic<double> refine = 0;
};

/// The scan, the settings and the machine: what every step of a search shares.
struct Preparation {
  Backend& backend;
  ThreadPool& pool;
  Monitor& monitor;
  StepTimes& times;
  double memory_bytes;

  const Grid& grid;
  const PatternSource& patterns;
  const Pipeline& pipeline;
  Mask raw_mask;  ///< Of the patterns as they are read.
  SearchSettings settings;
  const Averager* averager = nullptr;  ///< Null unless patterns are averaged with their neighbours.
  std::function<std::optional<Start>(size_t point)> start_of{};  ///< May be empty.
};

/// The form in which patterns are compared: binned once more after the pipeline, masked, and of
/// unit length.
struct RowFormat {
  RowFormat(const Preparation& run, size_t more_binning, Metric row_metric)
      : binning(more_binning),
        total_binning(run.pipeline.binning() * more_binning),
        mask(run.raw_mask.binned(total_binning)),
        metric(row_metric) {
    if (mask.count() < 16 && 2 * mask.count() < mask.shape().size()) {
      throw InputError(
          "detector.mask leaves too few pixels to match, once the patterns are binned; paint whole "
          "areas white");
    }
  }

  size_t row_bytes() const { return mask.count() * sizeof(float); }

  size_t binning;
  size_t total_binning;  ///< From the full size.
  Mask mask;
  Metric metric;
};

}  // namespace kikudex

#pragma once

#include <atomic>
#include <cstdint>

#include "indexing/dictionary.hpp"
#include "scan/grid.hpp"
#include "stages/pipeline.hpp"

namespace kikudex {

enum class RefineMode : std::uint8_t {
  none,  ///< The best match.
  mean,  ///< The von Mises-Fisher mean of the weightiest cluster of matches.
};

struct SearchSettings {
  size_t keep = 20;
  Metric metric = Metric::ncc;
  RefineMode refine = RefineMode::mean;
};

/// All that the tiles of a run share. It is fixed before the first of them, and together with a
/// point's own pattern it decides that point's answer.
struct Preparation {
  Backend& backend;
  const Grid& grid;
  const PatternSource& patterns;
  const Pipeline& pipeline;
  Mask raw_mask;  ///< Of the patterns as they are read.
  Mask mask;      ///< Of the processed ones.
  Dictionary dictionary;
  SearchSettings settings;
};

/// Seconds, summed over the threads.
struct StepTimes {
  std::atomic<double> read = 0;
  std::atomic<double> preprocess = 0;
  std::atomic<double> dictionary = 0;
  std::atomic<double> products = 0;
  std::atomic<double> statistics = 0;
};

}  // namespace kikudex

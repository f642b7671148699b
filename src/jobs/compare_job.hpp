#pragma once

#include <cmath>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>
#include "core/monitor.hpp"
#include "stats/agreement.hpp"
#include "stats/frame_rotation.hpp"

namespace kikudex {

/// How two maps of one scan agree. docs/maps.md defines each figure.
struct Comparison {
  struct Phase {
    std::string in_a;  ///< Empty if that map lacks it.
    std::string in_b;
  };

  bool a_is_result = false;
  bool b_is_result = false;
  std::vector<Phase> phases;
  size_t points = 0;
  size_t indexed_alike = 0;
  size_t indexed_in_neither = 0;
  size_t only_in_a = 0;
  size_t only_in_b = 0;
  // NaN if no points are indexed alike.
  double median_deg = NAN;
  double max_deg = NAN;
  double within_5_deg = NAN;
  std::optional<Agreement> scores;
  std::optional<FrameRotation> frame;

  double phase_agreement() const {
    return static_cast<double>(indexed_alike + indexed_in_neither) / static_cast<double>(points);
  }
};

Comparison compare_maps(const std::filesystem::path& a, const std::filesystem::path& b,
                        Monitor& monitor);

}  // namespace kikudex

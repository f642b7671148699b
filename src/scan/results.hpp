#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include <array>
#include "core/matrix.hpp"
#include "crystal/orientation.hpp"
#include "crystal/structure.hpp"

namespace kikudex {

inline constexpr float not_computed = std::numeric_limits<float>::quiet_NaN();

/// The values are those of the result file.
enum class Status : std::uint8_t { indexed = 0, chance = 1, no_pattern = 2, left_out = 3 };
enum class Source : std::uint8_t { exhaustive = 0, compressed = 1, neighbour = 2, start = 3 };

/// The defaults describe a point without a usable pattern.
struct PointResult {
  bool has_angles() const { return phase >= 0; }

  EulerRadians angles;
  PackedEuler vmf_angles{not_computed, not_computed, not_computed};
  float score = not_computed;
  float kappa = not_computed;
  float significance = not_computed;
  float precision_deg = not_computed;
  float phase_margin = not_computed;
  float orientation_margin = not_computed;
  float image_quality = not_computed;
  float adp = not_computed;
  /// Bruker's x, y and z on the full-size pattern. Known wherever there are masters.
  std::array<float, 3> pc{not_computed, not_computed, not_computed};
  Source source = Source::exhaustive;
  std::int32_t phase = -1;  ///< Of the angles.
  Status status = Status::no_pattern;
};

/// What was found at some points, in their order.
struct Results {
  Results(size_t count, size_t keep)
      : points(count), match_index({count, keep}, -1), match_score({count, keep}, not_computed) {}

  /// Copies one point of `other` to `place`.
  void assign(size_t place, const Results& other, size_t other_place);

  std::vector<PointResult> points;
  Matrix<std::int32_t> match_index;
  Matrix<float> match_score;
};

/// A phase as a map's file describes it.
struct PhaseInfo {
  std::string name;
  Structure structure;
};

}  // namespace kikudex

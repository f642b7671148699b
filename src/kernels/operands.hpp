#pragma once

// The plain values that pass through the Backend interface.

#include <array>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "core/matrix.hpp"
#include "core/quaternion.hpp"

namespace kikudex {

/// How a background is taken out. Where a divisor is not positive, the quotient is 1.
enum class Removal : std::uint8_t { subtract, divide };

/// Normalised cross-correlation removes a pattern's mean; the normalised dot product keeps it.
enum class Metric : std::uint8_t { ncc, ndp };

/// One per image: 1 if it can be used, else 0.
using UsableFlags = std::vector<std::uint8_t>;

/// The mean and the standard deviation of an image's pixels.
struct Brightness {
  float mean = 0;
  float deviation = 0;
};

/// A detector as a crystal sees it: the ray through pixel (r, c), in the crystal's frame, is
/// first_pixel + r down + c right. It stands for an orientation and a pattern centre together.
struct View {
  std::array<float, 3> first_pixel{};
  std::array<float, 3> down{};
  std::array<float, 3> right{};

  Vector3 ray(size_t row, size_t column) const {
    Vector3 sum;
    for (size_t i = 0; i < 3; ++i) {
      sum[i] = first_pixel[i] + static_cast<double>(row) * down[i] +
               static_cast<double>(column) * right[i];
    }
    return sum;
  }
};

struct RefineStart {
  size_t pattern = 0;
  View view;
  bool is_near = false;  ///< The peak is expected so near that short steps need no check.
};

struct Refined {
  Quaternion rotation;  ///< Of the start's rays, in the crystal's frame.
  float score = 0;      ///< The correlation there.
  /// The RMS error that white noise of the residual's size causes; NaN if there was no peak to
  /// climb.
  float precision_radians = 0;
};

struct Lag {
  size_t shift = 0;
  float weight = 0;
};

/// Consecutive rows of a buffer.
struct RowRange {
  size_t first = 0;
  size_t count = 0;
};

/// A row of one operand, and one of another.
struct RowPair {
  size_t first = 0;
  size_t second = 0;
};

struct Match {
  float score = -std::numeric_limits<float>::infinity();
  std::int32_t index = -1;  ///< Into the dictionary; -1 for none.

  bool operator==(const Match&) const = default;
};

/// A total order, so the best k do not depend on the order in which they were offered.
constexpr bool outranks(const Match& a, const Match& b) {
  return a.score > b.score || (a.score == b.score && a.index < b.index);
}

/// Sets of unit quaternions, each to be fitted by a von Mises-Fisher distribution under symmetry.
struct VmfProblem {
  Matrix<Quaternion> samples;  ///< A row per set.
  Matrix<float> weights;       ///< Of the same shape. Only ratios matter; 0 leaves a sample out.
  /// The rotation group, one sign of each operator. They multiply on the left.
  std::vector<Quaternion> operators;
  /// Runs of expectation-maximisation (EM): from the first sample in use, then from others evenly
  /// spaced along the row. The likeliest result is kept.
  size_t starts = 3;
  size_t max_iterations = 100;

  static constexpr double first_kappa = 100;
  /// EM stops when the log-likelihood per unit weight rises by less than this.
  static constexpr double tolerance = 1e-5;
};

/// A set without weight gives these defaults.
struct VmfFit {
  Quaternion mean;  ///< Any of its symmetric equivalents.
  double kappa = 0;
  double log_likelihood = -std::numeric_limits<double>::infinity();  ///< Per unit weight.
};

}  // namespace kikudex

#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>

namespace kikudex {

/// How many pairs of values are of each kind.
struct Agreement {
  std::size_t counted = 0;    ///< Both are above the floor.
  std::size_t failed = 0;     ///< Counted, and too far apart.
  std::size_t one_sided = 0;  ///< Only one is above the floor.
  std::size_t missing = 0;    ///< Either is NaN.
};

/// A counted pair fails if it differs by more than `tolerance` times its reference. The two lists
/// are of one length, and the floor is not negative.
inline Agreement relative_agreement(std::span<const float> reference,
                                    std::span<const float> candidate, double tolerance,
                                    double floor) {
  Agreement agreement;
  for (std::size_t i = 0; i < reference.size(); ++i) {
    const double s = reference[i], t = candidate[i];
    if (std::isnan(s) || std::isnan(t)) {
      ++agreement.missing;
    } else if (s > floor && t > floor) {
      ++agreement.counted;
      if (std::abs(t - s) > tolerance * s) ++agreement.failed;
    } else if (s > floor || t > floor) {
      ++agreement.one_sided;
    }
  }
  return agreement;
}

/// A floor at a share of the largest finite value; 0 if none is positive.
inline double relative_floor(std::span<const float> reference, double share) {
  float largest = 0;
  for (const float value : reference) {
    if (std::isfinite(value)) largest = std::max(largest, value);
  }
  return share * largest;
}

}  // namespace kikudex

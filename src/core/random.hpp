#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "core/quaternion.hpp"

namespace kikudex {

/// L'Ecuyer's LFSR113 generator. A stream is keyed by purpose and index, so what a point draws
/// does not depend on which thread draws it, or when.
class RandomStream {
 public:
  RandomStream(std::uint64_t seed, std::string_view purpose, std::uint64_t index = 0);

  /// Throws std::invalid_argument unless the words exceed 1, 7, 15 and 127.
  explicit RandomStream(const std::array<std::uint32_t, 4>& state);

  std::uint32_t next();
  /// In [0, 1).
  float uniform();
  /// Mean 0, variance 1.
  double normal();
  /// Uniform over all rotations.
  Quaternion rotation();

 private:
  std::array<std::uint32_t, 4> state_{};
};

}  // namespace kikudex

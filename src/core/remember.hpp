#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

namespace kikudex {

/// A cache: returns the bytes stored under the key, or else those that `make` returns.
using Remember = std::function<std::vector<std::byte>(
    std::uint64_t key, const std::function<std::vector<std::byte>()>& make)>;

/// Stores nothing.
inline std::vector<std::byte> make_anew(std::uint64_t /*key*/,
                                        const std::function<std::vector<std::byte>()>& make) {
  return make();
}

}  // namespace kikudex

#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace kikudex {

/// XXH3. To hash several pieces, pass each result on as the next seed.
std::uint64_t hash_bytes(std::span<const std::byte> bytes, std::uint64_t seed = 0);

}  // namespace kikudex

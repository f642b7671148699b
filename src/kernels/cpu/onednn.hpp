#pragma once

// oneDNN's products of rows with rows, on the calling thread: scores[p, e] = patterns[p] .
// entries[e].

#include <cstdint>

#include "core/matrix.hpp"

namespace kikudex::cpu {

/// The last bits depend on a row's place and on the shape.
void multiply_rows(const float* patterns, const float* entries, Shape shape, size_t length,
                   float* scores);

/// A pattern's byte is its code plus this.
inline constexpr std::uint8_t pattern_code_offset = 64;
/// Beyond this length a sum could overflow.
inline constexpr size_t longest_code_row = 130000;

void multiply_rows(const std::uint8_t* patterns, const std::int8_t* entries, Shape shape,
                   size_t length, std::int32_t* scores);

}  // namespace kikudex::cpu

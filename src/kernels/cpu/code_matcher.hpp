#pragma once

#include <span>

#include "kernels/operands.hpp"

namespace kikudex::cpu {

Matrix<Match> match_codes(std::span<const float> patterns, const Matrix<std::int8_t>& entries,
                          size_t keep);

}  // namespace kikudex::cpu

#pragma once

#include "core/matrix.hpp"

namespace kikudex::cpu {

/// sum += factor matrix x, in the layout of ComplexMatrix: `shape.rows` is a multiple of eight.
void add_complex_product(const float* matrix, Shape shape, const float* x_real,
                         const float* x_imaginary, float factor, float* sum);

}  // namespace kikudex::cpu

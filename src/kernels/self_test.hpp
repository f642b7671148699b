#pragma once

#include "core/random.hpp"
#include "kernels/backend.hpp"

namespace kikudex {

Matrix<float> random_unit_rows(Shape shape, RandomStream random);

/// Compares a small search and a small fit with the reference, and throws RunError if either
/// differs: a faulty driver must not give wrong orientations unseen.
void self_test(Backend& backend);

}  // namespace kikudex

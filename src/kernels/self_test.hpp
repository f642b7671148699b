#pragma once

#include "kernels/backend.hpp"

namespace kikudex {

/// Compares each operation with the reference on a small case, and throws RunError if
/// one differs: a faulty driver must not give wrong orientations unseen.
void self_test(Backend& backend);

}  // namespace kikudex

#pragma once

#include <optional>

#include "core/quaternion.hpp"
#include "crystal/structure.hpp"

namespace kikudex {

/// Without an inversion centre, opposite directions have different yields: the crystal is chiral or
/// polar.
bool has_inversion_centre(const Structure& structure);

/// A rotation of the crystal frame that makes the crystal look like its inverted copy. There is
/// none if the crystal is chiral, because that copy is then the other enantiomorph.
std::optional<Quaternion> inverting_rotation(const Structure& structure);

}  // namespace kikudex

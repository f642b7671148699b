#pragma once

#include <span>
#include <vector>
#include "core/remember.hpp"
#include "indexing/phases.hpp"

namespace kikudex {

/// The rotations outside its symmetry under which a master correlates closely with itself over the
/// whole sphere, together with those `listed`; one for each variant of an orientation.
std::vector<SymmetryOp> find_pseudo_symmetry(const Engine& engine, const Phase& phase,
                                             std::span<const SymmetryOp> listed,
                                             const Remember& remember);

/// The correlation of a master with its rotated copy.
float self_correlation(Backend& backend, const CubeMap& map, const SymmetryOp& rotation);

}  // namespace kikudex

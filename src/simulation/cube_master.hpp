#pragma once

#include <memory>

#include "kernels/backend.hpp"
#include "simulation/master_pattern.hpp"

namespace kikudex {

/// A master on a cube map that is fine enough to lose next to nothing of it.
std::shared_ptr<const CubeMap> sharp_cube_map(Backend& backend, const MasterPattern& master);

/// Blurred by a Gaussian of `sigma_radians`, which is about a degree, evenly over the sphere.
std::shared_ptr<const CubeMap> blurred_cube_map(Backend& backend, const CubeMap& sharp,
                                                double sigma_radians);

}  // namespace kikudex

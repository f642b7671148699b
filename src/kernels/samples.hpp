#pragma once

#include "core/random.hpp"
#include "kernels/polar.hpp"

namespace kikudex {

// Made-up operands, for the self-test and for timings.

Matrix<float> random_unit_rows(Shape shape, RandomStream random);

/// With four taps for each pixel. `size` has the terms and the rings.
SharedTransform random_transform(size_t pixel_count, Shape size, size_t ring_points,
                                 RandomStream random);

/// For the coefficients that the transform gives.
SharedTable random_table(const RingTransform& transform, size_t directions, RandomStream random);

/// Bright bands along great circles, roughly as in a master pattern.
CubeMap banded_cube_map(size_t side);

/// A detector with a field of view of 90 degrees, in a random direction.
View random_view(Shape shape, RandomStream& random);

/// Sets of quaternions a few degrees from their mean, scattered among its equivalents.
VmfProblem random_vmf_problem(Shape shape, std::vector<Quaternion> operators);

}  // namespace kikudex

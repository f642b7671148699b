#pragma once

#include <complex>
#include <vector>

#include "core/matrix.hpp"

namespace kikudex {

/// A real function on the sphere: a(l, m) is at row m and column l, for orthonormal harmonics with
/// the Condon-Shortley sign.
using Harmonics = Matrix<std::complex<double>>;

/// The function on the two Lambert squares. Each texel takes the value that lies `shift_radians`
/// nearer to the equator, or on it.
std::vector<float> lambert_squares(const Harmonics& harmonics, size_t side, double shift_radians);

}  // namespace kikudex

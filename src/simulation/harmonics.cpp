#include "simulation/harmonics.hpp"

#include <algorithm>
#include <numbers>
#include <utility>

#include "simulation/master_pattern.hpp"

namespace kikudex {
namespace {

/// The sum over l at one latitude, for each m, in the north and at its mirror image in the south.
using RingTerms = std::vector<std::array<std::complex<double>, 2>>;

/// `steps` holds sqrt((4 l^2 - 1) / (l^2 - m^2)), of the Legendre functions' recurrence.
RingTerms ring_terms(const Harmonics& harmonics, const Matrix<double>& steps,
                     double polar_radians) {
  const double cosine = std::cos(polar_radians), sine = std::sin(polar_radians);
  RingTerms terms(harmonics.rows());
  double sectoral = 1 / std::sqrt(4 * std::numbers::pi);
  for (size_t m = 0; m < terms.size() && std::abs(sectoral) > 1e-250; ++m) {
    std::array<std::complex<double>, 2> by_parity;
    double value = sectoral, before = 0;
    for (size_t l = m; l < harmonics.columns(); ++l) {
      by_parity[(l - m) % 2] += value * harmonics(m, l);
      before = std::exchange(value, steps(m, l + 1) * (cosine * value - before)) / steps(m, l + 1);
    }
    const double both_signs = m == 0 ? 1 : 2;
    terms[m] = {both_signs * (by_parity[0] + by_parity[1]),
                both_signs * (by_parity[0] - by_parity[1])};
    sectoral *= -sine * std::sqrt(1 + 0.5 / static_cast<double>(m + 1));
  }
  return terms;
}

}  // namespace

std::vector<float> lambert_squares(const Harmonics& harmonics, size_t side, double shift_radians) {
  Matrix<double> steps({harmonics.rows(), harmonics.columns() + 1});
  for (size_t m = 0; m < steps.rows(); ++m) {
    for (size_t l = m + 1; l < steps.columns(); ++l) {
      steps(m, l) =
          std::sqrt(static_cast<double>(4 * l * l - 1) / static_cast<double>(l * l - m * m));
    }
  }
  // Each concentric square of texels lies at one latitude.
  const size_t half = side / 2;
  std::vector<RingTerms> rings;
  for (size_t ring = 0; ring <= half; ++ring) {
    const double polar = std::acos(lambert_direction(half, half + ring, side)[2]);
    rings.push_back(ring_terms(
        harmonics, steps, ring == 0 ? 0 : std::min(polar + shift_radians, std::numbers::pi / 2)));
  }
  std::vector<float> squares(2 * side * side);
  for (size_t texel = 0; texel < side * side; ++texel) {
    const size_t row = texel / side, column = texel % side;
    const Vector3 direction = lambert_direction(row, column, side);
    const double azimuth = std::atan2(direction[1], direction[0]), cosine = std::cos(azimuth),
                 sine = std::sin(azimuth);
    double real = 1, imaginary = 0, north = 0, south = 0;
    for (const auto& [upper, lower] :
         rings[std::max({row, column, side - 1 - row, side - 1 - column}) - half]) {
      north += upper.real() * real - upper.imag() * imaginary;
      south += lower.real() * real - lower.imag() * imaginary;
      const double next_real = real * cosine - imaginary * sine;
      imaginary = real * sine + imaginary * cosine;
      real = next_real;
    }
    squares[texel] = static_cast<float>(north);
    squares[side * side + texel] = static_cast<float>(south);
  }
  return squares;
}

}  // namespace kikudex

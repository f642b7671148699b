#pragma once

#include <complex>
#include <vector>

#include "core/matrix.hpp"

namespace kikudex {

/// A complex matrix laid out for products with vectors: by columns, each with its real parts and
/// then its imaginary parts, padded with zeros to a multiple of eight.
class ComplexMatrix {
 public:
  /// All zeros. The memory is kept for the next shape.
  void reset(Shape shape) {
    shape_ = shape;
    values_.assign(2 * height() * shape.columns, 0);
  }

  Shape shape() const { return shape_; }
  size_t height() const { return round_up(shape_.rows, 8); }
  float* column(size_t c) { return &values_[2 * height() * c]; }
  const float* column(size_t c) const { return &values_[2 * height() * c]; }

  std::complex<float> operator()(size_t r, size_t c) const {
    return {column(c)[r], column(c)[height() + r]};
  }
  void set(size_t r, size_t c, std::complex<float> value) {
    column(c)[r] = value.real();
    column(c)[height() + r] = value.imag();
  }

 private:
  Shape shape_;
  std::vector<float> values_;
};

/// sum += a b.
void add_product(const ComplexMatrix& a, const ComplexMatrix& b, ComplexMatrix& sum);

/// How far electrons travel through the crystal on their way out.
struct DepthProfile {
  double step_angstrom = 1;
  std::vector<double> share_within;  ///< Of 0, 1, 2, ... steps; it rises from 0 to 1.

  double deepest() const { return step_angstrom * static_cast<double>(share_within.size() - 1); }
  double share(double depth_angstrom) const;
};

/// The mean of conj(psi) . (sources psi) over the profile, where psi = exp(i z rates) (1, 0, ...)
/// holds the beams' amplitudes at the depth z. This is the sum over Bloch waves, but a Chebyshev
/// series finds it from products with vectors, many times sooner than eigenvectors would.
double channelling_yield(const ComplexMatrix& rates, const ComplexMatrix& sources,
                         const DepthProfile& profile);

}  // namespace kikudex

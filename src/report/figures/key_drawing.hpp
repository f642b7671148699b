#pragma once

// The fundamental sector of a crystal's directions, in stereographic projection.

#include <complex>
#include <span>
#include <string>

#include "crystal/ipf_key.hpp"
#include "report/figures/colours.hpp"
#include "report/figures/figure.hpp"
#include "scan/results.hpp"

namespace kikudex::report {

/// [uvw] or [UVTW], as plain text. A direction that is only the normal of a plane is (hkl). It is
/// empty if the indices are not small.
std::string direction_name(const Vector3& direction, const Structure& structure);

/// The sector of one crystal, as a square image.
class Sector {
 public:
  /// It is at most `width` wide. The structure must outlive it.
  Sector(const Structure& structure, double width);

  /// The direction in the crystal frame that each pixel shows. Some lie outside the sector.
  Matrix<Vector3> directions() const;
  /// The colours of an IPF map.
  Matrix<Colour> key_colours() const;
  /// The image within the sector's outline, with the corners named, centred on the origin. `id`
  /// must differ for sectors of other shapes or sizes.
  std::string draw(const Matrix<Colour>& image, std::string_view id) const;

  double height() const { return zoom_ * size_.imag(); }

 private:
  Matrix<Vector3> key_directions() const;

  const Structure& structure_;
  Symmetry symmetry_;
  IpfKey key_;
  double width_;
  std::vector<std::complex<double>> outline_;
  std::complex<double> size_, middle_;
  double zoom_ = 1;
};

/// The IPF colour keys of some phases. Phases whose keys look alike share one.
Drawing draw_keys(std::span<const PhaseInfo> phases);

}  // namespace kikudex::report

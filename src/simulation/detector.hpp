#pragma once

#include "crystal/orientation.hpp"
#include "kernels/operands.hpp"

namespace kikudex {

/// In Bruker's convention: x and y in fractions of the width and height from the top left corner,
/// and z as the distance from the sample over the height.
struct PatternCentre {
  double x = 0.5;
  double y = 0.5;
  double z = 0.5;
};

struct DetectorAngles {
  double sample_tilt_deg = 0;
  double tilt_deg = 0;
  double azimuthal_deg = 0;
  double twist_deg = 0;
};

struct Screen;  // Frame tag: x right, y up, z from the sample to the detector.

struct Detector {
  Shape shape;
  PatternCentre pc;
  DetectorAngles angles;

  /// The detector whose pixels are blocks of this one's. Dropping the incomplete blocks at the
  /// right and the bottom changes the fractions of the pattern centre, and not its place.
  Detector binned(size_t factor) const;

  Rotation<Sample, Screen> mounting() const;

  /// `to_crystal` is an orientation times mounting().
  View view(const Rotation<Crystal, Screen>& to_crystal) const;
};

}  // namespace kikudex

#pragma once

#include <vector>
#include "core/matrix3.hpp"
#include "crystal/symmetry.hpp"

namespace kikudex {

/// The colour key of an inverse pole figure, with TSL's colours, after Nolze and Hielscher (2016),
/// J. Appl. Cryst. 49, 1786. The middle of the Laue class's sector is white and its edge is
/// saturated; the hue goes round once from red at the main axis.
///
/// The key has its own frame, in which the symmetry axes lie the same way for every setting.
class IpfKey {
 public:
  explicit IpfKey(const Symmetry& symmetry);

  /// Red, green and blue from 0 to 1, for the crystal direction that lies along a sample's unit
  /// vector.
  Vector3 colour(const Orientation& orientation, const Vector3& in_sample) const;

  // The rest is for drawing the key, and takes unit vectors in its frame.

  /// Anticlockwise; great circles join them.
  const std::vector<Vector3>& corners() const { return corners_; }
  Vector3 colour_in_sector(const Vector3& direction) const;
  Vector3 to_crystal_frame(const Vector3& direction) const;

 private:
  /// The sector of a class that is not cubic: a range of azimuths on the upper hemisphere.
  struct Wedge {
    double start = 0;
    double width = 0;
    bool mirrored = false;  ///< Whether its sides are mirrors, or related by a rotation.
  };

  void choose_sector(const Symmetry& symmetry);
  void spread_hues();
  Vector3 fold(Vector3 direction) const;
  double azimuth(const Vector3& direction) const;
  double reach(double azimuth) const;

  LaueClass laue_class_;
  Matrix3 from_crystal_ = identity3;
  Wedge wedge_;
  std::vector<Vector3> corners_;
  std::vector<Vector3> inward_normals_;
  Matrix3 polar_frame_{};     ///< Towards red, 90 degrees further, and the white middle.
  std::vector<double> hues_;  ///< From 0 to 1, at even steps of the azimuth.
};

}  // namespace kikudex

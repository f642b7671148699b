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

/// A lattice direction whose two ends are not equivalent, such as [0001] in GaN or [111] in GaAs.
class PolarDirection {
 public:
  /// The first of [001], [100], [010], [210] and [111] that is polar, if any is.
  static std::optional<PolarDirection> of(const Structure& structure);

  /// In the crystal frame.
  const Vector3& direction() const { return equivalents_.front(); }

  /// 1 if a unit vector lies along an equivalent direction, and -1 if it lies opposite to one. For
  /// a crystal with one polar axis, it is the cosine of the angle from that axis.
  double polarity(const Vector3& in_crystal) const { return lead(in_crystal) / lead(direction()); }

 private:
  /// The cosine to the nearest equivalent, minus the cosine to the nearest opposite of one.
  double lead(const Vector3& in_crystal) const;

  std::vector<Vector3> equivalents_;
};

}  // namespace kikudex

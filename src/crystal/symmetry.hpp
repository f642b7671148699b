#pragma once

#include <string_view>
#include <vector>

#include "crystal/orientation.hpp"

namespace kikudex {

/// The proper rotations of a crystal's point group: those that leave its patterns unchanged. This
/// is not the Laue class's rotation group; -43m has those of 23, not of 432.
class Symmetry {
 public:
  /// For space groups 1 to 230 in their standard settings (unique axis b; hexagonal axes), with x
  /// along a and z along c*. Throws std::out_of_range for another number.
  static Symmetry of_space_group(int number);

  /// In its setting, such as "-4m2" or "312".
  std::string_view point_group() const { return point_group_; }

  /// One sign of each, the identity first.
  const std::vector<Quaternion>& operators() const { return operators_; }

  /// True if no equivalent has a larger |w|. Both of two opposite faces are inside, and so is what
  /// lies up to about the margin beyond them.
  bool in_fundamental_zone(const Orientation& orientation, double margin_radians = 0) const;

  /// The equivalent in the fundamental zone, with w >= 0.
  Orientation reduce(const Orientation& orientation) const;

  /// The smallest angle between a and any equivalent of b.
  double disorientation_radians(const Orientation& a, const Orientation& b) const;

  /// Whether that angle is below a small limit; quicker than finding it.
  bool within(const Orientation& a, const Orientation& b, double limit_radians) const;

 private:
  Quaternion smallest_equivalent(const Quaternion& q) const;

  std::string_view point_group_;
  std::vector<Quaternion> operators_;
};

}  // namespace kikudex

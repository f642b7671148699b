#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "crystal/orientation.hpp"
#include "crystal/structure.hpp"

namespace kikudex {

/// -1, 2/m, mmm, 4/m, 4/mmm, -3, -3m, 6/m, 6/mmm, m-3 and m-3m.
enum class LaueClass : std::uint8_t {
  triclinic,
  monoclinic,
  orthorhombic,
  tetragonal_low,
  tetragonal,
  trigonal_low,
  trigonal,
  hexagonal_low,
  hexagonal,
  cubic_low,
  cubic,
};

/// The proper rotations of a crystal's point group: those that leave its patterns unchanged. This
/// is not the Laue class's rotation group; -43m has those of 23, not of 432.
class Symmetry {
 public:
  /// For space groups 1 to 230 in their standard settings (unique axis b; hexagonal axes), with x
  /// along a and z along c*. Throws std::out_of_range for another number.
  static Symmetry of_space_group(int number);

  /// In the structure's own setting.
  static Symmetry of(const Structure& structure);

  /// As the standard setting of the space group has it, such as "-4m2" or "312".
  std::string_view point_group() const { return point_group_; }
  /// Whether the axes and mirrors lie as in that setting. They do for Pbnm, but not for P 1 1 2.
  bool has_standard_axes() const { return standard_axes_; }

  LaueClass laue_class() const { return laue_class_; }
  /// The rotations of the Laue class, which is all that a vendor's indexing tells apart.
  Symmetry laue() const;
  /// One sign of each, the identity first.
  const std::vector<Quaternion>& operators() const { return operators_; }

  /// True if no equivalent has a larger |w|. Both of two opposite faces are inside, and so is what
  /// lies up to about the margin beyond them.
  bool in_fundamental_zone(const Orientation& orientation, double margin_radians = 0) const;

  /// The equivalent in the fundamental zone, with w >= 0.
  Orientation reduce(const Orientation& orientation) const;

  /// The equivalent of q, with its sign, that is nearest to a sum of orientations. Neither needs to
  /// have unit length, and the sum may be zero.
  Quaternion nearest_equivalent(const Quaternion& q, const Quaternion& sum) const;

  /// The smallest angle between a and any equivalent of b.
  double disorientation_radians(const Orientation& a, const Orientation& b) const;

  /// Whether that angle is below a small limit; quicker than finding it.
  bool within(const Orientation& a, const Orientation& b, double limit_radians) const;

 private:
  Quaternion smallest_equivalent(const Quaternion& q) const;

  std::string_view point_group_;
  LaueClass laue_class_ = LaueClass::triclinic;
  bool standard_axes_ = true;
  std::vector<Quaternion> laue_operators_;
  std::vector<Quaternion> operators_;
};

}  // namespace kikudex

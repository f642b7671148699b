#pragma once

// How other programs describe a phase, and the frames that go with it.

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "core/monitor.hpp"
#include "crystal/symmetry.hpp"
#include "scan/results.hpp"

namespace kikudex {

/// A Laue class with the hint that some codes give about its axes.
struct VendorSymmetry {
  LaueClass laue_class = LaueClass::triclinic;
  size_t unique_axis = 1;  ///< Of a monoclinic phase whose angles are all 90 degrees.
  int space_group = 0;     ///< 0 if unknown. It counts only if it is of this class.
};

/// From the name of a point group in any setting, such as "m-3m" or "12/m1".
std::optional<VendorSymmetry> named_symmetry(std::string_view name);
/// From EDAX's code of a Laue class ("43"), its number of a point group ("131"), or a name, which
/// may be in square brackets. The cell, as VendorPhase has it, decides where a code is ambiguous.
std::optional<VendorSymmetry> edax_symmetry(std::string_view code,
                                            const std::array<double, 6>& cell);
/// From Oxford's number of a Laue class, 1 to 11.
std::optional<VendorSymmetry> oxford_symmetry(double laue_id, double space_group);
std::optional<VendorSymmetry> space_group_symmetry(double space_group);

struct VendorPhase {
  std::string name;
  std::optional<VendorSymmetry> symmetry;
  /// a, b, c in angstroms or nanometres, and the angles in degrees. Zeros if unknown.
  std::array<double, 6> cell{};
  /// The crystal frame of its angles, as in "X||a*, Z||c". Empty for the format's usual one.
  std::string alignment{};
};

/// None if the symmetry is unknown or does not fit the cell. An unknown cell gets edges of 1.
std::optional<Structure> structure_of(const VendorPhase& phase);

/// How a format can describe one of our phases: the largest symmetry that it has a code for and
/// whose rotations, as a reader will place them, all belong to the phase. There is a warning if
/// that is lower than the phase's own symmetry.
enum class SymmetryCodes : std::uint8_t { edax, oxford };
VendorSymmetry writable_symmetry(const PhaseInfo& phase, SymmetryCodes codes, Monitor& monitor);
std::string_view edax_code(const VendorSymmetry& symmetry);
/// As orix spells it; a monoclinic class is named by its rotation, which shows the axis.
std::string_view point_group_name(const VendorSymmetry& symmetry);

/// EMsoft numbers the 32 point groups.
std::optional<VendorSymmetry> emsoft_symmetry(double point_group);
int emsoft_point_group(LaueClass laue_class);

/// Whether each rotation of the part is one of the whole.
bool has_all_rotations(const Symmetry& whole, const Symmetry& part);

/// False for the space group that stands for a Laue class where a file gives no more.
bool is_known_space_group(const Structure& structure);

/// The name on one line, with single blanks between its words.
std::string plain_name(std::string_view name);

/// Converts between our frames and Oxford's. Its sample frame is rotated by 90 degrees about the
/// normal, and its crystal frame has x along a* and z along c.
class OxfordFrames {
 public:
  explicit OxfordFrames(const Structure& structure);

  Orientation to_ours(const Orientation& theirs) const;
  Orientation to_theirs(const Orientation& ours) const;

 private:
  Quaternion crystal_;
  Quaternion sample_;
};

}  // namespace kikudex

#pragma once

// Lattice planes that the report shows: the poles of its pole figures, and twin planes.

#include <string>
#include <vector>

#include "crystal/symmetry.hpp"

namespace kikudex {

/// The planes that are equivalent under the Laue class.
struct PlaneFamily {
  PlaneFamily(const Structure& structure, const Vector3& hkl);

  /// Such as "111", or "10-12" on hexagonal axes.
  std::string indices;
  /// Unit vectors in the crystal frame. Of two opposite normals, only one is listed.
  std::vector<Vector3> normals;
};

/// The three families that are usual for the crystal system.
std::vector<PlaneFamily> usual_poles(const Structure& structure);

/// A twin is the parent crystal rotated by 180 degrees about the normal of a twin plane. Cubic
/// crystals have {111}, which is the same as 60 degrees about <111>. Close-packed hexagonal metals
/// have {10-12}, {10-11}, {11-22} and {11-21}. Other crystals have none here.
std::vector<PlaneFamily> twin_planes(const Structure& structure);

/// Whether the crystal is hexagonal or trigonal, and its cell has hexagonal axes.
bool has_hexagonal_axes(const Structure& structure);

}  // namespace kikudex

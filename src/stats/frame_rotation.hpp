#pragma once

#include <optional>
#include <span>
#include "crystal/symmetry.hpp"
#include "scan/sample_rotation.hpp"

namespace kikudex {

/// One point's orientation in two maps.
struct OrientationPair {
  Orientation a;
  Orientation b;
  const Symmetry* symmetry = nullptr;
};

struct FrameRotation {
  SampleRotation rotation;  ///< Takes each a to its b.
  double median_deg = 0;    ///< Of the disorientations that are left.
};

/// The rotation of the sample frame that explains how two maps differ, if one does. A few hundred
/// pairs from all over the maps are enough.
std::optional<FrameRotation> find_frame_rotation(std::span<const OrientationPair> pairs);

}  // namespace kikudex

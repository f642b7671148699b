#pragma once

#include "crystal/orientation.hpp"

namespace kikudex {

/// A rotation of the whole specimen about an axis of the sample frame. About z, it adds to phi1.
struct SampleRotation {
  Vector3 axis{0, 0, 1};
  double degrees = 0;

  Orientation applied_to(const Orientation& orientation) const {
    return {orientation.q * conjugate(from_axis_angle(axis, to_radians(degrees)))};
  }
};

}  // namespace kikudex

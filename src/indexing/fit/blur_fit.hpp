#pragma once

#include "indexing/fit/geometry_fit.hpp"

namespace kikudex {

/// The blur of the masters, in degrees, at which a fit's anchors score best; or 0 if no blur helps.
/// It models the pixels' area, the phosphor and the lens together.
double fit_blur_deg(const AnchorRows& patterns, const GeometryFit& fit);

}  // namespace kikudex

#pragma once

#include "indexing/fit/geometry_fit.hpp"

namespace kikudex {

/// The ratio of refinement's true error to its predicted error, which assumes white noise and a
/// perfect model. Each anchor's own residual is shifted and added to its pattern, which is refined
/// again. The orientation then moves about as far as the real noise had moved it, whatever the
/// noise's spectrum and the sharpness of the bands. Returns 1 without anchors.
double measure_error_scale(const ScanReader& reader, const PatternModel& model,
                           const RowFormat& format, std::span<const Anchor> anchors);

}  // namespace kikudex

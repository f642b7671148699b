#pragma once

#include "indexing/preprocess/scan_reader.hpp"

namespace kikudex {

/// The mean raw pattern of the fixed sample, in which each orientation has the same weight however
/// many points have it. So a large grain or a strong texture leaves few of its bands in the mean.
/// The reader's stages must not remove a static background.
Matrix<float> shared_background(const ScanReader& reader);

/// A background without its detail, and so without bands. It suits a single crystal.
Matrix<float> smoothed_background(Backend& backend, Matrix<float> background, const Mask& mask);

/// The dynamic background's sigma that goes with either, in pixels.
double fine_sigma(Shape shape);

}  // namespace kikudex

#pragma once

#include <span>
#include <vector>
#include "indexing/phases.hpp"

namespace kikudex {

/// A virtual camera that looks along its axis. Whatever the real geometry, the middle of a pattern
/// can be resampled for it, so one small dictionary serves every pattern centre.
inline constexpr Detector cone_camera{{30, 30}, {0.5, 0.5, 0.94}, {}};

/// The masters' blur that suits that dictionary's spacing.
inline constexpr double cone_blur_radians = to_radians(1.3);

/// The best matches of each of the camera's images, on all threads. A candidate's orientation is
/// the rotation from the camera's frame to the crystal's.
std::vector<std::vector<Candidate>> match_cones(Backend& backend, ThreadPool& pool,
                                                const Monitor& monitor,
                                                std::span<const Phase> blurred,
                                                const Matrix<float>& images, size_t keep);

}  // namespace kikudex

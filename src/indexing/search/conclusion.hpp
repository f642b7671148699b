#pragma once

#include <span>

#include "indexing/search/chance.hpp"
#include "indexing/settings.hpp"

namespace kikudex {

/// A usable finding as the result file gives it. `symmetry` is that of the answer's phase. Without
/// a judge, every usable pattern counts as indexed.
void conclude(const SearchSettings& settings, const Symmetry& symmetry, const Judge* judge,
              const Finding& finding, Results& results, size_t place);

/// Sets the image quality, and the band contrast, which takes the point's score. `contrast` is as
/// a ScanReader gives it.
void set_quality(PointResult& point, float image_quality, float contrast);

/// The top, middle and bottom virtual detectors.
void set_detectors(PointResult& point, const std::array<float, 3>& intensities);

/// Scores the final orientation of each point against its row, by the format's metric and after the
/// stages that simulated patterns take. `projectors` has one per phase, null to leave it as it is.
void score_final_orientations(const Engine& engine, const RowFormat& format,
                              std::span<const Projector* const> projectors, const Buffer& rows,
                              std::span<PointResult* const> points);

}  // namespace kikudex

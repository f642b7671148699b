#pragma once

#include <span>
#include <vector>

#include "indexing/preprocess/scan_reader.hpp"
#include "scan/patch.hpp"

namespace kikudex {

/// Krieger Lassen's image quality for each row: 1 - <f^2> / <f^2>_white, where <f^2> is the mean
/// squared frequency of the power spectrum. It is 0 for white noise, and near 1 for a smooth
/// pattern.
std::vector<float> image_qualities(Backend& backend, const Buffer& rows, RowRange range,
                                   const Mask& mask);

/// The correlation of each pair of usable neighbours of which at least one is inside the patch.
struct NeighbourDots {
  /// The rows are those of the patch's places, and their metric is ncc.
  NeighbourDots(const Engine& engine, const Patch& patch, const Buffer& rows,
                const UsableFlags& usable);

  /// For each of the patch's own places; NaN without a neighbour.
  std::vector<float> means(const Patch& patch) const;

  std::vector<RowPair> pairs;
  std::vector<float> dots;
};

}  // namespace kikudex

#pragma once

#include <memory>
#include <string>
#include <vector>

#include "indexing/dictionary.hpp"
#include "indexing/preparation.hpp"

namespace kikudex {

/// The phases of a run in which every one has a master pattern.
struct Masters {
  struct Phase {
    std::string origin;  ///< The file, for messages.
    Symmetry symmetry;
    std::shared_ptr<const CubeMap> map;
  };

  /// Patterns of a format's size, from the phase's own map or from another.
  Projector projector(Backend& backend, const RowFormat& format,
                      std::shared_ptr<const CubeMap> map) const {
    return {backend, std::move(map), detector.binned(format.binning)};
  }

  /// On the cubochoric grid. With a blur, the masters are blurred by it and the grid reaches that
  /// far beyond the zone.
  Dictionary dictionary(const Preparation& run, const RowFormat& format, size_t steps,
                        double blur_radians) const;

  size_t bytes() const;

  Detector detector;  ///< Of the patterns that leave the pipeline.
  std::vector<Phase> phases;
};

}  // namespace kikudex

#pragma once

#include <memory>
#include <string>
#include <vector>

#include <array>
#include "indexing/dictionary.hpp"
#include "indexing/preparation.hpp"

namespace kikudex {

/// How the pattern centre changes over the map.
struct PcVariation {
  bool any() const { return deviations != nullptr || gradient != decltype(gradient){}; }

  std::array<Vector3, 2> gradient{};  ///< Per row and per column, from the map's centre.
  /// What is added at each point besides, as far as the list goes. May be null.
  std::shared_ptr<const std::vector<std::array<float, 3>>> deviations;
};

/// The rows and columns from the map's centre to a point.
std::array<double, 2> steps_from_centre(const Grid& grid, size_t point);

/// The phases of a run in which every one has a master pattern.
struct Masters {
  struct Phase {
    std::string origin;  ///< The file, for messages.
    Symmetry symmetry;
    std::shared_ptr<const CubeMap> map;
    /// Turns under which the master nearly matches itself: one for each variant of an orientation.
    std::vector<SymmetryOp> pseudo_symmetry{};
  };

  PatternCentre pc_at(const Grid& grid, size_t point) const;

  /// What sees patterns of a format's size, given their full-size pattern centre.
  Detector detector_for(const RowFormat& format, const PatternCentre& pc) const {
    return detector.with_pc(pc).binned(format.total_binning);
  }

  /// Patterns of a format's size, from the phase's own map or from another.
  Projector projector(Backend& backend, const RowFormat& format,
                      std::shared_ptr<const CubeMap> map) const {
    return {backend, std::move(map), detector.binned(format.total_binning)};
  }

  /// On the cubochoric grid. With a blur, the masters are blurred by it and the grid reaches that
  /// far beyond the zone.
  Dictionary dictionary(const Preparation& run, const RowFormat& format, size_t steps,
                        double blur_radians) const;

  /// About how many entries that has without a blur.
  double grid_entries(size_t steps) const;

  size_t bytes() const;

  Detector detector;  ///< Of the full-size patterns at the map's centre.
  std::vector<Phase> phases;
  PcVariation variation{};
};

}  // namespace kikudex

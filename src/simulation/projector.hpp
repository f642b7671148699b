#pragma once

#include <memory>
#include <span>

#include "crystal/symmetry.hpp"
#include "kernels/backend.hpp"
#include "simulation/detector.hpp"
#include "simulation/master_pattern.hpp"

namespace kikudex {

/// Makes the patterns that one detector sees of one crystal.
class Projector {
 public:
  Projector(Backend& backend, const MasterPattern& master, const Detector& detector);
  /// Several times quicker than from the master. The two patterns correlate at 0.998.
  Projector(Backend& backend, std::shared_ptr<const CubeMap> map, const Detector& detector);

  const Detector& detector() const { return detector_; }
  EnergyRange energies() const { return energies_; }
  size_t bytes() const { return master_.size() * sizeof(float); }

  /// `centres`, if there are any, replace the detector's for each orientation.
  Buffer project(std::span<const Orientation> orientations,
                 std::span<const PatternCentre> centres = {}) const;

 private:
  Backend* backend_;
  Buffer master_;  ///< Empty if there is a cube map.
  std::shared_ptr<const CubeMap> map_;
  Detector detector_;
  EnergyRange energies_;
};

/// The lowest correlation between a wide view of a master and the same view rotated by an operator.
/// It is near 1 if the master has that symmetry.
double symmetry_agreement(Backend& backend, const MasterPattern& master, const Symmetry& symmetry);

}  // namespace kikudex

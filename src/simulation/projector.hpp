#pragma once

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

  const Detector& detector() const { return detector_; }
  EnergyRange energies() const { return energies_; }
  size_t bytes() const { return master_.size() * sizeof(float); }

  Buffer project(std::span<const Orientation> orientations) const;

 private:
  Backend* backend_;
  Buffer master_;
  Detector detector_;
  EnergyRange energies_;
};

/// The lowest correlation between a wide view of a master and the same view turned by an operator.
/// It is near 1 if the master has that symmetry.
double symmetry_agreement(Backend& backend, const MasterPattern& master, const Symmetry& symmetry);

}  // namespace kikudex

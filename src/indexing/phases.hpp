#pragma once

#include <memory>
#include <string>
#include <vector>

#include "indexing/dictionary.hpp"
#include "indexing/engine.hpp"
#include "indexing/set_up.hpp"
#include "scan/results.hpp"

namespace kikudex {

/// All that is known of a phase before any scan. Copies share the large parts.
struct Phase {
  /// The map that refinement compares patterns with: the blurred one, if there is one.
  const std::shared_ptr<const CubeMap>& seen() const { return blurred ? blurred : map; }

  PhaseInfo info;
  std::string origin;  ///< The file, for messages.
  Symmetry symmetry;
  std::shared_ptr<const MasterPattern>
      master{};  ///< This and `map` are null for a stored dictionary.
  std::shared_ptr<const CubeMap> map{};
  /// Rotations under which the master nearly matches itself: one for each variant of an
  /// orientation.
  std::vector<SymmetryOp> pseudo_symmetry{};
  std::shared_ptr<const std::vector<PackedEuler>> angles{};  ///< Null for the cubochoric grid.
  std::shared_ptr<const PatternSource> stored{};             ///< A stored dictionary's patterns.
  double simulated_kv = 0;                   ///< 0 unless the master was simulated for this scan.
  std::shared_ptr<const CubeMap> blurred{};  ///< In a PatternModel whose detector blurs.
};

/// Whether two orientations are one local maximum, or variants of it under pseudo-symmetry.
bool are_related(const Phase& phase, const Orientation& a, const Orientation& b);

/// For patterns of the size that the pipeline ends with. Throws InputError if a stored dictionary
/// has another size.
Dictionary exhaustive_dictionary(const Engine& engine, std::span<const Phase> phases,
                                 const SetUp& set_up, size_t steps);

/// Phases that all have a master, as a detector sees them: it gives the pattern of any orientation.
struct PatternModel : Geometry {
  static PatternModel of(const Geometry& geometry, std::vector<Phase> phases, ThreadPool& pool);
  /// A copy whose masters have this blur.
  PatternModel with_blur(double radians, ThreadPool& pool) const;
  /// The binned detector for patterns of a format's size, given their full-size pattern centre.
  Detector detector_for(const RowFormat& format, const PatternCentre& pc) const {
    return detector.with_pc(pc).binned(format.total_binning);
  }
  /// Patterns of a format's size, from the phase's own map or from another.
  Projector projector(Backend& backend, const RowFormat& format,
                      std::shared_ptr<const CubeMap> map) const {
    return {backend, std::move(map), detector.binned(format.total_binning)};
  }
  size_t bytes() const;

  std::vector<Phase> phases;
};

}  // namespace kikudex

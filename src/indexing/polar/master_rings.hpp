#pragma once

#include <memory>

#include "core/remember.hpp"
#include "indexing/phases.hpp"
#include "indexing/polar/directions.hpp"
#include "indexing/policy.hpp"

namespace kikudex {

/// A master, expanded in rings about each of its directions. Of the detector it knows only how far
/// the rings must reach, so one expansion serves every pattern centre, shape and mask.
struct MasterRings {
  /// `reach_radians` is the angle from the axis to the last ring.
  MasterRings(const Engine& engine, const Phase& phase, const policy::Depth& usual,
              double reach_radians, const Remember& remember);

  /// A narrow view needs closer directions. Narrow bands need closer directions and more terms.
  static policy::Depth adapted(policy::Depth depth, const Phase& phase, double reach_radians);
  /// The most memory that making and keeping one takes.
  static size_t needed_bytes(const Phase& phase, const policy::Depth& depth, double reach_radians);

  /// Gives the terms of a mask that pair with `squares`. It lacks the taps.
  static RingTransform mask_transform(const policy::Depth& depth);

  policy::Depth depth;  ///< As adapted.
  Directions directions;
  /// For patterns; it lacks the taps. It keeps the principal components of the master over the
  /// rings, each scaled by the master's standard deviation in it.
  RingTransform transform;
  /// A row for each direction. Times its step, each term has a variance of 1 over the directions.
  std::shared_ptr<const Matrix<std::int8_t>> coefficients;
  std::vector<float> steps;
  /// The smooth terms of the master's square, which give the length of a pattern under any mask.
  Matrix<float> squares;
  /// The share of the master's variance that is left after the blur which suits the spacing.
  float blurred_share = 1;
};

}  // namespace kikudex

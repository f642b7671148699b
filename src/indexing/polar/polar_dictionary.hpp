#pragma once

#include <span>
#include <vector>

#include "indexing/polar/master_rings.hpp"

namespace kikudex {

/// A detector's pixels in polar angles about their mean ray.
struct PolarView {
  PolarView(const Detector& detector, const Mask& mask);

  /// Spreads each pixel over the four nearest cells. A few in the corners may lie beyond the rings.
  std::vector<RingTransform::Tap> taps(size_t rings, size_t ring_points) const;

  Quaternion axis_to_sample;  ///< The axis is its z.
  /// The polar angle in radians, and the azimuth over 2 pi.
  std::vector<std::array<float, 2>> angles;
  /// It is rounded up, so that similar detectors share their masters' rings.
  double reach_radians = 0;
};

/// The orientations of one phase that a search by FFT scores, as one detector sees them. An entry
/// is a crystal direction along the detector's axis, with a rotation about that axis.
class PolarDictionary {
 public:
  /// An entry near some orientation, with the rotation of the detector's frame that it stands for.
  struct NearEntry {
    size_t entry = 0;
    const Quaternion* frame = nullptr;
  };

  PolarDictionary(const Engine& engine, const Phase& phase, const PolarView& view,
                  const policy::Depth& depth, const Remember& remember);

  const SharedTransform& transform() const { return transform_; }
  const SharedTable& table() const { return table_; }
  size_t size() const { return table_->directions() * table_->angles; }
  /// As adapted to the phase and the view.
  const policy::Depth& depth() const { return rings_.depth; }
  double spacing_radians() const { return rings_.depth.spacing_radians; }
  /// variance_factor() * |coefficients|^2 is the variance of a pattern's correlations with random
  /// orientations, as far as the terms capture it.
  double variance_factor() const { return variance_factor_; }

  /// Of an index that a search gave.
  Orientation orientation_at(std::int32_t fine_index) const;
  Orientation orientation_of(size_t entry) const {
    return orientation_at(static_cast<std::int32_t>(entry * PolarTable::fine_steps));
  }
  /// The symmetric equivalent that lies near the orientation given to find_near().
  Orientation orientation_of(const NearEntry& near) const;

  /// Appends a few more than `count` entries, if there are so many, that surround an orientation.
  void find_near(const Orientation& orientation, size_t count, std::vector<NearEntry>& found) const;

 private:
  Matrix<float> squared_lengths(const PolarView& view, const policy::Depth& depth) const;

  MasterRings rings_;
  Quaternion axis_to_sample_;
  std::vector<Quaternion> from_sample_;  ///< For each fine angle: to the axis' frame, and about it.
  SharedTransform transform_;
  SharedTable table_;
  double variance_factor_ = 0;
};

}  // namespace kikudex

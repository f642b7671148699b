#pragma once

#include <optional>
#include "stages/stage.hpp"

namespace kikudex {

/// The array under "weights". If that is left out for training, it is drawn with this shape and the
/// variance 2 / inputs, which keeps the size of a signal through rectified layers; and the stage
/// learns, and has a bias.
Tensor layer_weights(const StageSetup& setup, const Extents& drawn_shape, size_t inputs);

/// The array under "bias", which has a value for each output; or nothing.
class Bias {
 public:
  /// An output is a run of `repeat` values.
  Bias(const StageSetup& setup, size_t outputs, size_t repeat);

  void add(const Pass& pass, Buffer& x) const;
  void set_slope(const BackPass& pass, const Buffer& gradient) const;

 private:
  std::optional<size_t> slot_;
  size_t repeat_;
};

}  // namespace kikudex

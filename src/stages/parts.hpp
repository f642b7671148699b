#pragma once

#include <memory>
#include "kernels/tensor/taps.hpp"
#include "stages/stage.hpp"

namespace kikudex {

/// For a buffer that a stage's functions hold on to.
std::shared_ptr<const Buffer> shared_values(Backend& backend, std::span<const float> values);

/// A stage that is its own adjoint, and needs nothing of the way forward.
Stage self_adjoint(const std::function<void(const Pass&, Buffer&)>& apply);

/// The map, applied to each run of its inputs. Its adjoint is made only for training.
Stage sparse_stage(const StageSetup& setup, const SparseMap& map);

/// One stage after another. On the way back the first sees its own input, and the second must need
/// neither its input nor its output.
Stage linear_pair(const Stage& first, const Stage& second);

/// The gradient of an operand of `size` values that was broadcast with this repeat.
Buffer fold(TensorOps& ops, const Buffer& gradient, size_t size, size_t repeat);

/// Adds to each run of `length` values its own sum, times `share`.
void add_own_sums(TensorOps& ops, Buffer& x, size_t length, float share);

/// The sum of a b over each run of `length` values.
Buffer dot_runs(TensorOps& ops, const Buffer& a, const Buffer& b, size_t length);

/// Each image as one unit vector, by the indexer's rule.
Buffer unit_images(Backend& backend, Buffer images, size_t length, Metric metric);

/// A block that starts at this place, in a plane that is `stride` wide.
struct PlaneBlock {
  size_t start = 0;
  size_t stride = 0;
  Shape shape;
};

/// Adds the terms that resize one block to another by area-weighted means.
void add_resizing(SparseMap& map, const PlaneBlock& from, const PlaneBlock& to);

/// Luma from red, green, blue and perhaps opacity, which is ignored. Grey stays as it is.
Stage luma_stage(const StageSetup& setup);

}  // namespace kikudex

#include "stages/parts.hpp"

#include <algorithm>
#include <array>

namespace kikudex {

namespace {

struct Overlap {
  size_t cell = 0;
  double share = 0;
};

/// The old cells under a new one, when `from` cells become `to`.
std::vector<Overlap> overlaps(size_t cell, size_t from, size_t to) {
  const size_t start = cell * from, end = start + from;
  std::vector<Overlap> found;
  for (size_t old = start / to; old * to < end; ++old) {
    const size_t length = std::min(end, (old + 1) * to) - std::max(start, old * to);
    found.push_back({old, static_cast<double>(length) / static_cast<double>(from)});
  }
  return found;
}

auto gathering(Backend& backend, const SparseMap& map) {
  return [taps = std::make_shared<const Taps>(map.upload(backend))](const Pass& pass, Buffer& x) {
    x = pass.ops.gather(x, *taps);
  };
}

}  // namespace

std::shared_ptr<const Buffer> shared_values(Backend& backend, std::span<const float> values) {
  return std::make_shared<const Buffer>(backend.upload(values, {1, values.size()}));
}

Stage self_adjoint(const std::function<void(const Pass&, Buffer&)>& apply) {
  return {apply, apply};
}

Stage sparse_stage(const StageSetup& setup, const SparseMap& map) {
  Stage stage{gathering(setup.state.backend, map)};
  if (setup.state.training_seed) stage.backward = gathering(setup.state.backend, map.adjoint());
  return stage;
}

Stage linear_pair(const Stage& first, const Stage& second) {
  return {[=](const Pass& pass, Buffer& x) {
            first.forward(pass, x);
            second.forward(pass, x);
          },
          [=](const BackPass& pass, Buffer& g) {
            second.backward(pass, g);
            first.backward(pass, g);
          },
          Scope::image, std::max(first.batch_values, second.batch_values)};
}

Buffer fold(TensorOps& ops, const Buffer& gradient, size_t size, size_t repeat) {
  if (repeat > 1) return fold(ops, ops.reduce(gradient, Reduction::sum, repeat, 1), size, 1);
  return ops.reduce(gradient, Reduction::sum, divide_up(gradient.size(), size), size);
}

void add_own_sums(TensorOps& ops, Buffer& x, size_t length, float share) {
  const Buffer sums = ops.reduce(x, Reduction::sum, length, 1);
  ops.map(x, {Function::add, share}, {&sums, length});
}

Buffer dot_runs(TensorOps& ops, const Buffer& a, const Buffer& b, size_t length) {
  Buffer products = ops.copy(a);
  ops.map(products, {Function::multiply}, {&b});
  return ops.reduce(products, Reduction::sum, length, 1);
}

Buffer unit_images(Backend& backend, Buffer images, size_t length, Metric metric) {
  images.reshape({1, length});
  Buffer rows = backend.allocate(images.count(), images.shape());
  backend.normalize(images, Mask::whole(images.shape()), metric, rows, 0);
  return rows;
}

void add_resizing(SparseMap& map, const PlaneBlock& from, const PlaneBlock& to) {
  for (size_t c = 0; c < to.shape.columns; ++c) {
    const std::vector<Overlap> across = overlaps(c, from.shape.columns, to.shape.columns);
    for (size_t r = 0; r < to.shape.rows; ++r) {
      for (const Overlap& row : overlaps(r, from.shape.rows, to.shape.rows)) {
        for (const Overlap& column : across) {
          map.add(to.start + r * to.stride + c, from.start + row.cell * from.stride + column.cell,
                  row.share * column.share);
        }
      }
    }
  }
}

Stage luma_stage(const StageSetup& setup) {
  const size_t channels = setup.in.channels;
  if (channels == 1) return self_adjoint([](const Pass&, Buffer&) {});
  if (channels != 3 && channels != 4) setup.misfit("takes 1, 3 or 4 channels");
  const std::array luma{0.299F, 0.587F, 0.114F, 0.0F};
  const auto weights = shared_values(setup.state.backend, std::span(luma).first(channels));
  const Window window{channels, 1, setup.in.plane, setup.in.plane, {1, 1}};
  return {
      [=](const Pass& pass, Buffer& x) { x = pass.ops.correlate(x, *weights, window); },
      [=](const Pass& pass, Buffer& g) { g = pass.ops.correlate(g, *weights, window.adjoint()); }};
}

}  // namespace kikudex

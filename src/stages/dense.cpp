// Stages in which each value depends on a whole row or image.

#include <fmt/format.h>
#include <cmath>
#include "stages/layer_weights.hpp"
#include "stages/parts.hpp"

namespace kikudex {

namespace {

/// Multiplies each run of `inputs` values by a matrix.
Stage product_stage(const StageSetup& setup, std::string_view key, Tensor matrix, size_t inputs) {
  if (matrix.shape.size() != 2 || matrix.shape[0] != inputs) {
    setup.misfit(fmt::format("has a matrix of {}, which must have two axes and {} rows",
                             extents_text(matrix.shape), inputs));
  }
  const size_t outputs = matrix.shape[1], slot = setup.keep(key, std::move(matrix));
  return {
      [=](const Pass& pass, Buffer& x) {
        x = pass.ops.product(x, pass.weights[slot], {x.size() / inputs, outputs},
                             Transposed::neither);
      },
      [=](const BackPass& pass, Buffer& g) {
        if (pass.learns(slot)) {
          pass.slopes[slot] = pass.ops.product(pass.input, g, {inputs, outputs}, Transposed::first);
        }
        g = pass.ops.product(g, pass.weights[slot], {g.size() / outputs, inputs},
                             Transposed::second);
      },
      Scope::image, size_t{1} << 20};
}

Stage make_matrix_product(StageSetup& setup) {
  Stage stage = product_stage(setup, "other", setup.array("other"), setup.in.plane.columns);
  setup.gives(
      {setup.in.channels, {setup.in.plane.rows, setup.state.weights.back().tensor.shape[1]}});
  return stage;
}

Stage make_dense(StageSetup& setup) {
  const size_t inputs = setup.in.size();
  const size_t wanted = setup.has("outputs") ? setup["outputs"].whole_number(1, 100'000'000) : 1;
  const Stage product =
      product_stage(setup, "weights", layer_weights(setup, {inputs, wanted}, inputs), inputs);
  const size_t outputs = setup.state.weights.back().tensor.shape[1];
  if (setup.has("outputs") && outputs != wanted) {
    setup["outputs"].fail(
        fmt::format("is {}, but the weights make {}; leave it out", wanted, outputs));
  }
  setup.gives({1, {1, outputs}});
  const Bias bias(setup, outputs, 1);
  return linear_pair(product, {[=](const Pass& pass, Buffer& x) { bias.add(pass, x); },
                               [=](const BackPass& pass, Buffer& g) { bias.set_slope(pass, g); }});
}

Stage make_softmax(StageSetup& setup) {
  const size_t group = setup.has("group") ? setup["group"].whole_number(1, StageSetup::most_values)
                                          : setup.in.plane.columns;
  if (setup.in.size() % group != 0) setup.misfit(fmt::format("takes whole groups of {}", group));
  return {[=](const Pass& pass, Buffer& x) {
            const Buffer peaks = pass.ops.reduce(x, Reduction::maximum, group, 1);
            pass.ops.map(x, {Function::add, -1}, {&peaks, group});
            pass.ops.map(x, {Function::exponential});
            const Buffer sums = pass.ops.reduce(x, Reduction::sum, group, 1);
            pass.ops.map(x, {Function::divide}, {&sums, group});
          },
          [=](const BackPass& pass, Buffer& g) {
            const Buffer along = dot_runs(pass.ops, g, pass.output, group);
            pass.ops.map(g, {Function::add, -1}, {&along, group});
            pass.ops.map(g, {Function::multiply}, {&pass.output});
          }};
}

Stage make_standardize(StageSetup& setup) {
  const size_t size = setup.in.size();
  const auto count = static_cast<float>(size);
  return {[=](const Pass& pass, Buffer& x) {
            x = unit_images(pass.backend, std::move(x), size, Metric::ncc);
            pass.ops.map(x, {Function::affine, std::sqrt(count)});
          },
          // dx = (g - mean(g) - y mean(g y)) / sigma, and sigma = mean(x y).
          [=](const BackPass& pass, Buffer& g) {
            const Buffer along = dot_runs(pass.ops, g, pass.output, size);
            Buffer part = pass.ops.copy(pass.output);
            pass.ops.map(part, {Function::multiply, -1 / count}, {&along, size});
            add_own_sums(pass.ops, g, size, -1 / count);
            pass.ops.map(g, {Function::add}, {&part});
            Buffer inverse = dot_runs(pass.ops, pass.input, pass.output, size);
            pass.ops.map(inverse, {Function::power, -1});
            pass.ops.map(g, {Function::multiply, count}, {&inverse, size});
          }};
}

}  // namespace

std::vector<StageKind> dense_stages() {
  return {

      {"matrix_product",
       "Each plane, as a matrix, times another",
       {required_key("other", "a matrix with as many rows as the images have columns"),
        learn_key()},
       make_matrix_product},
      {"dense",
       "A network's layer: each image, as one row, times a matrix, and a bias",
       {{"weights", "(values of an image, outputs)"},
        {"bias", "one for each output"},
        {"outputs", "how many, if the weights are to be trained; default: 1"},
        learn_key()},
       make_dense},
      {"softmax",
       "exp(x) over its sum, in each group of consecutive values",
       {{"group", "how many; default: a row"}},
       make_softmax},
      {"standardize", "Gives each image the mean 0 and the variance 1", {}, make_standardize},

  };
}

}  // namespace kikudex

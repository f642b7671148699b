#include <fmt/format.h>
#include "stages/layer_weights.hpp"
#include "stages/parts.hpp"

namespace kikudex {

namespace {

constexpr std::string_view kernel_shapes =
    "(Kh, Kw) for each channel alone, or (inputs, outputs, Kh, Kw)";

/// For an output of this size, unless the table gives one, with the kernel's centre on each pixel.
Window centred_window(const StageSetup& setup, const Extents& weights, Shape in, size_t dilation) {
  const size_t rank = weights.size();
  if (rank != 2 && rank != 4) {
    setup["weights"].fail(
        fmt::format("is {}; it must be {}", extents_text(weights), kernel_shapes));
  }
  if (rank == 4 && weights[0] != setup.in.channels) {
    setup.misfit(fmt::format("has weights of {}, which are for {} channels", extents_text(weights),
                             weights[0]));
  }
  const Shape kernel{weights[rank - 2], weights[rank - 1]};
  const Window window{rank == 4 ? weights[0] : 1,
                      rank == 4 ? weights[1] : 1,
                      in,
                      setup.has("shape") ? setup.shape("shape") : in,
                      kernel,
                      dilation,
                      static_cast<std::int64_t>((kernel.rows - 1) / 2 * dilation),
                      static_cast<std::int64_t>((kernel.columns - 1) / 2 * dilation)};
  setup.gives({rank == 4 ? window.outputs : setup.in.channels, window.out});
  setup.check_size(
      {window.inputs,
       {window.out.rows + window.margin().rows, window.out.columns + window.margin().columns}});
  return window;
}

/// `expand` comes first, if there is one.
Stage window_stage(const StageSetup& setup, const Window& window, Tensor weights,
                   const Stage& expand) {
  const size_t slot = setup.keep("weights", std::move(weights));
  const Bias bias(setup, window.outputs, window.out.size());
  return {[=](const Pass& pass, Buffer& x) {
            if (expand.forward) expand.forward(pass, x);
            x = pass.ops.correlate(x, pass.weights[slot], window);
            bias.add(pass, x);
          },
          [=](const BackPass& pass, Buffer& g) {
            bias.set_slope(pass, g);
            if (pass.learns(slot) && expand.forward) {
              Buffer expanded = pass.ops.copy(pass.input);
              expand.forward(pass, expanded);
              pass.slopes[slot] = pass.ops.weight_gradient(expanded, g, window);
            } else if (pass.learns(slot)) {
              pass.slopes[slot] = pass.ops.weight_gradient(pass.input, g, window);
            }
            g = pass.ops.correlate(g, pass.weights[slot], window.adjoint());
            if (expand.backward) expand.backward(pass, g);
          }};
}

Stage make_convolve(StageSetup& setup) {
  Tensor weights = setup.array("weights");
  Window window = centred_window(setup, weights.shape, setup.in.plane, 1);
  if (setup.has("offset")) {
    const Extents offset = setup["offset"].whole_numbers({"y", "x"}, 0, StageSetup::most_values);
    window.top = static_cast<std::int64_t>(offset[0]);
    window.left = static_cast<std::int64_t>(offset[1]);
  }
  window.flipped = true;
  window.top = static_cast<std::int64_t>(window.margin().rows) - window.top;
  window.left = static_cast<std::int64_t>(window.margin().columns) - window.left;
  return window_stage(setup, window, std::move(weights), {});
}

/// Puts zeros between the pixels.
Stage expansion_stage(const StageSetup& setup, size_t factor, Shape expanded) {
  const Shape plane = setup.in.plane;
  SparseMap map(plane.size(), expanded.size());
  for (size_t i = 0; i < plane.size(); ++i) {
    map.add((i / plane.columns * expanded.columns + i % plane.columns) * factor, i);
  }
  return sparse_stage(setup, map);
}

Stage make_correlate(StageSetup& setup) {
  const size_t side = 2 * (setup.has("radius") ? setup["radius"].whole_number(0, 100) : 1) + 1;
  const size_t outputs = setup.has("channels") ? setup["channels"].whole_number(1, 10000) : 1;
  Tensor weights = layer_weights(setup, {setup.in.channels, outputs, side, side},
                                 setup.in.channels * side * side);
  const size_t factor = setup["expansion"].whole_number(1, 100);
  const Shape expanded{setup.in.plane.rows * factor, setup.in.plane.columns * factor};
  setup.check_size({setup.in.channels, expanded});
  const Window window =
      centred_window(setup, weights.shape, expanded, setup["dilation"].whole_number(1, 1000));
  if ((setup.has("radius") && window.kernel != Shape{side, side}) ||
      (setup.has("channels") && setup.state.stack.image.channels != outputs)) {
    setup["weights"].fail(
        fmt::format("is {}, which does not match radius and channels; leave those out",
                    extents_text(weights.shape)));
  }
  return window_stage(setup, window, std::move(weights),
                      factor > 1 ? expansion_stage(setup, factor, expanded) : Stage{});
}

}  // namespace

std::vector<StageKind> convolution_stages() {
  return {

      {"convolve",
       "A true convolution, with zeros outside the image",
       {required_key("weights", kernel_shapes),
        {"offset", "[y, x] in the kernel that lies on the pixel; default: (K - 1) div 2"},
        {"shape", "[rows, columns] of the output; default: the input's"},
        learn_key()},
       make_convolve},
      {"correlate",
       "A network's layer: a correlation about the kernel's centre, and a bias",
       {{"weights", kernel_shapes},
        {"bias", "one for each output"},
        {"channels", "the number of outputs, if the weights are to be trained; default: 1"},
        {"radius", "of the kernel, if the weights are to be trained; default: 1"},
        {"dilation", "the step between taps", 1},
        {"expansion", "the image is first enlarged this much, with zeros", 1},
        {"shape", "[rows, columns] of the output; default: the expanded input's"},
        learn_key()},
       make_correlate},

  };
}

}  // namespace kikudex

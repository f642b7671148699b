#include "stages/layer_weights.hpp"

#include <fmt/format.h>
#include <cmath>
#include "core/random.hpp"
#include "stages/parts.hpp"

namespace kikudex {

Tensor layer_weights(const StageSetup& setup, const Extents& drawn_shape, size_t inputs) {
  if (setup.has("weights") || !setup.state.training_seed) {
    setup.table.require("weights", "give them, or find them with `kikudex train`");
    return setup.array("weights");
  }
  if (size_of(drawn_shape) > SparseMap::most_values) {
    setup.misfit("would have too many weights, " + extents_text(drawn_shape));
  }
  setup.table.get("learn", 1.0);
  RandomStream random(*setup.state.training_seed, "weights", setup.position);
  Tensor weights{drawn_shape, std::vector<float>(size_of(drawn_shape))};
  const double spread = std::sqrt(2 / static_cast<double>(inputs));
  for (float& value : weights.values) value = static_cast<float>(spread * random.normal());
  return weights;
}

Bias::Bias(const StageSetup& setup, size_t outputs, size_t repeat) : repeat_(repeat) {
  if (!setup.has("bias")) {
    if (!setup.has("weights")) slot_ = setup.keep("bias", {{outputs}, std::vector<float>(outputs)});
    return;
  }
  Tensor bias = setup.array("bias");
  if (bias.shape != Extents{outputs}) {
    setup["bias"].fail(fmt::format("is {}; it must be a list of {}, one for each output",
                                   extents_text(bias.shape), outputs));
  }
  slot_ = setup.keep("bias", std::move(bias));
}

void Bias::add(const Pass& pass, Buffer& x) const {
  if (slot_) pass.ops.map(x, {Function::add}, {&pass.weights[*slot_], repeat_});
}

void Bias::set_slope(const BackPass& pass, const Buffer& gradient) const {
  if (!slot_ || !pass.learns(*slot_)) return;
  pass.slopes[*slot_] = fold(pass.ops, gradient, pass.weights[*slot_].size(), repeat_);
}

}  // namespace kikudex

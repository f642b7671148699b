// Stages that change each value by itself.

#include <limits>
#include "core/random.hpp"
#include "stages/parts.hpp"

namespace kikudex {

namespace {

auto mapping(Formula formula) {
  return [=](const Pass& pass, Buffer& x) { pass.ops.map(x, formula); };
}

/// For a gradient that is a formula of the gradient and the stage's input.
auto with_input(Formula formula) {
  return [=](const BackPass& pass, Buffer& g) { pass.ops.map(g, formula, {&pass.input}); };
}

Stage affine_stage(float factor, float offset) {
  return {mapping({Function::affine, factor, offset}), mapping({Function::affine, factor})};
}

Stage make_identity(StageSetup& /*setup*/) {
  return self_adjoint([](const Pass&, Buffer&) {});
}

Stage make_negate(StageSetup& /*setup*/) { return affine_stage(-1, 0); }

Stage make_scale(StageSetup& setup) {
  return affine_stage(setup.real("factor"), setup.real("offset"));
}

Stage make_fill(StageSetup& setup) {
  return {mapping({Function::fill, setup.real("value")}), mapping({Function::fill, 0})};
}

Stage make_square(StageSetup& /*setup*/) {
  return {mapping({Function::multiply}), with_input({Function::multiply, 2})};
}

Stage make_sigmoid(StageSetup& /*setup*/) {
  return {mapping({Function::sigmoid}), [](const BackPass& pass, Buffer& g) {
            pass.ops.map(g, {Function::sigmoid_slope}, {&pass.output});
          }};
}

Stage make_relu(StageSetup& /*setup*/) {
  return {mapping({Function::clip, 0, std::numeric_limits<float>::infinity()}),
          with_input({Function::gate, 0})};
}

Stage make_leaky_relu(StageSetup& setup) {
  const Formula gate{Function::gate, setup.real("slope")};
  return {mapping(gate), with_input(gate)};
}

Stage make_clip(StageSetup& setup) {
  constexpr float endless = std::numeric_limits<float>::infinity();
  const float low = setup.has("low") ? setup.real("low") : -endless;
  const float high = setup.has("high") ? setup.real("high") : endless;
  if (low > high) setup["low"].fail("is above high; exchange them");
  return {mapping({Function::clip, low, high}), with_input({Function::inside, low, high})};
}

Stage make_gamma(StageSetup& setup) {
  const auto exponent = static_cast<float>(setup["exponent"].number(0.01, 100));
  const auto white = static_cast<float>(setup["maximum"].number(1e-30, 1e30));
  const auto raise = [=](TensorOps& ops, Buffer& x, float power) {
    if (white != 1) ops.map(x, {Function::affine, 1 / white});
    ops.map(x, {Function::power, power});
  };
  return {[=](const Pass& pass, Buffer& x) {
            raise(pass.ops, x, exponent);
            if (white != 1) pass.ops.map(x, {Function::affine, white});
          },
          [=](const BackPass& pass, Buffer& g) {
            Buffer slope = pass.ops.copy(pass.input);
            raise(pass.ops, slope, exponent - 1);
            pass.ops.map(g, {Function::multiply, exponent}, {&slope});
          }};
}

Stage make_invert(StageSetup& setup) {
  const float white = setup.real("maximum");
  if (!setup["alpha"].flag()) return affine_stage(-1, white);
  if (setup.in.channels < 2) setup.misfit("takes colours and then opacity, as alpha = true");
  std::vector<float> signs(setup.in.channels, -1), offsets(setup.in.channels, white);
  signs.back() = 1, offsets.back() = 0;
  const auto sign = shared_values(setup.state.backend, signs);
  const auto offset = shared_values(setup.state.backend, offsets);
  const size_t plane = setup.in.plane.size();
  const auto apply_signs = [=](const Pass& pass, Buffer& x) {
    pass.ops.map(x, {Function::multiply}, {sign.get(), plane});
  };
  return {[=](const Pass& pass, Buffer& x) {
            apply_signs(pass, x);
            pass.ops.map(x, {Function::add}, {offset.get(), plane});
          },
          apply_signs};
}

Stage make_noise(StageSetup& setup) {
  setup.need_stack();
  const auto sigma = static_cast<float>(setup["sigma"].number(0, 1e30));
  const size_t seed = setup["seed"].whole_number(0, size_t{1} << 53), size = setup.in.size();
  const std::string purpose = "noise stage " + std::to_string(setup.position);
  return {[=](const Pass& pass, Buffer& x) {
    Matrix<float> draws({x.size() / size, size});
    for (size_t i = 0; i < draws.rows(); ++i) {
      RandomStream random(seed, purpose, pass.first + i);
      for (float& value : draws.row(i)) value = static_cast<float>(random.normal());
    }
    const Buffer noise = pass.backend.upload_rows(draws);
    pass.ops.map(x, {Function::add, sigma}, {&noise});
  }};
}

}  // namespace

std::vector<StageKind> pointwise_stages() {
  return {

      {"identity", "x", {}, make_identity},
      {"negate", "-x", {}, make_negate},
      {"scale",
       "factor x + offset",
       {{"factor", "a number", 1.0}, {"offset", "a number", 0.0}},
       make_scale},
      {"fill", "The same value everywhere", {{"value", "a number", 0.0}}, make_fill},
      {"square", "x^2", {}, make_square},
      {"sigmoid", "1 / (1 + exp(-x))", {}, make_sigmoid},
      {"relu", "x above 0, else 0", {}, make_relu},
      {"leaky_relu", "x above 0, else slope x", {{"slope", "a number", 0.01}}, make_leaky_relu},
      {"clip",
       "x, kept from low to high",
       {{"low", "default: no limit"}, {"high", "default: no limit"}},
       make_clip},
      {"gamma",
       "maximum (x / maximum)^exponent above 0, else 0",
       {required_key("exponent", "the power"), {"maximum", "the value of white", 1.0}},
       make_gamma},
      {"invert",
       "maximum - x",
       {{"maximum", "the value of white", 255.0}, {"alpha", "true keeps the last channel", false}},
       make_invert},
      {"noise",
       "Adds Gaussian noise, which depends on the seed and the image's number",
       {required_key("sigma", "its standard deviation"), {"seed", "a whole number", 1}},
       make_noise},

  };
}

}  // namespace kikudex

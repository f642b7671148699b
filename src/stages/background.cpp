// Stages that take a background out: a stored one, or each pattern's own smooth part.

#include <utility>

#include "stages/stage.hpp"

namespace kikudex {
namespace {

class StaticBackground : public Stage {
 public:
  StaticBackground(Buffer background, Removal removal)
      : background_(std::move(background)), removal_(removal) {}

  void apply(Backend& backend, Buffer& images) const override {
    backend.remove_background(images, background_, removal_);
  }

 private:
  Buffer background_;
  Removal removal_;
};

class SmoothBackground : public Stage {
 public:
  SmoothBackground(LowPass filter, Removal removal)
      : filter_(std::move(filter)), removal_(removal) {}

  void apply(Backend& backend, Buffer& images) const override {
    backend.remove_low_pass(images, filter_, removal_);
  }

 private:
  LowPass filter_;
  Removal removal_;
};

Removal read_operation(Parameters& parameters) {
  return parameters.get("operation", "subtract").choice<Removal>({"subtract", "divide"});
}

}  // namespace

std::unique_ptr<Stage> make_static_background(Parameters& parameters, StageContext& context) {
  parameters.allow_only({"stage", "operation"});
  const Removal removal = read_operation(parameters);
  if (!context.static_background) {
    parameters.fail(
        "is a static_background stage, but the scan has no static background, or an earlier stage "
        "has removed or changed it; leave this stage out, or put it first");
  }
  Buffer background = context.backend.upload(context.static_background->values(), context.shape);
  context.static_background.reset();
  return std::make_unique<StaticBackground>(std::move(background), removal);
}

std::unique_ptr<Stage> make_dynamic_background(Parameters& parameters, StageContext& context) {
  parameters.allow_only({"stage", "sigma", "operation"});
  context.static_background.reset();
  const double usual = static_cast<double>(context.shape.columns) / 8;
  const double sigma = parameters.get("sigma", usual).number(0.1, 1e4);
  return std::make_unique<SmoothBackground>(LowPass::gaussian_blur(context.shape, sigma),
                                            read_operation(parameters));
}

std::unique_ptr<Stage> make_high_pass(Parameters& parameters, StageContext& context) {
  parameters.allow_only({"stage", "sharpness"});
  context.static_background.reset();
  const double sharpness = parameters.get("sharpness", 0.05).number(1e-6, 1e3);
  return std::make_unique<SmoothBackground>(LowPass::fourier(context.shape, sharpness),
                                            Removal::subtract);
}

}  // namespace kikudex

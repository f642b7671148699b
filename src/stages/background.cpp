// Stages that take a background out, a stored one or each image's own smooth part, or keep that;
// and the one that clips what no background explains.

#include <algorithm>
#include <cmath>
#include <numbers>
#include "stages/parts.hpp"

namespace kikudex {

namespace {

Removal read_operation(const StageSetup& setup) {
  return setup["operation"].choice<Removal>({"subtract", "divide"});
}

Shape filtered_shape(const StageSetup& setup) {
  const auto [rows, columns] = setup.in.plane;
  if (std::min(rows, columns) < 2 || std::max(rows, columns) > 8192) {
    setup.misfit("takes sides of 2 to 8192 pixels");
  }
  return setup.in.plane;
}

Stage without_low_pass(LowPass low_pass, Removal removal) {
  const auto filter = std::make_shared<const LowPass>(std::move(low_pass));
  Stage stage = self_adjoint(
      [=](const Pass& pass, Buffer& x) { pass.backend.remove_low_pass(x, *filter, removal); });
  if (removal == Removal::divide) stage.backward = nullptr;
  return stage;
}

double read_sigma(const StageSetup& setup) { return setup["sigma"].number(0.1, 1e4); }

Stage make_static_background(StageSetup& setup) {
  const Removal removal = read_operation(setup);
  if (!setup.static_background) {
    setup.table.fail(
        "is a static_background stage, but the scan has no static background, or an earlier stage "
        "has removed or changed it. Set scan.background to an image or to \"mean\" and put this "
        "stage first, or leave it out");
  }
  Backend& backend = setup.state.backend;
  const auto removing = [=](Buffer image) {
    const auto held = std::make_shared<const Buffer>(std::move(image));
    return Stage{
        [=](const Pass& pass, Buffer& x) { pass.backend.remove_background(x, *held, removal); }};
  };
  Stage stage = removing(backend.upload(setup.static_background->values(), setup.in.plane));
  stage.for_binned = [=, &backend, image = *setup.static_background,
                      before = setup.state.binning](size_t binning) {
    return removing(backend.bin(backend.upload(image.values(), image.shape()), binning / before));
  };
  return stage;
}

/// The pixels that a filter reads, by the binning.
std::function<Mask(size_t)> filter_masks(const StageSetup& setup) {
  const Parameters* masked = setup.table.find("masked");
  if (masked == nullptr || masked->flag()) return setup.masks();
  return [masks = setup.masks()](size_t binning) { return Mask::whole(masks(binning).shape()); };
}

/// `make` gives the filter for images of a shape, which are binned by a factor.
Stage without_low_pass(const StageSetup& setup, Removal removal,
                       const std::function<LowPass(Shape, double factor)>& make) {
  const Shape shape = filtered_shape(setup);
  const auto for_binned = [=, masks = filter_masks(setup),
                           before = setup.state.binning](size_t binning) {
    const size_t factor = binning / before;
    return without_low_pass(
        make({shape.rows / factor, shape.columns / factor}, static_cast<double>(factor))
            .within(masks(binning)),
        removal);
  };
  Stage stage = for_binned(setup.state.binning);
  stage.for_binned = for_binned;
  return stage;
}

Stage make_clip_outliers(StageSetup& setup) {
  // Gaussian noise has a standard deviation of sqrt(pi / 2) times its mean absolute deviation.
  const auto reach =
      static_cast<float>(setup["limit"].number(1, 1000) * std::sqrt(std::numbers::pi / 2));
  const auto for_binned = [=, masks = setup.masks()](size_t binning) {
    return Stage{[=, mask = std::make_shared<const Mask>(masks(binning))](
                     const Pass& pass, Buffer& x) { pass.backend.clip_outliers(x, *mask, reach); }};
  };
  Stage stage = for_binned(setup.state.binning);
  stage.for_binned = for_binned;
  return stage;
}

Stage make_dynamic_background(StageSetup& setup) {
  setup.table.get("sigma", static_cast<double>(setup.in.plane.columns) / 8);
  return without_low_pass(setup, read_operation(setup),
                          [sigma = read_sigma(setup)](Shape shape, double factor) {
                            return LowPass::gaussian_blur(shape, sigma / factor);
                          });
}

Stage make_high_pass(StageSetup& setup) {
  const double sharpness = setup["sharpness"].number(1e-6, 1e3);
  return without_low_pass(setup, Removal::subtract, [=](Shape shape, double /*factor*/) {
    return LowPass::fourier(shape, sharpness);
  });
}

Stage make_blur(StageSetup& setup) {
  const Stage detail =
      without_low_pass(LowPass::gaussian_blur(filtered_shape(setup), read_sigma(setup))
                           .within(filter_masks(setup)(setup.state.binning)),
                       Removal::subtract);
  return self_adjoint([=](const Pass& pass, Buffer& x) {
    Buffer fine = pass.ops.copy(x);
    detail.forward(pass, fine);
    pass.ops.map(x, {Function::add, -1}, {&fine});
  });
}

}  // namespace

std::vector<StageKind> background_stages() {
  const StageKey masked{"masked", "false also reads the pixels outside detector.mask"};
  return {
      {"static_background",
       "Removes the scan's static background",
       {{"operation", R"("subtract" or "divide")", "subtract"}},
       make_static_background},
      {"dynamic_background",
       "Removes each image's smooth background, estimated by a Gaussian blur",
       {{"sigma", "in pixels; default: an eighth of the width"},
        {"operation", R"("subtract" or "divide")", "subtract"},
        masked},
       make_dynamic_background},
      {"clip_outliers",
       "Limits stray hits and hot pixels to a range around each image's mean",
       {{"limit", "in standard deviations, estimated from the mean absolute deviation", 5.0}},
       make_clip_outliers},
      {"high_pass",
       "Scales a wave of f cycles per image by 1 - exp(-sharpness f^2)",
       {{"sharpness", "EMsoft's hipassw", 0.05}, masked},
       make_high_pass},
      {"blur",
       "A Gaussian blur, with the image mirrored at its edges",
       {required_key("sigma", "its standard deviation in pixels"), masked},
       make_blur},
  };
}

}  // namespace kikudex

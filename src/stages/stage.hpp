#pragma once

#include <memory>
#include <optional>
#include <string>

#include "core/parameters.hpp"
#include "kernels/backend.hpp"

namespace kikudex {

/// One step applied to every image of a batch. Any number of threads may use it at once.
class Stage {
 public:
  virtual ~Stage() = default;

  virtual void apply(Backend& backend, Buffer& images) const = 0;

  /// Not empty for a stage that changes the bands themselves, so that simulated patterns must pass
  /// through it too to stay comparable; they come at the size at which they are compared. The text
  /// differs whenever the effect does.
  virtual std::string effect_on_simulated() const { return {}; }
};

/// What the images are like where a stage is being put in. A stage that changes that updates it.
struct StageContext {
  Backend& backend;
  Shape shape;
  std::optional<Matrix<float>> static_background;  ///< While the images still hold it unchanged.
  size_t binning = 1;                              ///< So far.
};

// Each reads and checks its own table, whose key "stage" chose it. pipeline.cpp lists them.

std::unique_ptr<Stage> make_static_background(Parameters& parameters, StageContext& context);
std::unique_ptr<Stage> make_dynamic_background(Parameters& parameters, StageContext& context);
std::unique_ptr<Stage> make_high_pass(Parameters& parameters, StageContext& context);
std::unique_ptr<Stage> make_equalize(Parameters& parameters, StageContext& context);
std::unique_ptr<Stage> make_bin(Parameters& parameters, StageContext& context);
std::unique_ptr<Stage> make_negate(Parameters& parameters, StageContext& context);

}  // namespace kikudex

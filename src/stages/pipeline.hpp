#pragma once

#include <memory>
#include <vector>

#include "stages/stage.hpp"

namespace kikudex {

/// Stages in a row.
class Pipeline {
 public:
  /// `stages` is a list of tables. Throws InputError for any that is wrong or does not fit.
  Pipeline(Parameters& stages, StageContext context);

  Shape input_shape() const { return input_shape_; }
  Shape output_shape() const { return output_shape_; }
  size_t binning() const { return binning_; }

  void apply(Backend& backend, Buffer& images) const;
  void apply_to_simulated(Backend& backend, Buffer& images) const;
  /// Empty if they pass through unchanged.
  std::string effect_on_simulated() const;

 private:
  std::vector<std::unique_ptr<Stage>> stages_;
  Shape input_shape_;
  Shape output_shape_;
  size_t binning_ = 1;
};

/// The stages that a scan gets unless its config lists others.
Parameters default_preprocessing(bool has_static_background);

}  // namespace kikudex

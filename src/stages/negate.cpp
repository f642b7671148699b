#include "stages/stage.hpp"

namespace kikudex {
namespace {

class Negate : public Stage {
 public:
  void apply(Backend& backend, Buffer& images) const override {
    std::vector<float> values = backend.download(images);
    for (float& value : values) value = -value;
    images = backend.upload(values, images.shape());
  }
};

}  // namespace

std::unique_ptr<Stage> make_negate(Parameters& parameters, StageContext& context) {
  parameters.allow_only({"stage"});
  context.static_background.reset();
  return std::make_unique<Negate>();
}

}  // namespace kikudex

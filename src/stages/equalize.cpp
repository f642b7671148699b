#include <algorithm>
#include <cstdint>

#include "stages/stage.hpp"

namespace kikudex {
namespace {

class Equalize : public Stage {
 public:
  explicit Equalize(size_t regions) : regions_(regions) {}

  void apply(Backend& backend, Buffer& images) const override {
    const size_t longest = std::max(images.shape().rows, images.shape().columns);
    backend.equalize(images, std::max<size_t>((longest + regions_) / (2 * regions_), 1));
  }

  std::string effect_on_simulated() const override {
    return "equalize " + std::to_string(regions_) + ";";
  }

 private:
  size_t regions_;
};

}  // namespace

std::unique_ptr<Stage> make_equalize(Parameters& parameters, StageContext& context) {
  context.static_background.reset();
  parameters.allow_only({"stage", "regions"});
  return std::make_unique<Equalize>(
      parameters.get("regions", std::int64_t{10}).whole_number(1, 1000));
}

}  // namespace kikudex

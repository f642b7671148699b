#include <fmt/format.h>

#include <algorithm>

#include "stages/stage.hpp"

namespace kikudex {
namespace {

class Bin : public Stage {
 public:
  explicit Bin(size_t factor) : factor_(factor) {}

  void apply(Backend& backend, Buffer& images) const override {
    images = backend.bin(images, factor_);
  }

 private:
  size_t factor_;
};

}  // namespace

std::unique_ptr<Stage> make_bin(Parameters& parameters, StageContext& context) {
  parameters.allow_only({"stage", "factor"});
  const Parameters& given =
      parameters.require("factor", "say how many pixels make one: factor = 2");
  const size_t factor = given.whole_number(1, 10000);
  const Shape binned{context.shape.rows / factor, context.shape.columns / factor};
  if (std::min(binned.rows, binned.columns) < 2) {
    given.fail(fmt::format("is {}, which leaves {} of {} pixels; use a smaller factor", factor,
                           to_string(binned), to_string(context.shape)));
  }
  auto stage = std::make_unique<Bin>(factor);
  if (context.static_background) {
    Buffer background = context.backend.upload(context.static_background->values(), context.shape);
    stage->apply(context.backend, background);
    context.static_background = Matrix<float>(binned);
    std::ranges::copy(context.backend.download(background),
                      context.static_background->values().begin());
  }
  context.shape = binned;
  context.binning *= factor;
  return stage;
}

}  // namespace kikudex

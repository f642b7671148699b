// Stages that count or add up.

#include <array>

#include "stages/parts.hpp"

namespace kikudex {

namespace {

enum class SumOver : std::uint8_t { image, row, channels, stack };

template <bool Mean>
Stage make_total(StageSetup& setup) {
  const auto over = setup["over"].choice<SumOver>({"image", "row", "channels", "stack"});
  const size_t size = setup.in.size();
  if (over == SumOver::stack) {
    setup.need_stack();
    const float share = Mean ? 1 / static_cast<float>(setup.state.stack.count) : 1;
    return {.forward =
                [=](const Pass& pass, Buffer& x) {
                  x = fold(pass.ops, x, size, 1);
                  pass.ops.map(x, {Function::affine, share});
                },
            .scope = Scope::summed};
  }
  const auto [rows, columns] = setup.in.plane;
  const size_t length = std::array{size, columns, setup.in.channels}[static_cast<size_t>(over)];
  const size_t inner = over == SumOver::channels ? rows * columns : 1;
  const float share = Mean ? 1 / static_cast<float>(length) : 1;
  setup.gives(over == SumOver::row ? ImageShape{setup.in.channels, {rows, 1}}
                                   : ImageShape{1, inner > 1 ? setup.in.plane : Shape{1, 1}});
  Stage stage{[=](const Pass& pass, Buffer& x) {
    x = pass.ops.reduce(x, Reduction::sum, length, inner);
    pass.ops.map(x, {Function::affine, share});
  }};
  if (!setup.state.training_seed) return stage;
  SparseMap spread(inner, length * inner);
  for (size_t i = 0; i < length * inner; ++i) spread.add(i, i % inner, share);
  stage.backward = sparse_stage(setup, spread).forward;
  return stage;
}

Stage make_histogram(StageSetup& setup) {
  const size_t count = setup["bins"].whole_number(1, 1 << 24), size = setup.in.size();
  const std::vector<double> range = setup.has("range")
                                        ? setup["range"].numbers({"low", "high"}, -1e30, 1e30)
                                        : std::vector{0.0, static_cast<double>(count)};
  const Bins bins{count, static_cast<float>(range[0]), static_cast<float>(range[1] - range[0]),
                  setup["half_width"].whole_number(0, 1 << 24)};
  if (bins.span <= 0) setup["range"].fail("must give the lower end first");
  setup.gives({1, {1, count}});
  return {[=](const Pass& pass, Buffer& x) { x = pass.ops.histogram(x, size, bins); }};
}

StageKey over_key() { return {"over", R"("image", "row", "channels" or "stack")", "image"}; }

}  // namespace

std::vector<StageKind> summary_stages() {
  return {

      {"sum",
       "The total of each image, of each row, of the channels, or of all images",
       {over_key()},
       make_total<false>},
      {"mean",
       "The mean of each image, of each row, of the channels, or of all images",
       {over_key()},
       make_total<true>},
      {"histogram",
       "Counts each image's values, each also in the bins nearby",
       {{"bins", "how many", 256},
        {"range", "[low, high], high itself left out; default: [0, bins]"},
        {"half_width", "how many bins to either side a value counts in", 0}},
       make_histogram},

  };
}

}  // namespace kikudex

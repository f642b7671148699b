// Stages that move, copy or blend values by fixed rules.

#include "stages/parts.hpp"

namespace kikudex {

namespace {

/// From [rows, columns] or [channels, rows, columns].
ImageShape read_sides(const Parameters& value, size_t most) {
  if (value.children().size() != 3) {
    const Extents sides = value.whole_numbers({"rows", "columns"}, 1, most);
    return {1, {sides[0], sides[1]}};
  }
  const Extents sides = value.whole_numbers({"channels", "rows", "columns"}, 1, most);
  return {sides[0], {sides[1], sides[2]}};
}

template <bool Tiles>
Stage make_expand(StageSetup& setup) {
  const ImageShape factors = read_sides(setup["factors"], 1'000'000);
  const auto [rows, columns] = setup.in.plane;
  const Shape plane{rows * factors.plane.rows, columns * factors.plane.columns};
  setup.gives({setup.in.channels * factors.channels, plane});
  // If the channels stay as they are, one map serves each.
  const size_t channels = factors.channels == 1 ? 1 : setup.in.channels;
  const auto origin = [](size_t place, size_t extent, size_t factor) {
    return Tiles ? place % extent : place / factor;
  };
  const size_t outputs = channels * factors.channels * plane.size();
  SparseMap map(channels * rows * columns, outputs);
  for (size_t i = 0; i < outputs; ++i) {
    const size_t channel = origin(i / plane.size(), channels, factors.channels);
    const size_t row = origin(i % plane.size() / plane.columns, rows, factors.plane.rows);
    map.add(i, (channel * rows + row) * columns +
                   origin(i % plane.columns, columns, factors.plane.columns));
  }
  return sparse_stage(setup, map);
}

Stage make_reshape(StageSetup& setup) {
  const ImageShape out = read_sides(setup["shape"], StageSetup::most_values);
  setup.gives(out);
  if (out.size() != setup.in.size()) setup.misfit("needs as many values as in " + to_string(out));
  return self_adjoint([](const Pass&, Buffer&) {});
}

Stage make_resize(StageSetup& setup) {
  const Shape from = setup.in.plane, to = setup.shape("shape");
  setup.gives({setup.in.channels, to});
  SparseMap map(from.size(), to.size());
  add_resizing(map, {0, from.columns, from}, {0, to.columns, to});
  return sparse_stage(setup, map);
}

Stage make_grey(StageSetup& setup) {
  setup.gives({1, setup.in.plane});
  return luma_stage(setup);
}

StageKey factors_key() {
  return required_key("factors", "[rows, columns] or [channels, rows, columns]");
}

}  // namespace

std::vector<StageKind> rearranging_stages() {
  return {

      {"repeat", "Enlarges by repeating each value: a a b b", {factors_key()}, make_expand<false>},
      {"tile", "Enlarges by repeating the whole: a b a b", {factors_key()}, make_expand<true>},
      {"reshape",
       "The same values in another shape",
       {required_key("shape", "[rows, columns] or [channels, rows, columns]")},
       make_reshape},
      {"resize",
       "To any size, by area-weighted means",
       {required_key("shape", "[rows, columns]")},
       make_resize},
      {"grey", "0.299 red + 0.587 green + 0.114 blue", {}, make_grey},

  };
}

}  // namespace kikudex

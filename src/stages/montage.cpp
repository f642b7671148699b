// Stages that find the order of shuffled tiles, and restore it. Tiles are numbered row by row.

#include <fmt/format.h>
#include <algorithm>
#include <cmath>
#include <numeric>
#include "stages/parts.hpp"

namespace kikudex {

namespace {

constexpr size_t seam_length = 64;

Shape searchable(const StageSetup& setup, Shape grid) {
  if (grid.size() > TensorOps::most_tiles) {
    setup["grid"].fail(fmt::format("has {} tiles, too many to try every order; the limit is {}",
                                   grid.size(), TensorOps::most_tiles));
  }
  return grid;
}

/// Where a tile lies. Rows and columns that are left over belong to none.
PlaneBlock tile_block(Shape plane, Shape grid, size_t tile) {
  const Shape shape{plane.rows / grid.rows, plane.columns / grid.columns};
  return {tile / grid.columns * shape.rows * plane.columns + tile % grid.columns * shape.columns,
          plane.columns, shape};
}

Shape read_grid(const StageSetup& setup) {
  const Shape grid = setup.shape("grid");
  if (tile_block(setup.in.plane, grid, 0).shape.size() == 0) {
    setup.misfit(fmt::format("takes {} tiles", to_string(grid)));
  }
  return grid;
}

/// From square tiles, one after another, to the steps across each seam that a pair could have.
SparseMap seam_steps(size_t tiles) {
  constexpr size_t area = seam_length * seam_length;
  SparseMap map(tiles * area, 2 * tiles * tiles * seam_length);
  size_t output = 0;
  for (const auto& [along, across] : {std::pair{seam_length, size_t{1}}, {1, seam_length}}) {
    for (size_t pair = 0; pair < tiles * tiles; ++pair) {
      for (size_t i = 0; i < seam_length; ++i, ++output) {
        map.add(output, pair / tiles * area + i * along + (seam_length - 1) * across);
        map.add(output, pair % tiles * area + i * along, -1);
      }
    }
  }
  return map;
}

Stage seam_stage(const StageSetup& setup, Shape grid) {
  constexpr size_t area = seam_length * seam_length;
  SparseMap squares(setup.in.plane.size(), grid.size() * area);
  for (size_t tile = 0; tile < grid.size(); ++tile) {
    add_resizing(squares, tile_block(setup.in.plane, grid, tile),
                 {tile * area, seam_length, {seam_length, seam_length}});
  }
  const Stage steps = linear_pair(linear_pair(luma_stage(setup), sparse_stage(setup, squares)),
                                  sparse_stage(setup, seam_steps(grid.size())));
  return {[=](const Pass& pass, Buffer& x) {
    steps.forward(pass, x);
    pass.ops.map(x, {Function::multiply});
    x = pass.ops.reduce(x, Reduction::sum, seam_length, 1);
  }};
}

Stage make_seam_costs(StageSetup& setup) {
  const Shape grid = read_grid(setup);
  if (grid.size() > 400) setup["grid"].fail("has over 400 tiles; compare parts of the montage");
  setup.gives({2, {grid.size(), grid.size()}});
  return seam_stage(setup, grid);
}

Stage make_arrange(StageSetup& setup) {
  const Shape grid = searchable(setup, setup.shape("grid"));
  const ImageShape costs{2, {grid.size(), grid.size()}};
  if (setup.in != costs) setup.misfit("takes seam costs, " + to_string(costs));
  setup.gives({1, grid});
  return {[=](const Pass& pass, Buffer& x) { x = pass.ops.arrange(x, grid); }};
}

/// For `planes` planes; each of the orders serves an equal share of them.
SparseMap tile_moves(Shape plane, size_t planes, Shape grid, std::span<const float> orders) {
  SparseMap map(planes * plane.size(), planes * plane.size());
  const Shape tile = tile_block(plane, grid, 0).shape;
  for (size_t i = 0; i < map.inputs(); ++i) {
    const size_t row = i % plane.size() / plane.columns / tile.rows,
                 column = i % plane.columns / tile.columns;
    if (row >= grid.rows || column >= grid.columns) {
      map.add(i, i);
      continue;
    }
    const size_t slot = row * grid.columns + column;
    const size_t image = i / plane.size() / (planes * grid.size() / orders.size());
    const auto source = static_cast<size_t>(orders[image * grid.size() + slot]);
    map.add(i, i + tile_block(plane, grid, source).start - tile_block(plane, grid, slot).start);
  }
  return map;
}

Stage make_reassemble(StageSetup& setup) {
  const Shape grid = read_grid(setup), plane = setup.in.plane;
  if (setup.has("order")) {
    const Tensor order = setup.array("order");
    std::vector<float> tiles(grid.size()), sorted = order.values;
    std::iota(tiles.begin(), tiles.end(), 0.0F);
    std::erase_if(sorted, [](float value) { return std::isnan(value); });
    std::ranges::sort(sorted);
    if (sorted != tiles || order.values.size() != tiles.size()) {
      setup["order"].fail(fmt::format("must hold each of 0 to {} once", grid.size() - 1));
    }
    return sparse_stage(setup, tile_moves(plane, 1, grid, order.values));
  }
  const Stage seams = seam_stage(setup, searchable(setup, grid));
  return {[=](const Pass& pass, Buffer& x) {
    Buffer costs = pass.ops.copy(x);
    seams.forward(pass, costs);
    const std::vector<float> orders = pass.backend.download(pass.ops.arrange(costs, grid));
    x = pass.ops.gather(x, tile_moves(plane, x.count(), grid, orders).upload(pass.backend));
  }};
}

StageKey grid_key() { return required_key("grid", "[rows, columns] of tiles"); }

}  // namespace

std::vector<StageKind> montage_stages() {
  return {

      {"seam_costs",
       "Two tables: the cost of tile a left of tile b, and of a above b",
       {grid_key()},
       make_seam_costs},
      {"arrange",
       "From seam costs, the tile for each slot, by trying every order",
       {grid_key()},
       make_arrange},
      {"reassemble",
       "Puts a montage's tiles in order",
       {grid_key(), {"order", "the tile for each slot; default: the order of least seam cost"}},
       make_reassemble},

  };
}

}  // namespace kikudex

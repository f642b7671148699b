#include "scan/grid.hpp"

#include <gmock/gmock.h>

#include <cmath>

#include "scan/pattern_source.hpp"

namespace kikudex {
namespace {

using testing::ElementsAre;

TEST(Grid, NumbersPointsRowByRow) {
  const Grid trimmed(Lattice::hexagonal_trimmed, {3, 3}, {0.5, 2});
  EXPECT_EQ(trimmed.size(), 8);
  EXPECT_EQ(trimmed.point(2, 1), 6);
  EXPECT_EQ(trimmed.position(4).x, 3);
  EXPECT_EQ(trimmed.position(4).y, 0.5);
  EXPECT_EQ(trimmed.position(5).x, 0);
  EXPECT_THAT(trimmed.points_in({1, 1, {2, 2}}), ElementsAre(4, 6, 7));
  EXPECT_EQ(trimmed.count_in({1, 2, {1, 1}}), 0);
  EXPECT_EQ(Grid(Lattice::square, {3, 3}, {0.5, 2}).position(4).x, 2);
}

TEST(Grid, NeighboursAreThePointsOneStepAwayThatAreNoHoles) {
  for (const Lattice lattice : {Lattice::square, Lattice::hexagonal, Lattice::hexagonal_trimmed}) {
    for (const Shape shape : {Shape{5, 6}, Shape{4, 2}, Shape{1, 7}}) {
      Grid grid(lattice, shape, {lattice == Lattice::square ? 1 : std::sqrt(0.75), 1});
      grid.add_holes(3, 2);
      for (size_t point = 0; point < grid.size(); ++point) {
        std::vector<size_t> expected;
        for (size_t other = 0; other < grid.size(); ++other) {
          const Micrometres a = grid.position(point), b = grid.position(other);
          const bool near = std::abs(std::hypot(a.x - b.x, a.y - b.y) - 1) < 1e-9;
          if (near && other != 3 && other != 4) expected.push_back(other);
        }
        EXPECT_EQ(grid.neighbours(point), expected) << to_string(shape) << ", point " << point;
      }
    }
  }
}

TEST(Tiles, CoverARegionOnceWithinTheirSize) {
  const Grid grid(Lattice::hexagonal_trimmed, {40, 50}, {1, 1});
  for (const Block& region : {grid.whole(), Block{3, 5, {1, 45}}, Block{2, 49, {37, 1}}}) {
    for (const size_t size : {1, 10, 64, 5000}) {
      std::vector<size_t> covered;
      for (const Block& tile : make_tiles(region, size)) {
        EXPECT_LE(tile.shape.size(), size);
        for (const size_t point : grid.points_in(tile)) covered.push_back(point);
      }
      std::ranges::sort(covered);
      EXPECT_EQ(covered, grid.points_in(region));
    }
  }
}

TEST(Tiles, AreSquareOnAMapAndLongOnALine) {
  EXPECT_EQ(compact_shape(4096, {1000, 1000}), (Shape{64, 64}));
  EXPECT_EQ(compact_shape(4096, {1, 100000}), (Shape{1, 4096}));
  EXPECT_EQ(compact_shape(4096, {100000, 2}), (Shape{2048, 2}));
}

TEST(Flip, MirrorsEachImageOfAStack) {
  const auto after_flip = [](Flip flip) {
    std::vector<float> pixels{0, 0, 0, 0, 0, 0, 1, 2, 3, 4, 5, 6};
    flip_images(pixels, {2, 3}, flip);
    return std::vector<float>(pixels.begin() + 6, pixels.end());
  };
  EXPECT_THAT(after_flip(Flip::none), ElementsAre(1, 2, 3, 4, 5, 6));
  EXPECT_THAT(after_flip(Flip::vertical), ElementsAre(4, 5, 6, 1, 2, 3));
  EXPECT_THAT(after_flip(Flip::horizontal), ElementsAre(3, 2, 1, 6, 5, 4));
  EXPECT_THAT(after_flip(Flip::both), ElementsAre(6, 5, 4, 3, 2, 1));
}

}  // namespace
}  // namespace kikudex

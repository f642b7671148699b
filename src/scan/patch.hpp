#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "scan/grid.hpp"

namespace kikudex {

/// A block of the map, with the ring of neighbouring points around it. The points that are not
/// holes are numbered from 0 in rising order. Such a number is called a place.
class Patch {
 public:
  /// Rows and columns from the block's first point.
  struct Offset {
    std::ptrdiff_t row = 0;
    std::ptrdiff_t column = 0;
  };

  Patch(const Grid& grid, const Block& block);

  /// The most places that a block of this shape has.
  static size_t most_places(Shape block, Shape map);

  const Block& block() const { return block_; }
  /// The point of the grid at each place.
  std::span<const size_t> points() const { return points_; }
  /// The places inside the block.
  std::span<const size_t> own() const { return own_; }
  Offset offset(size_t place) const { return offsets_[place]; }
  /// None for a hole, and for anything outside the block.
  std::optional<size_t> own_at(Offset offset) const;
  /// Calls `visit` with each of its own places in a square around an offset.
  template <class Visit>
  void around(Offset middle, std::ptrdiff_t radius, const Visit& visit) const {
    for (std::ptrdiff_t row = middle.row - radius; row <= middle.row + radius; ++row) {
      for (std::ptrdiff_t column = middle.column - radius; column <= middle.column + radius;
           ++column) {
        if (const std::optional<size_t> place = own_at({row, column})) visit(*place);
      }
    }
  }
  /// As places, those in the ring included. It is empty for a place in the ring.
  std::span<const size_t> neighbours(size_t place) const {
    return std::span(neighbours_)
        .subspan(first_neighbour_[place], first_neighbour_[place + 1] - first_neighbour_[place]);
  }

 private:
  static constexpr size_t none = SIZE_MAX;

  bool holds(Offset offset) const;

  Block block_;
  std::vector<size_t> points_, own_;
  std::vector<Offset> offsets_;
  Matrix<size_t> places_;  ///< The block's first point is at row 1 and column 1.
  std::vector<size_t> neighbours_, first_neighbour_{0};
};

/// Cuts a block into nearly equal, nearly square ones of at most `points` points, row by row.
std::vector<Block> split_evenly(const Block& block, size_t points);

/// The smallest block that holds both.
Block around_both(const Block& a, const Block& b);

/// None if they share no point.
std::optional<Block> overlap(const Block& a, const Block& b);

}  // namespace kikudex

#pragma once

#include <vector>

#include "kernels/mask.hpp"

namespace kikudex::cpu {

/// The row and column of each pixel in use, for SIMD loops that run across the ends of rows. Both
/// lists are padded with zeros to whole blocks.
struct PixelList {
  static constexpr size_t block = 256;

  explicit PixelList(Shape shape) : PixelList(shape, {{0, shape.size()}}, shape.size()) {}
  explicit PixelList(const Mask& mask) : PixelList(mask.shape(), mask.runs(), mask.count()) {}

  size_t count;
  std::vector<float> rows;
  std::vector<float> columns;

 private:
  PixelList(Shape shape, const std::vector<Mask::Run>& runs, size_t used)
      : count(used), rows(round_up(used, block)), columns(rows.size()) {
    const auto width = static_cast<int>(shape.columns);
    size_t place = 0;
    for (const Mask::Run& run : runs) {
      auto row = static_cast<int>(run.first / shape.columns);
      auto column = static_cast<int>(run.first % shape.columns);
      for (const size_t end = place + run.count; place < end; ++place) {
        rows[place] = static_cast<float>(row);
        columns[place] = static_cast<float>(column);
        if (++column == width) {
          column = 0;
          ++row;
        }
      }
    }
  }
};

}  // namespace kikudex::cpu

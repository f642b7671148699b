#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>
#include "core/matrix.hpp"
#include "core/parameters.hpp"
#include "kikudex/pipeline.hpp"

namespace kikudex {

using Extents = std::vector<size_t>;

size_t size_of(const Extents& extents);
/// Such as "2 x 5 x 317".
std::string extents_text(const Extents& extents);

/// Of one image. In a Buffer each of its channels is an item.
struct ImageShape {
  size_t channels = 1;
  Shape plane;

  size_t size() const { return channels * plane.size(); }
  bool operator==(const ImageShape&) const = default;
};

/// Without the channels if there is only one.
std::string to_string(const ImageShape& image);

struct StackShape {
  size_t count = 0;  ///< 0 if the images come a few at a time, and in no order.
  ImageShape image;

  /// From (W), (H, W), (N, H, W) or (N, C, H, W).
  static StackShape of(Extents extents);
  /// A lone channel has no axis, unless the array that the stack was made from had one.
  Extents extents(size_t original_rank = 0) const;
};

/// An array that is read piece by piece. Any thread may read.
struct ArraySource {
  Extents extents;
  /// Fills the values from that place on. Both ends lie between slices of the first axis.
  std::function<void(size_t, std::span<float>)> read;
  std::vector<std::filesystem::path> files{};
  std::optional<Matrix<float>> static_background{};  ///< Of a scan.

  static ArraySource holding(Tensor tensor);
  /// The values must outlive the source.
  static ArraySource viewing(const Tensor& tensor);
  Tensor read_all() const;
};

/// A number, or lists nested to any depth.
Tensor inline_array(const Parameters& value);

/// How stages reach the files that their tables name.
struct StageFiles {
  /// From a table such as { file, dataset }.
  std::function<ArraySource(Parameters&)> array;
  /// The list of stages in a file that `train` wrote.
  std::function<Parameters(const std::filesystem::path&)> network;
};

}  // namespace kikudex

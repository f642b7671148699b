#include "stages/arrays.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <algorithm>
#include <limits>
#include <memory>
#include <numeric>

namespace kikudex {

namespace {

void take_values(const Parameters& value, size_t axis, Tensor& tensor) {
  constexpr double largest = std::numeric_limits<float>::max();
  if (axis == tensor.shape.size()) {
    tensor.values.push_back(static_cast<float>(value.number(-largest, largest)));
    return;
  }
  if (!value.is_list() || value.children().size() != tensor.shape[axis]) {
    value.fail(
        fmt::format("must be a list of {}, like the first list at this level", tensor.shape[axis]));
  }
  for (const Parameters& item : value.children()) take_values(item, axis + 1, tensor);
}

}  // namespace

size_t size_of(const Extents& extents) {
  return std::accumulate(extents.begin(), extents.end(), size_t{1}, std::multiplies());
}

std::string extents_text(const Extents& extents) {
  return extents.empty() ? "one number" : fmt::format("{}", fmt::join(extents, " x "));
}

std::string to_string(const ImageShape& image) {
  if (image.channels == 1) return to_string(image.plane);
  return fmt::format("{} channels of {}", image.channels, to_string(image.plane));
}

StackShape StackShape::of(Extents extents) {
  if (extents.size() == 3) extents.insert(extents.begin() + 1, 1);
  extents.insert(extents.begin(), 4 - extents.size(), 1);
  return {extents[0], {extents[1], {extents[2], extents[3]}}};
}

Extents StackShape::extents(size_t original_rank) const {
  const auto [rows, columns] = image.plane;
  if (image.channels == 1 && original_rank < 4) return {count, rows, columns};
  return {count, image.channels, rows, columns};
}

ArraySource ArraySource::viewing(const Tensor& tensor) {
  return {tensor.shape, [&tensor](size_t first, std::span<float> values) {
            std::copy_n(&tensor.values[first], values.size(), values.begin());
          }};
}

ArraySource ArraySource::holding(Tensor tensor) {
  const auto held = std::make_shared<const Tensor>(std::move(tensor));
  return {held->shape, [held](size_t first, std::span<float> values) {
            std::copy_n(&held->values[first], values.size(), values.begin());
          }};
}

Tensor ArraySource::read_all() const {
  Tensor tensor{extents, std::vector<float>(size_of(extents))};
  read(0, tensor.values);
  return tensor;
}

Tensor inline_array(const Parameters& value) {
  Tensor tensor;
  for (const Parameters* list = &value; list->is_list(); list = &list->children().front()) {
    if (list->children().empty()) list->fail("is empty; it must hold numbers");
    if (tensor.shape.size() == 4)
      value.fail("is nested too deeply; an array has at most four axes");
    tensor.shape.push_back(list->children().size());
  }
  take_values(value, 0, tensor);
  return tensor;
}

}  // namespace kikudex

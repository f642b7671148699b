#pragma once

#include <memory>
#include <utility>

#include "core/matrix.hpp"

namespace kikudex {

/// A stack of float32 images, or of rows, held wherever the Backend that made it works best.
/// Only that back end can reach the values.
class Buffer {
 public:
  class Storage {
   public:
    virtual ~Storage() = default;
  };

  Buffer() = default;
  Buffer(size_t count, Shape shape, std::unique_ptr<Storage> storage)
      : count_(count), shape_(shape), storage_(std::move(storage)) {}

  size_t count() const { return count_; }
  /// Of one item. A row is 1 x length.
  Shape shape() const { return shape_; }
  size_t size() const { return count_ * shape_.size(); }
  Storage& storage() const { return *storage_; }

  /// Cuts the same values into items of another shape, whose size divides their number.
  void reshape(Shape shape) {
    count_ = size() / shape.size();
    shape_ = shape;
  }

 private:
  size_t count_ = 0;
  Shape shape_;
  std::unique_ptr<Storage> storage_;
};

}  // namespace kikudex

#pragma once

#include <hwy/aligned_allocator.h>

#include <algorithm>
#include <new>
#include <span>

#include "kernels/buffer.hpp"

namespace kikudex::cpu {

class HostStorage : public Buffer::Storage {
 public:
  explicit HostStorage(size_t size)
      : values_(hwy::AllocateAligned<float>(std::max<size_t>(size, 1))), size_(size) {
    if (!values_) throw std::bad_alloc();
  }

  std::span<const float> read() const { return {values_.get(), size_}; }
  /// A back end that keeps a copy elsewhere learns here that it is out of date.
  virtual std::span<float> write() { return {values_.get(), size_}; }

 private:
  hwy::AlignedFreeUniquePtr<float[]> values_;
  size_t size_;
};

inline std::span<const float> read(const Buffer& buffer) {
  return dynamic_cast<const HostStorage&>(buffer.storage()).read();
}

inline std::span<float> write(Buffer& buffer) {
  return dynamic_cast<HostStorage&>(buffer.storage()).write();
}

/// Item `index` of what read() or write() gave.
template <class T>
std::span<T> item(std::span<T> values, const Buffer& buffer, size_t index) {
  return values.subspan(index * buffer.shape().size(), buffer.shape().size());
}

}  // namespace kikudex::cpu

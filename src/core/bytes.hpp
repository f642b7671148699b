// Plain values as bytes, in the order of the machine.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>
#include <utility>
#include <vector>

#include "core/matrix.hpp"
#include "kikudex/errors.hpp"

namespace kikudex {

struct ByteWriter {
  /// Their number, and then the values.
  template <class T>
  void put_all(std::span<const T> values) {
    static_assert(std::is_trivially_copyable_v<T>);
    const std::uint64_t count = values.size();
    for (const auto part : {std::as_bytes(std::span(&count, 1)), std::as_bytes(values)}) {
      bytes.insert(bytes.end(), part.begin(), part.end());
    }
  }

  std::vector<std::byte> bytes;
};

class ByteReader {
 public:
  explicit ByteReader(std::span<const std::byte> bytes) : rest_(bytes) {}

  template <class T>
  std::vector<T> take_all() {
    const std::span<const std::byte> bytes = take_values(sizeof(T));
    std::vector<T> values(bytes.size() / sizeof(T));
    std::ranges::copy(bytes, std::as_writable_bytes(std::span(values)).begin());
    return values;
  }

  template <class T>
  Matrix<T> take_matrix(size_t rows) {
    const std::span<const std::byte> values = take_values(sizeof(T));
    Matrix<T> matrix({rows, rows > 0 ? values.size() / sizeof(T) / rows : 0});
    std::ranges::copy(values.first(matrix.values().size_bytes()),
                      std::as_writable_bytes(matrix.values()).begin());
    return matrix;
  }

 private:
  std::span<const std::byte> take_values(size_t size) {
    std::uint64_t count = 0;
    std::memcpy(&count, take(1, sizeof count), sizeof count);
    return {take(count, size), count * size};
  }

  const std::byte* take(size_t count, size_t size) {
    if (count > rest_.size() / size)
      throw RunError("saved progress or a cache entry is incomplete; delete it");
    return std::exchange(rest_, rest_.subspan(count * size)).data();
  }

  std::span<const std::byte> rest_;
};

}  // namespace kikudex

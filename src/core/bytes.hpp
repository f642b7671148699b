// Plain values as bytes, in the order of the machine.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>
#include <utility>
#include <vector>

#include "core/error.hpp"
#include "core/matrix.hpp"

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
    std::uint64_t count = 0;
    std::memcpy(&count, take(1, sizeof count), sizeof count);
    const std::byte* first = take(count, sizeof(T));
    std::vector<T> values(count);
    if (count > 0) std::memcpy(values.data(), first, count * sizeof(T));
    return values;
  }

  template <class T>
  Matrix<T> take_matrix(size_t rows) {
    const std::vector<T> values = take_all<T>();
    Matrix<T> matrix({rows, rows > 0 ? values.size() / rows : 0});
    std::copy_n(values.begin(), matrix.shape().size(), matrix.values().begin());
    return matrix;
  }

 private:
  const std::byte* take(size_t count, size_t size) {
    if (count > rest_.size() / size)
      throw RunError("stored work is shorter than it says; delete it");
    return std::exchange(rest_, rest_.subspan(count * size)).data();
  }

  std::span<const std::byte> rest_;
};

}  // namespace kikudex

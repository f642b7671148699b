#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

namespace kikudex {

using std::size_t;

constexpr size_t divide_up(size_t value, size_t step) { return (value + step - 1) / step; }
constexpr size_t round_up(size_t value, size_t step) { return divide_up(value, step) * step; }

/// The extent of an image, a map or a matrix.
struct Shape {
  size_t rows = 0;
  size_t columns = 0;

  constexpr size_t size() const { return rows * columns; }
  bool operator==(const Shape&) const = default;
};

inline std::string to_string(Shape shape) {
  return std::to_string(shape.rows) + " x " + std::to_string(shape.columns);
}

/// A dense row-major matrix.
template <class T>
class Matrix {
 public:
  Matrix() = default;
  explicit Matrix(Shape shape, T fill = T{}) : shape_(shape), values_(shape.size(), fill) {}

  Shape shape() const { return shape_; }
  size_t rows() const { return shape_.rows; }
  size_t columns() const { return shape_.columns; }

  T& operator()(size_t r, size_t c) { return values_[r * columns() + c]; }
  const T& operator()(size_t r, size_t c) const { return values_[r * columns() + c]; }

  std::span<T> row(size_t r) { return values().subspan(r * columns(), columns()); }
  std::span<const T> row(size_t r) const { return values().subspan(r * columns(), columns()); }

  std::span<T> values() { return values_; }
  std::span<const T> values() const { return values_; }

  bool operator==(const Matrix&) const = default;

 private:
  Shape shape_;
  std::vector<T> values_;
};

template <class T>
Matrix<T> transposed(const Matrix<T>& matrix) {
  Matrix<T> result({matrix.columns(), matrix.rows()});
  for (size_t r = 0; r < matrix.rows(); ++r) {
    for (size_t c = 0; c < matrix.columns(); ++c) result(c, r) = matrix(r, c);
  }
  return result;
}

}  // namespace kikudex

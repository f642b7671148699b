#pragma once

#include <cstdint>
#include <vector>
#include "kernels/buffer.hpp"

namespace kikudex {

/// A function of a value x, a second operand b, and the constants p and q. NaN stays NaN, except in
/// `fill`, `equal` and `grade`.
enum class Function : std::uint8_t {
  fill,           ///< p
  affine,         ///< p x + q
  add,            ///< x + p b
  multiply,       ///< p x b
  divide,         ///< x / b
  clip,           ///< x, kept from p to q
  inside,         ///< x where p < b < q, else 0
  gate,           ///< x where b > 0, else p x
  exponential,    ///< e^x
  power,          ///< x^p where x > 0, else 0
  sigmoid,        ///< 1 / (1 + e^-x)
  sigmoid_slope,  ///< x b (1 - b)
  equal,          ///< 1 where x = b, else 0
  grade,          ///< The Grade of x against the reference b, with tolerance p and floor q
};

enum class Grade : std::uint8_t { below_floor, passed, failed, one_sided, not_a_number };

struct Formula {
  Function function = Function::fill;
  float p = 1;
  float q = 0;
};

/// Value i meets values[((i + offset) div repeat) mod size]; or itself, if there are no values.
struct Broadcast {
  const Buffer* values = nullptr;
  size_t repeat = 1;
  size_t offset = 0;
};

/// All pass NaN on.
enum class Reduction : std::uint8_t { sum, minimum, maximum };

/// Which factor of a product is stored as its transpose.
enum class Transposed : std::uint8_t { neither, first, second };

/// The geometry of a correlation, for images of `inputs` channels that are zero outside:
///
///     out[o, y, x] = sum over c, v, u of
///                    weights[place(c, o, v, u)] in[c, y + v dilation - top, x + u dilation - left]
struct Window {
  size_t inputs = 1;
  size_t outputs = 1;
  Shape in{};
  Shape out{};
  Shape kernel{};
  size_t dilation = 1;
  std::int64_t top = 0;
  std::int64_t left = 0;
  bool flipped = false;  ///< Each kernel is stored rotated by 180 degrees.
  bool swapped = false;  ///< The weights are stored as [o, c, v, u], not as [c, o, v, u].

  size_t place(size_t c, size_t o, size_t v, size_t u) const {
    const size_t tap = v * kernel.columns + u;
    return (swapped ? o * inputs + c : c * outputs + o) * kernel.size() +
           (flipped ? kernel.size() - 1 - tap : tap);
  }
  size_t weight_count() const { return inputs * outputs * kernel.size(); }
  /// How much larger than the output the part of the input is that it reads.
  Shape margin() const { return {(kernel.rows - 1) * dilation, (kernel.columns - 1) * dilation}; }
  /// With the same weights, this gives the gradient of the input.
  Window adjoint() const {
    return {outputs,
            inputs,
            out,
            in,
            kernel,
            dilation,
            static_cast<std::int64_t>(margin().rows) - top,
            static_cast<std::int64_t>(margin().columns) - left,
            !flipped,
            !swapped};
  }
};

enum class Pooling : std::uint8_t {
  mean,
  minimum,
  /// At the size of the input: 1 at each block's first minimum, or first NaN, and 0 elsewhere.
  mark_minimum,
};

/// A sparse linear map of `inputs` values to `outputs`; see taps.hpp. Both buffers have a row of
/// `outputs` for each term of the longest sum.
struct Taps {
  size_t inputs = 0;
  size_t outputs = 0;
  Buffer places;   ///< The bits of 32-bit integers.
  Buffer weights;  ///< Zero where a sum has no more terms.
};

/// Value x falls into bin floor((x - low) count / span), and also counts in the `half_width` bins
/// either side of that, even from outside the range.
struct Bins {
  size_t count = 1;
  float low = 0;
  float span = 1;
  size_t half_width = 0;
};

/// The basic operations from which the general stages are composed. Backend provides them, and its
/// rules apply. They treat a buffer as a flat run of values; only `pool` uses its shape. An item's
/// result never depends on its place in a buffer.
class TensorOps {
 public:
  static constexpr size_t most_tiles = 12;

  virtual ~TensorOps() = default;

  virtual Buffer copy(const Buffer& x) = 0;

  /// In place. The second operand may be x itself.
  virtual void map(Buffer& x, Formula formula, Broadcast b) = 0;
  void map(Buffer& x, Formula formula) { map(x, formula, {}); }

  /// out[o, i] from all x[o, l, i], for l below `length` and i below `inner`. The last l may be
  /// incomplete.
  virtual Buffer reduce(const Buffer& x, Reduction reduction, size_t length, size_t inner) = 0;

  /// The matrix product, of that shape.
  virtual Buffer product(const Buffer& a, const Buffer& b, Shape shape, Transposed transposed) = 0;

  virtual Buffer correlate(const Buffer& x, const Buffer& weights, const Window& window) = 0;
  /// The gradient of the weights, summed over the images, from that of the output.
  virtual Buffer weight_gradient(const Buffer& x, const Buffer& gradient, const Window& window) = 0;

  /// Over square blocks. Incomplete blocks at the right and the bottom are dropped.
  virtual Buffer pool(const Buffer& x, Pooling pooling, size_t size) = 0;

  /// Applies the map to each run of taps.inputs values.
  virtual Buffer gather(const Buffer& x, const Taps& taps) = 0;

  /// Of each run of `length` values, which is below 2^31. Counts are integers until they are
  /// stored.
  virtual Buffer histogram(const Buffer& x, size_t length, const Bins& bins) = 0;

  /// `costs` holds pairs of square tables: of tile a left of tile b, and of a above b. For each
  /// pair, the tile in each slot of the grid that makes the least total, of all orders. Of equal
  /// totals the first in lexicographic order wins.
  virtual Buffer arrange(const Buffer& costs, Shape grid) = 0;
};

/// The order of `tiles` tiles that has this rank in lexicographic order.
std::vector<size_t> nth_order(std::uint64_t rank, size_t tiles);

}  // namespace kikudex

#include "kernels/cpu/tensor/tensors.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>

#include <bit>
#include "kernels/cpu/cpu_backend.hpp"
#include "kernels/cpu/host_storage.hpp"
#include "kernels/cpu/products.hpp"
#include "kernels/cpu/simd.hpp"

namespace kikudex::cpu {
namespace {

/// Whether `value` takes the place of the minimum so far. The first NaN stays.
bool undercuts(float value, float lowest) { return !(value >= lowest) && !std::isnan(lowest); }

double combine(Reduction reduction, double so_far, float value) {
  if (reduction == Reduction::sum) return so_far + value;
  const bool wins = reduction == Reduction::minimum ? value < so_far : value > so_far;
  return wins || std::isnan(value) ? value : so_far;
}

float reduce_run(std::span<const float> values, Reduction reduction) {
  if (reduction == Reduction::sum) return static_cast<float>(moments(values, 0).sum);
  if (const Range found = range(values); found.finite) {
    return reduction == Reduction::minimum ? found.lowest : found.highest;
  }
  double extreme = values[0];
  for (const float value : values) extreme = combine(reduction, extreme, value);
  return static_cast<float>(extreme);
}

std::vector<float> transpose(std::span<const float> values, size_t rows) {
  const size_t columns = values.size() / rows;
  std::vector<float> reordered(values.size());
  for (size_t r = 0; r < rows; ++r) {
    for (size_t c = 0; c < columns; ++c) reordered[c * rows + r] = values[r * columns + c];
  }
  return reordered;
}

void pool_minima(std::span<const float> image, Shape shape, size_t size, std::span<float> out) {
  const size_t columns = shape.columns / size;
  std::vector<float> lowest(columns * size);
  for (size_t r = 0; r < shape.rows / size; ++r) {
    const float* top = &image[r * size * shape.columns];
    std::copy_n(top, lowest.size(), lowest.begin());
    for (size_t y = 1; y < size; ++y) keep_lower(lowest, top + y * shape.columns);
    // Each round doubles the run of columns that a value stands for.
    for (size_t run = 1; run < size; run += std::min(run, size - run)) {
      const size_t step = std::min(run, size - run);
      keep_lower(std::span(lowest).first(lowest.size() - step), &lowest[step]);
    }
    for (size_t c = 0; c < columns; ++c) out[r * columns + c] = lowest[c * size];
  }
}

void mark_minima(std::span<const float> image, Shape shape, size_t size, std::span<float> out) {
  std::ranges::fill(out, 0.0F);
  for (size_t r = 0; r + size <= shape.rows; r += size) {
    for (size_t c = 0; c + size <= shape.columns; c += size) {
      size_t best = r * shape.columns + c;
      for (size_t y = r; y < r + size; ++y) {
        for (size_t i = y * shape.columns + c; i < y * shape.columns + c + size; ++i) {
          if (undercuts(image[i], image[best])) best = i;
        }
      }
      out[best] = 1;
    }
  }
}

/// Goes through the orders depth first, so that those with the same start share its cost.
class OrderSearch {
 public:
  OrderSearch(const float* costs, Shape grid) : costs_(costs), grid_(grid) {
    std::iota(best_.begin(), best_.end(), 0);
    fill(0, 0, 0);
  }

  const auto& best() const { return best_; }

 private:
  void fill(size_t slot, unsigned used, float total) {
    const size_t tiles = grid_.size();
    if (slot == tiles) {
      if (total < least_) least_ = total, best_ = order_;
      return;
    }
    const float* beside = slot % grid_.columns > 0 ? costs_ + order_[slot - 1] * tiles : nullptr;
    const float* below =
        slot >= grid_.columns ? costs_ + (tiles + order_[slot - grid_.columns]) * tiles : nullptr;
    for (unsigned free = ~used & ((1U << tiles) - 1); free != 0; free &= free - 1) {
      const size_t tile = order_[slot] = std::countr_zero(free);
      const float sum = total + (beside != nullptr ? beside[tile] : 0);
      fill(slot + 1, used | 1U << tile, sum + (below != nullptr ? below[tile] : 0));
    }
  }

  const float* costs_;
  Shape grid_;
  std::array<size_t, TensorOps::most_tiles> order_{};
  std::array<size_t, TensorOps::most_tiles> best_{};
  float least_ = std::numeric_limits<float>::infinity();
};

class CpuTensorOps : public TensorOps {
 public:
  Buffer copy(const Buffer& x) override {
    Buffer out = host_buffer(x.count(), x.shape());
    std::ranges::copy(read(x), write(out).begin());
    return out;
  }

  void map(Buffer& x, Formula formula, Broadcast b) override {
    std::span<float> rest = write(x);
    if (b.values == nullptr) return map_values(rest, rest.data(), formula);
    const std::span<const float> cycle = read(*b.values);
    // Short runs of the second operand are laid out in a block, so that vectors stay full.
    std::array<float, 1024> block;  // Set before it is read.
    size_t place = b.offset / b.repeat % cycle.size();
    size_t used = b.offset % b.repeat;
    while (!rest.empty()) {
      const bool direct = b.repeat == 1 && cycle.size() >= block.size();
      const size_t count = std::min(rest.size(), direct ? cycle.size() - place : block.size());
      const float* others = direct ? &cycle[place] : block.data();
      for (size_t done = 0, run = 0; done < count; done += run) {
        if (b.repeat == 1) {
          run = std::min(count - done, cycle.size() - place);
          if (!direct) std::copy_n(&cycle[place], run, &block[done]);
          place += run;
        } else {
          run = std::min(count - done, b.repeat - used);
          map_values({&block[done], run}, &block[done], {Function::fill, cycle[place]});
          used += run;
          if (used == b.repeat) used = 0, ++place;
        }
        if (place == cycle.size()) place = 0;
      }
      map_values(rest.first(count), others, formula);
      rest = rest.subspan(count);
    }
  }

  Buffer reduce(const Buffer& x, Reduction reduction, size_t length, size_t inner) override {
    const std::span<const float> values = read(x);
    Buffer out = host_buffer(divide_up(x.size(), length * inner), {1, inner});
    const std::span<float> results = write(out);
    std::vector<double> row(inner);
    for (size_t o = 0; o < out.count(); ++o) {
      const size_t first = o * length * inner, end = std::min(first + length * inner, x.size());
      if (inner == 1) {
        results[o] = reduce_run(values.subspan(first, end - first), reduction);
        continue;
      }
      std::copy_n(&values[first], inner, row.begin());
      for (size_t start = first + inner; start < end; start += inner) {
        for (size_t i = 0, count = std::min(inner, end - start); i < count; ++i) {
          row[i] = combine(reduction, row[i], values[start + i]);
        }
      }
      for (size_t i = 0; i < inner; ++i) results[o * inner + i] = static_cast<float>(row[i]);
    }
    return out;
  }

  Buffer product(const Buffer& a, const Buffer& b, Shape shape, Transposed transposed) override {
    Buffer out = host_buffer(shape.rows, {1, shape.columns});
    std::span<const float> left = read(a), right = read(b);
    std::vector<float> reordered;
    if (transposed == Transposed::first) left = reordered = transpose(left, a.size() / shape.rows);
    if (transposed == Transposed::second) right = reordered = transpose(right, shape.columns);
    multiply(left, right, shape, write(out));
    return out;
  }

  Buffer correlate(const Buffer& x, const Buffer& weights, const Window& window) override {
    const size_t count = x.size() / (window.inputs * window.in.size());
    Buffer out = host_buffer(count * window.outputs, window.out);
    cpu::correlate(read(x), read(weights).data(), window, write(out).data());
    return out;
  }

  Buffer weight_gradient(const Buffer& x, const Buffer& gradient, const Window& window) override {
    Buffer out = host_buffer(window.inputs * window.outputs, window.kernel);
    cpu::weight_gradient(read(x), read(gradient).data(), window, write(out));
    return out;
  }

  Buffer pool(const Buffer& x, Pooling pooling, size_t size) override {
    const Shape pooled{x.shape().rows / size, x.shape().columns / size};
    Buffer out = host_buffer(x.count(), pooling == Pooling::mark_minimum ? x.shape() : pooled);
    const auto one = std::array{bin, pool_minima, mark_minima}[static_cast<size_t>(pooling)];
    for (size_t i = 0; i < x.count(); ++i) {
      one(item(read(x), x, i), x.shape(), size, item(write(out), out, i));
    }
    return out;
  }

  Buffer gather(const Buffer& x, const Taps& taps) override {
    Buffer out = host_buffer(x.size() / taps.inputs, {1, taps.outputs});
    for (size_t i = 0; i < out.count(); ++i) {
      gather_values(&read(x)[i * taps.inputs], read(taps.places), read(taps.weights).data(),
                    item(write(out), out, i));
    }
    return out;
  }

  Buffer histogram(const Buffer& x, size_t length, const Bins& bins) override {
    Buffer out = host_buffer(x.size() / length, {1, bins.count});
    const auto count = static_cast<std::int64_t>(bins.count);
    const auto reach = static_cast<std::int64_t>(bins.half_width);
    const auto first = static_cast<float>(-reach), end = static_cast<float>(count + reach);
    for (size_t i = 0; i < out.count(); ++i) {
      std::vector<std::int64_t> changes(bins.count + 1);
      for (const float value : read(x).subspan(i * length, length)) {
        const float place = (value - bins.low) * static_cast<float>(count) / bins.span;
        if (!(place >= first && place < end)) continue;
        const auto centre = static_cast<std::int64_t>(std::floor(place));
        ++changes[std::max<std::int64_t>(centre - reach, 0)];
        --changes[std::min(centre + reach + 1, count)];
      }
      std::partial_sum(changes.begin(), changes.end(), changes.begin());
      std::copy_n(changes.begin(), bins.count, item(write(out), out, i).begin());
    }
    return out;
  }

  Buffer arrange(const Buffer& costs, Shape grid) override {
    const size_t size = 2 * grid.size() * grid.size();
    Buffer out = host_buffer(costs.size() / size, grid);
    for (size_t i = 0; i < out.count(); ++i) {
      const OrderSearch search(&read(costs)[i * size], grid);
      std::copy_n(search.best().begin(), grid.size(), item(write(out), out, i).begin());
    }
    return out;
  }
};

}  // namespace

TensorOps& tensor_ops() {
  static CpuTensorOps ops;
  return ops;
}

}  // namespace kikudex::cpu

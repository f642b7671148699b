#include "kernels/reference/tensors.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include <bit>
#include "kernels/cpu/host_storage.hpp"

namespace kikudex::reference {
namespace {

using cpu::read;

/// Value `i` of item `n` is value(n, i).
template <class Value>
Buffer tabulate(size_t count, Shape shape, Value value) {
  Buffer out = cpu::host_buffer(count, shape);
  const std::span<float> values = cpu::write(out);
  for (size_t i = 0; i < values.size(); ++i) {
    values[i] = static_cast<float>(value(i / shape.size(), i % shape.size()));
  }
  return out;
}

Grade grade(double x, double b, double tolerance, double floor) {
  if (std::isnan(x) || std::isnan(b)) return Grade::not_a_number;
  if (x <= floor && b <= floor) return Grade::below_floor;
  if (x <= floor || b <= floor) return Grade::one_sided;
  return std::abs(x - b) > tolerance * b ? Grade::failed : Grade::passed;
}

double evaluate(Function function, double x, double b, double p, double q) {
  switch (function) {
    case Function::fill:
      return p;
    case Function::affine:
      return p * x + q;
    case Function::add:
      return x + p * b;
    case Function::multiply:
      return p * x * b;
    case Function::divide:
      return x / b;
    case Function::clip:
      return std::clamp(x, p, q);
    case Function::inside:
      return p < b && b < q ? x : 0;
    case Function::gate:
      return b > 0 ? x : p * x;
    case Function::exponential:
      return std::exp(x);
    case Function::power:
      return x <= 0 ? 0 : std::pow(x, p);
    case Function::sigmoid:
      return 1 / (1 + std::exp(-x));
    case Function::sigmoid_slope:
      return x * b * (1 - b);
    case Function::equal:
      return x == b ? 1 : 0;
    case Function::grade:
      break;
  }
  return static_cast<double>(grade(x, b, p, q));
}

/// The place of the first NaN, or else of the first lowest value.
size_t first_minimum(const std::vector<double>& values) {
  const auto nan = std::ranges::find_if(values, [](double v) { return std::isnan(v); });
  return (nan != values.end() ? nan : std::ranges::min_element(values)) - values.begin();
}

double total(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

/// Calls visit(place of the weight, input value) for each term of one output value.
template <class Visit>
void each_term(const float* image, const Window& window, size_t o, size_t pixel, Visit visit) {
  for (size_t c = 0; c < window.inputs; ++c) {
    for (size_t v = 0; v < window.kernel.rows; ++v) {
      for (size_t u = 0; u < window.kernel.columns; ++u) {
        const size_t y = pixel / window.out.columns + v * window.dilation - window.top;
        const size_t x = pixel % window.out.columns + u * window.dilation - window.left;
        if (y >= window.in.rows || x >= window.in.columns) continue;  // Or wrapped around.
        visit(window.place(c, o, v, u), image[c * window.in.size() + y * window.in.columns + x]);
      }
    }
  }
}

class PlainTensorOps : public TensorOps {
 public:
  Buffer copy(const Buffer& x) override {
    return tabulate(x.count(), x.shape(),
                    [&](size_t n, size_t i) { return cpu::item(read(x), x, n)[i]; });
  }

  void map(Buffer& x, Formula formula, Broadcast b) override {
    const std::span<const float> others = read(b.values != nullptr ? *b.values : x);
    const std::span<float> values = cpu::write(x);
    for (size_t i = 0; i < values.size(); ++i) {
      const float other = others[(i + b.offset) / b.repeat % others.size()];
      values[i] =
          static_cast<float>(evaluate(formula.function, values[i], other, formula.p, formula.q));
    }
  }

  Buffer reduce(const Buffer& x, Reduction reduction, size_t length, size_t inner) override {
    const double sign = reduction == Reduction::maximum ? -1 : 1;
    const std::span<const float> values = read(x);
    return tabulate(divide_up(x.size(), length * inner), {1, inner}, [&](size_t o, size_t i) {
      std::vector<double> terms;
      for (size_t l = o * length; l < (o + 1) * length && l * inner + i < x.size(); ++l) {
        terms.push_back(sign * values[l * inner + i]);
      }
      return reduction == Reduction::sum ? total(terms) : sign * terms[first_minimum(terms)];
    });
  }

  Buffer product(const Buffer& a, const Buffer& b, Shape shape, Transposed transposed) override {
    const size_t depth = a.size() / shape.rows;
    const std::span<const float> left = read(a), right = read(b);
    return tabulate(shape.rows, {1, shape.columns}, [&](size_t r, size_t c) {
      double sum = 0;
      for (size_t k = 0; k < depth; ++k) {
        sum += double{left[transposed == Transposed::first ? k * shape.rows + r : r * depth + k]} *
               right[transposed == Transposed::second ? c * depth + k : k * shape.columns + c];
      }
      return sum;
    });
  }

  Buffer correlate(const Buffer& x, const Buffer& weights, const Window& window) override {
    const size_t size = window.inputs * window.in.size();
    const std::span<const float> kernels = read(weights);
    return tabulate(x.size() / size * window.outputs, window.out, [&](size_t plane, size_t pixel) {
      double sum = 0;
      each_term(&read(x)[plane / window.outputs * size], window, plane % window.outputs, pixel,
                [&](size_t place, double value) { sum += kernels[place] * value; });
      return sum;
    });
  }

  Buffer weight_gradient(const Buffer& x, const Buffer& gradient, const Window& window) override {
    std::vector<double> sums(window.weight_count());
    const std::span<const float> slopes = read(gradient);
    for (size_t i = 0; i < slopes.size(); ++i) {
      const size_t plane = i / window.out.size();
      each_term(&read(x)[plane / window.outputs * window.inputs * window.in.size()], window,
                plane % window.outputs, i % window.out.size(),
                [&](size_t place, double value) { sums[place] += slopes[i] * value; });
    }
    return tabulate(1, {1, sums.size()}, [&](size_t /*n*/, size_t i) { return sums[i]; });
  }

  Buffer pool(const Buffer& x, Pooling pooling, size_t size) override {
    const Shape shape = x.shape(), pooled{shape.rows / size, shape.columns / size};
    const auto block = [&](size_t n, size_t r, size_t c) {
      std::vector<double> values(size * size);
      for (size_t i = 0; i < values.size(); ++i) {
        values[i] =
            cpu::item(read(x), x, n)[(r * size + i / size) * shape.columns + c * size + i % size];
      }
      return values;
    };
    if (pooling == Pooling::mark_minimum) {
      return tabulate(x.count(), shape, [&](size_t n, size_t i) {
        const size_t r = i / shape.columns, c = i % shape.columns;
        return r / size < pooled.rows && c / size < pooled.columns &&
               first_minimum(block(n, r / size, c / size)) == r % size * size + c % size;
      });
    }
    return tabulate(x.count(), pooled, [&](size_t n, size_t i) {
      const std::vector<double> values = block(n, i / pooled.columns, i % pooled.columns);
      return pooling == Pooling::mean ? total(values) / static_cast<double>(values.size())
                                      : values[first_minimum(values)];
    });
  }

  Buffer gather(const Buffer& x, const Taps& taps) override {
    const std::span<const float> places = read(taps.places), weights = read(taps.weights);
    return tabulate(x.size() / taps.inputs, {1, taps.outputs}, [&](size_t n, size_t i) {
      double sum = 0;
      for (size_t k = i; k < places.size(); k += taps.outputs) {
        const size_t place = n * taps.inputs + std::bit_cast<std::uint32_t>(places[k]);
        if (weights[k] != 0) sum += double{weights[k]} * read(x)[place];
      }
      return sum;
    });
  }

  Buffer histogram(const Buffer& x, size_t length, const Bins& bins) override {
    return tabulate(x.size() / length, {1, bins.count}, [&](size_t n, size_t k) {
      return std::ranges::count_if(read(x).subspan(n * length, length), [&](double value) {
        const double bin =
            std::floor((value - bins.low) * static_cast<double>(bins.count) / bins.span);
        return std::abs(static_cast<double>(k) - bin) <= static_cast<double>(bins.half_width);
      });
    });
  }

  Buffer arrange(const Buffer& costs, Shape grid) override {
    const size_t tiles = grid.size();
    std::vector<std::vector<size_t>> best;
    for (size_t first = 0; first < costs.size(); first += 2 * tiles * tiles) {
      const float* tables = &read(costs)[first];
      std::vector<size_t> order = nth_order(0, tiles);
      double least = std::numeric_limits<double>::infinity();
      best.push_back(order);
      do {
        double sum = 0;
        for (size_t slot = 0; slot < tiles; ++slot) {
          if (slot % grid.columns > 0) sum += tables[order[slot - 1] * tiles + order[slot]];
          if (slot >= grid.columns)
            sum += tables[(tiles + order[slot - grid.columns]) * tiles + order[slot]];
        }
        if (sum < least) least = sum, best.back() = order;
      } while (std::ranges::next_permutation(order).found);
    }
    return tabulate(best.size(), grid, [&](size_t n, size_t slot) { return best[n][slot]; });
  }
};

}  // namespace

TensorOps& tensor_ops() {
  static PlainTensorOps ops;
  return ops;
}

}  // namespace kikudex::reference

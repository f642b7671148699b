#include "kernels/opencl/tensors.hpp"

#include <algorithm>
#include <array>
#include <type_traits>
#include <utility>

#include "core/factorial.hpp"
#include "kernels/opencl/device_storage.hpp"

namespace kikudex::opencl {
namespace {

/// As tensors.cl declares a Window.
std::array<cl_ulong, 15> device_window(const Window& w) {
  const size_t origin = w.place(0, 0, 0, 0);
  return {w.inputs,
          w.outputs,
          w.in.rows,
          w.in.columns,
          w.out.rows,
          w.out.columns,
          w.kernel.rows,
          w.kernel.columns,
          w.dilation,
          static_cast<cl_ulong>(w.top),
          static_cast<cl_ulong>(w.left),
          origin,
          w.place(1, 0, 0, 0) - origin,
          w.place(0, 1, 0, 0) - origin,
          w.place(0, 0, 0, 1) - origin};
}

class DeviceTensorOps : public TensorOps {
 public:
  DeviceTensorOps(const cl::CommandQueue& queue, cl::Program program)
      : queue_(queue), context_(queue.getInfo<CL_QUEUE_CONTEXT>()), program_(std::move(program)) {}

  Buffer copy(const Buffer& x) override {
    Buffer out = fresh(x.count(), x.shape());
    checked([&] {
      queue_.enqueueCopyBuffer(argument(x), argument(out), 0, 0, x.size() * sizeof(float));
    });
    return out;
  }

  void map(Buffer& x, Formula formula, Broadcast b) override {
    checked([&] { storage_of(x).change_on_device(queue_); });
    const Buffer& others = b.values != nullptr ? *b.values : x;
    launch("map", x.size(), x, others, others.size(), b.repeat, b.offset, formula.function,
           formula.p, formula.q);
  }

  Buffer reduce(const Buffer& x, Reduction reduction, size_t length, size_t inner) override {
    constexpr size_t run = 64;  // Short runs keep a GPU busy, and sums accurate.
    const size_t parts = divide_up(length, run);
    Buffer out = fresh(divide_up(x.size(), length * inner) * parts, {1, inner});
    launch("reduce", out.size(), out, x, x.size(), length, inner, run, reduction);
    return parts == 1 ? std::move(out) : reduce(out, reduction, parts, inner);
  }

  Buffer product(const Buffer& a, const Buffer& b, Shape shape, Transposed transposed) override {
    Buffer out = fresh(shape.rows, {1, shape.columns});
    const size_t depth = a.size() / shape.rows;
    const bool first = transposed == Transposed::first, second = transposed == Transposed::second;
    launch("product", divide_up(shape.rows, 4) * divide_up(shape.columns, 8), out, a, b, shape.rows,
           shape.columns, depth, first ? 1 : depth, first ? shape.rows : 1, second ? depth : 1,
           second ? 1 : shape.columns);
    return out;
  }

  Buffer correlate(const Buffer& x, const Buffer& weights, const Window& window) override {
    const size_t count = x.size() / (window.inputs * window.in.size());
    Buffer out = fresh(count * window.outputs, window.out);
    launch("correlate", count * divide_up(window.outputs, 4) * window.out.size(), out, x, weights,
           device_window(window));
    return out;
  }

  Buffer weight_gradient(const Buffer& x, const Buffer& gradient, const Window& window) override {
    const Buffer each =
        fresh(x.size() / (window.inputs * window.in.size()), {1, window.weight_count()});
    launch("weight_gradient", each.size(), each, x, gradient, device_window(window));
    return reduce(each, Reduction::sum, each.count(), window.weight_count());
  }

  Buffer pool(const Buffer& x, Pooling pooling, size_t size) override {
    const Shape shape = x.shape(), pooled{shape.rows / size, shape.columns / size};
    Buffer out =
        pooling == Pooling::mark_minimum ? zeros(x.count(), shape) : fresh(x.count(), pooled);
    launch("pool", x.count() * pooled.size(), out, x, shape.rows, shape.columns, size, pooling);
    return out;
  }

  Buffer gather(const Buffer& x, const Taps& taps) override {
    Buffer out = fresh(x.size() / taps.inputs, {1, taps.outputs});
    launch("gather", out.size(), out, x, taps.places, taps.weights, taps.inputs, taps.outputs,
           taps.places.size());
    return out;
  }

  Buffer histogram(const Buffer& x, size_t length, const Bins& bins) override {
    const Buffer changes = zeros(x.size() / length, {1, bins.count});
    launch("count_changes", x.size(), changes, x, length, bins.count, bins.low, bins.span,
           bins.half_width);
    Buffer out = fresh(changes.count(), changes.shape());
    launch("sum_changes", out.count(), out, changes, bins.count);
    return out;
  }

  Buffer arrange(const Buffer& costs, Shape grid) override {
    const size_t tiles = grid.size(), count = costs.size() / (2 * tiles * tiles);
    const auto orders = static_cast<size_t>(factorial(static_cast<int>(tiles)));
    const auto run = static_cast<size_t>(factorial(static_cast<int>(tiles + 1) / 2));
    const Buffer bests = fresh(count, {orders / run, 2});
    launch("try_orders", bests.size() / 2, bests, costs, tiles, grid.columns, orders, run);
    Buffer out(count, grid, std::make_unique<DeviceStorage>(count * tiles));
    for (size_t n = 0; n < count; ++n) {
      const std::span<const float> found = cpu::item(cpu::read(bests), bests, n);
      size_t best = 0;
      for (size_t i = 0; i < found.size(); i += 2) best = found[i] < found[best] ? i : best;
      const size_t rank = best / 2 * run + static_cast<size_t>(found[best + 1]);
      std::ranges::copy(nth_order(rank, tiles), cpu::item(cpu::write(out), out, n).begin());
    }
    return out;
  }

 private:
  Buffer fresh(size_t count, Shape shape) const {
    const size_t size = count * shape.size();
    return checked([&] {
      const cl::Buffer values(context_, CL_MEM_READ_WRITE, size * sizeof(float));
      return Buffer(count, shape, std::make_unique<DeviceStorage>(size, values, queue_));
    });
  }

  Buffer zeros(size_t count, Shape shape) const {
    Buffer out = fresh(count, shape);
    checked([&] { queue_.enqueueFillBuffer(argument(out), 0.0F, 0, out.size() * sizeof(float)); });
    return out;
  }

  cl::Buffer argument(const Buffer& buffer) const { return storage_of(buffer).on_device(queue_); }

  template <class T>
  static auto argument(const T& value) {
    if constexpr (std::is_enum_v<T> || std::is_integral_v<T>) {
      return static_cast<cl_ulong>(value);
    } else {
      return value;
    }
  }

  template <class... Arguments>
  void launch(const char* name, size_t items, const Arguments&... arguments) {
    if (items == 0) return;  // An error before OpenCL 2.1.
    checked([&] {
      cl::Kernel kernel(program_, name);  // Its own object, as arguments are not thread-safe.
      cl_uint position = 0;
      kernel.setArg(position++, argument(items));
      (kernel.setArg(position++, argument(arguments)), ...);
      // The group never varies, since PoCL compiles again for each size.
      const size_t group = std::min<size_t>(64, kernel.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(
                                                    queue_.getInfo<CL_QUEUE_DEVICE>()));
      queue_.enqueueNDRangeKernel(kernel, cl::NullRange, round_up(items, group), group);
      queue_.flush();  // A watchdog times all that is submitted together.
    });
  }

  cl::CommandQueue queue_;
  cl::Context context_;
  cl::Program program_;
};

}  // namespace

std::unique_ptr<TensorOps> make_tensor_ops(const cl::CommandQueue& queue,
                                           const cl::Program& program) {
  return std::make_unique<DeviceTensorOps>(queue, program);
}

}  // namespace kikudex::opencl

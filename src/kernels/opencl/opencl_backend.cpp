#include <fmt/format.h>
#include <algorithm>
#include <array>
#include <tuple>
#include <utility>
#include "kernels/checked_backend.hpp"
#include "kernels/cpu/vmf.hpp"
#include "kernels/devices.hpp"
#include "kernels/opencl/device_storage.hpp"
#include "kernels/opencl/polar.hpp"
#include "kernels/opencl/products.hpp"
#include "kernels/opencl/sources.hpp"
#include "kernels/opencl/tensors.hpp"

namespace kikudex {
namespace opencl {
namespace {

static_assert(sizeof(View) == 9 * sizeof(float), "projection.cl reads it so");

std::vector<cl_float4> to_float4(std::span<const Quaternion> quaternions) {
  std::vector<cl_float4> values;
  values.reserve(quaternions.size());
  for (const Quaternion& q : quaternions) {
    values.push_back({{static_cast<float>(q.w), static_cast<float>(q.x), static_cast<float>(q.y),
                       static_cast<float>(q.z)}});
  }
  return values;
}

Quaternion unit_quaternion(const float* q) {
  return normalized(Quaternion{q[0], q[1], q[2], q[3]});
}

/// The pixels in use as row * row_step + column. The last is repeated to fill a vector.
std::vector<cl_int> pixel_list(Shape shape, std::span<const Mask::Run> runs, size_t row_step) {
  std::vector<cl_int> pixels;
  pixels.reserve(shape.size() + Tiling::most_lanes);
  for (const auto [first, count] : runs) {
    for (size_t i = 0, row = first / shape.columns, column = first % shape.columns; i < count;
         ++i) {
      pixels.push_back(static_cast<cl_int>(row * row_step + column));
      if (++column < shape.columns) continue;
      column = 0;
      ++row;
    }
  }
  pixels.resize(pixels.size() + Tiling::most_lanes, pixels.empty() ? 0 : pixels.back());
  return pixels;
}

// As images.cl and projection.cl take them.
std::vector<cl_int> places_of(const Mask& mask) {
  return pixel_list(mask.shape(), mask.runs(), mask.shape().columns);
}
std::vector<cl_int> coordinates_of(const Mask& mask) {
  return pixel_list(mask.shape(), mask.runs(), 1 << 16);
}
std::vector<cl_int> coordinates_of(Shape shape) {
  return pixel_list(shape, std::array{Mask::Run{0, shape.size()}}, 1 << 16);
}

KernelShape shape_for(const cl::Device& device) {
  if ((device.getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_CPU) == 0) return KernelShape::gpu;
  return device.getInfo<CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT>() >= 16 ? KernelShape::wide_cpu
                                                                     : KernelShape::narrow_cpu;
}

class OpenClBackend : public Backend {
 public:
  OpenClBackend(OpenClDevice facts, const cl::Device& device, KernelShape shape,
                const Remember& remember)
      : facts_(std::move(facts)),
        session_(device, static_cast<size_t>(facts_.memory_bytes), shape, remember),
        tensor_queue_(session_.context(), device),
        tensors_(make_tensor_ops(tensor_queue_,
                                 compile(session_.context(), tensors_source, "", remember))) {}
  OpenClBackend(const OpenClBackend&) = delete;
  OpenClBackend& operator=(const OpenClBackend&) = delete;
  // Kernels must not still be running when the process unloads their driver.
  ~OpenClBackend() override { clFinish(tensor_queue_()); }

  std::string description() const override { return fmt::format("OpenCL ({})", facts_.name); }

  BackendCosts costs() const override {
    // The driver's compiler takes most of the fixed part. A matched row is on the device twice, and
    // the next pass's are loaded meanwhile.
    return {.fixed_bytes = 300e6 + static_cast<double>(session_.host_bytes()),
            .pattern_copies = session_.shares_memory() ? 2.0 : 0.0,
            .held_bytes = static_cast<double>(session_.budget()) / 5,
            .device_flops = facts_.is_gpu ? 100e9 * static_cast<double>(facts_.compute_units) : 0,
            .batch_bytes = session_.batch_bytes()};
  }

  bool shrink() override { return session_.halve_budget(); }

  TensorOps& tensors() override { return *tensors_; }

  Buffer allocate(size_t count, Shape shape) override {
    const size_t size = count * shape.size();
    return {count, shape,
            std::make_unique<DeviceStorage>(size, session_.allocate(size * sizeof(float)),
                                            tensor_queue_)};
  }

  Buffer upload(std::span<const float> values, Shape shape) override {
    Buffer buffer = allocate(values.size() / shape.size(), shape);
    session_.run([&](Work& work) { work.write(values.first(buffer.size()), out(buffer)); });
    return buffer;
  }

  std::vector<float> download(const Buffer& buffer) override {
    return answer([&](Work& work) { return work.fetch<float>(in(buffer), buffer.size()); });
  }

  Buffer unpack(std::span<const std::byte> stored, PixelKind kind, Shape shape,
                size_t factor) override {
    Buffer images = allocate(stored.size() / (shape.size() * bytes_of(kind)),
                             {shape.rows / factor, shape.columns / factor});
    session_.run([&](Work& work) {
      work.for_each(images.count(), "bin", work.send(stored), bytes_of(kind), shape.rows,
                    shape.columns, factor, out(images));
    });
    return images;
  }

  UsableFlags screen(const Buffer& images, const Mask& mask) override {
    return one_for_each<std::uint8_t>(images.count(), "screen", [&](Work& work) {
      return std::tuple(in(images), images.shape().size(), work.send(places_of(mask)),
                        mask.count());
    });
  }

  void remove_background(Buffer& images, const Buffer& background, Removal removal) override {
    session_.run([&](Work& work) {
      work.for_each(images.count(), "remove_background", out(images), images.shape().size(),
                    in(background), removal == Removal::divide);
    });
  }

  void remove_low_pass(Buffer& images, const LowPass& filter, Removal removal) override {
    const Shape shape = images.shape();
    const size_t down = filter.row_analysis.rows(), across = filter.column_analysis.columns();
    const bool masked = !filter.used.values().empty();
    session_.run([&](Work& work) {
      const auto if_masked = [&](const Matrix<float>& image) {
        return masked ? work.send(image.values()) : work.allocate<float>(1);
      };
      work.for_each(
          images.count(), "remove_low_pass", out(images), shape.rows, shape.columns, down, across,
          work.send(filter.row_analysis.values()), work.send(filter.row_synthesis.values()),
          work.send(filter.column_analysis.values()), work.send(filter.column_synthesis.values()),
          masked, if_masked(filter.used), if_masked(filter.gain), removal == Removal::divide,
          work.allocate<float>(images.size() + images.count() * down * (shape.columns + across)));
    });
  }

  void clip_outliers(Buffer& images, const Mask& mask, float reach) override {
    session_.run([&](Work& work) {
      work.for_each(images.count(), "clip_outliers", out(images), images.shape().size(),
                    work.send(places_of(mask)), mask.count(), reach);
    });
  }

  std::vector<Brightness> measure(const Buffer& images, const Mask& mask) override {
    return one_for_each<Brightness>(images.count(), "measure", [&](Work& work) {
      return std::tuple(in(images), images.shape().size(), work.send(places_of(mask)),
                        mask.count());
    });
  }

  void equalize(Buffer& images, size_t half_width) override {
    const Shape shape = images.shape();
    session_.run([&](Work& work) {
      const Memory levels = work.allocate<cl_uchar>(images.size());
      const Memory varied = work.allocate<cl_uchar>(images.count());
      work.for_each(images.count(), "cut_to_levels", out(images), shape.size(), levels, varied);
      for (size_t quarter = 0; quarter < 4; ++quarter) {
        work.for_each(images.count(), "add_ranks", out(images), shape.rows, shape.columns,
                      half_width, quarter / 2, quarter % 2, levels, varied);
      }
    });
  }

  Buffer bin(const Buffer& images, size_t factor) override {
    const Shape shape = images.shape();
    Buffer binned = allocate(images.count(), {shape.rows / factor, shape.columns / factor});
    session_.run([&](Work& work) {
      work.for_each(images.count(), "bin", in(images), sizeof(float), shape.rows, shape.columns,
                    factor, out(binned));
    });
    return binned;
  }

  Buffer bin_rows(const Buffer& rows, RowRange range, const Mask& mask, size_t factor) override {
    const Shape shape = mask.shape();
    Buffer binned = allocate(range.count, {shape.rows / factor, shape.columns / factor});
    session_.run([&](Work& work) {
      const Memory images = work.allocate<float>(range.count * shape.size());
      work.for_each(range.count, "spread_rows", in(rows), range.first, work.send(places_of(mask)),
                    mask.count(), shape.size(), images);
      work.for_each(range.count, "bin", images, sizeof(float), shape.rows, shape.columns, factor,
                    out(binned));
    });
    return binned;
  }

  Buffer sum_rows(const Buffer& rows, std::span<const std::vector<size_t>> groups) override {
    std::vector<cl_uint> members, starts{0};
    for (const std::vector<size_t>& group : groups) {
      members.insert(members.end(), group.begin(), group.end());
      starts.push_back(static_cast<cl_uint>(members.size()));
    }
    Buffer sums = allocate(groups.size(), rows.shape());
    session_.run([&](Work& work) {
      work.for_each(groups.size(), "sum_rows", in(rows), rows.shape().size(), work.send(members),
                    work.send(starts), out(sums));
    });
    return sums;
  }

  UsableFlags normalize(const Buffer& images, const Mask& mask, Metric metric, Buffer& rows,
                        size_t first_row) override {
    return one_for_each<std::uint8_t>(images.count(), "make_unit_rows", [&](Work& work) {
      return std::tuple(in(images), images.shape().size(), work.send(places_of(mask)), mask.count(),
                        metric == Metric::ncc, out(rows), first_row);
    });
  }

  Buffer project(const Buffer& master, std::span<const View> views, Shape shape) override {
    Buffer images = allocate(views.size(), shape);
    session_.run([&](Work& work) {
      work.for_each(views.size(), "project_squares", in(master), master.shape().rows,
                    work.send(views), work.send(coordinates_of(shape)), shape.size(), out(images));
    });
    return images;
  }

  Buffer project(const CubeMap& map, std::span<const View> views, Shape shape) override {
    const Memory texels = texels_of(map);
    Buffer images = allocate(views.size(), shape);
    session_.run([&](Work& work) {
      work.for_each(views.size(), "project_cube", texels, map.side(), map.lowest(), map.step(),
                    work.send(views), work.send(coordinates_of(shape)), shape.size(), out(images));
    });
    return images;
  }

  std::vector<Refined> refine(const CubeMap& map, const Buffer& patterns, const Mask& mask,
                              std::span<const RefineStart> starts, size_t max_steps) override {
    constexpr size_t result_size = 6;
    std::vector<View> views(starts.size());
    std::vector<cl_uint2> rows(starts.size());
    std::ranges::transform(starts, views.begin(), &RefineStart::view);
    std::ranges::transform(starts, rows.begin(), [](const RefineStart& start) {
      return cl_uint2{{static_cast<cl_uint>(start.pattern), start.is_near ? 1U : 0U}};
    });
    const Memory texels = texels_of(map);
    // A compute unit gets at most about ten million lookups in a launch, so no watchdog stops it.
    const size_t most =
        session_.compute_units() * divide_up(10'000'000, mask.count() * (max_steps + 1));
    const std::vector<float> found = answer([&](Work& work) {
      const Memory results = work.allocate<float>(starts.size() * result_size);
      const Memory own_views = work.send(views), own_rows = work.send(rows),
                   pixels = work.send(coordinates_of(mask));
      for (size_t first = 0; first < starts.size(); first += most) {
        work.for_each(std::min(most, starts.size() - first), "refine", texels, map.side(),
                      own_views, pixels, mask.count(), in(patterns), own_rows, first, max_steps,
                      results);
      }
      return work.fetch<float>(results, starts.size() * result_size);
    });
    std::vector<Refined> refined(starts.size());
    for (size_t i = 0; i < refined.size(); ++i) {
      const float* own = &found[i * result_size];
      refined[i] = {unit_quaternion(own), own[4], own[5]};
    }
    return refined;
  }

  Buffer multiply(const Buffer& a, const Buffer& b) override {
    const size_t columns = b.shape().size();
    Buffer product = allocate(a.count(), {1, columns});
    session_.run([&](Work& work) {
      opencl::multiply(work, rows_of(a), {in(b), columns, b.count(), 1, columns}, out(product));
    });
    return product;
  }

  void expand_rings(const SharedTransform& transform, const Buffer& rows, RowRange range,
                    Buffer& coefficients) override {
    opencl::expand_rings(session_, transform, in(rows), range, out(coefficients));
  }

  Matrix<Match> search_table(const SharedTable& table, const Buffer& coefficients,
                             std::span<const size_t> rows, size_t keep) override {
    return opencl::search_table(session_, table, in(coefficients), rows, keep);
  }

  std::vector<float> score_entries(const SharedTable& table, const Buffer& coefficients,
                                   std::span<const RowPair> entries) override {
    return opencl::score_entries(session_, table, in(coefficients), entries);
  }

  std::vector<float> dot_rows(const Buffer& a, const Buffer& b,
                              std::span<const RowPair> pairs) override {
    return one_for_each<float>(pairs.size(), "dot_rows", [&](Work& work) {
      return std::tuple(in(a), in(b), a.shape().size(), work.send(narrowed(pairs)));
    });
  }

  std::vector<float> autocorrelate(const Buffer& rows, RowRange range, const Mask& mask,
                                   std::span<const Lag> lags) override {
    const size_t size = mask.shape().size();
    size_t padded = size + Tiling::most_lanes;
    std::vector<cl_uint> shifts;
    std::vector<float> weights;
    for (const auto [shift, weight] : lags) {
      if (shift >= size) continue;
      shifts.push_back(static_cast<cl_uint>(shift));
      weights.push_back(weight);
      padded = std::max(padded, size + shift + Tiling::most_lanes);
    }
    return one_for_each<float>(range.count, "autocorrelate", [&](Work& work) {
      const Memory images = work.allocate<float>(range.count * padded);
      work.for_each(range.count, "spread_rows", in(rows), range.first, work.send(places_of(mask)),
                    mask.count(), padded, images);
      return std::tuple(images, size, padded, work.send(shifts), work.send(weights), shifts.size());
    });
  }

  std::unique_ptr<Matcher> make_matcher(std::span<const Buffer> batches, size_t keep) override {
    return opencl::make_matcher(session_, batches, keep,
                                [this](const Buffer& buffer) { return rows_of(buffer); });
  }

  std::vector<VmfFit> fit_vmf(const VmfProblem& problem) override {
    // One work-item fits a set, in float sums. A long one would outlast a watchdog and lose digits.
    constexpr size_t most_samples = 512;
    if (problem.samples.columns() > most_samples) return cpu::fit_vmf(problem);
    const size_t sets = problem.samples.rows();
    std::vector<VmfFit> fits(sets);
    if (problem.samples.values().empty()) return fits;
    session_.run([&](Work& work) {
      const Memory own_means = work.allocate<cl_float4>(sets),
                   own_measures = work.allocate<cl_float2>(sets);
      work.launch("fit_vmf", {1, sets}, {1, work.tiling().plain_group},
                  work.send(to_float4(problem.samples.values())),
                  work.send(problem.weights.values()), sets, problem.samples.columns(),
                  work.send(to_float4(problem.operators)), problem.operators.size(), problem.starts,
                  problem.max_iterations, own_means, own_measures);
      const std::vector means = work.fetch<float>(own_means, 4 * sets);
      const std::vector measures = work.fetch<float>(own_measures, 2 * sets);
      for (size_t set = 0; set < sets; ++set) {
        fits[set] = {unit_quaternion(&means[4 * set]), measures[2 * set], measures[2 * set + 1]};
      }
    });
    return fits;
  }

 private:
  Memory in(const Buffer& buffer) const {
    return checked([&] { return storage_of(buffer).settled(tensor_queue_, false); });
  }
  Memory out(Buffer& buffer) const { return storage_of(buffer).settled(tensor_queue_, true); }
  Rows rows_of(const Buffer& buffer) const {
    return {in(buffer), buffer.count(), buffer.shape().size()};
  }

  Memory texels_of(const CubeMap& map) {
    return *session_.resident<Memory>(map.identity(),
                                      [&](Work& work) { return work.send(map.texels()); });
  }

  std::vector<float> answer(const std::function<std::vector<float>(Work&)>& task) {
    std::vector<float> values;
    session_.run([&](Work& work) { values = task(work); });
    return values;
  }

  /// Runs a GROUP_KERNEL whose last parameter gets a value from each group. `arguments` gives the
  /// others.
  template <class T, class Arguments>
  std::vector<T> one_for_each(size_t count, const char* kernel, Arguments arguments) {
    std::vector<T> values(count);
    session_.run([&](Work& work) {
      const Memory results = work.allocate<T>(count);
      std::apply([&](const auto&... given) { work.for_each(count, kernel, given..., results); },
                 arguments(work));
      work.read(results, std::span(values));
    });
    return values;
  }

  OpenClDevice facts_;
  Session session_;
  cl::CommandQueue tensor_queue_;  ///< The tensor cores do not wait for their kernels.
  std::unique_ptr<TensorOps> tensors_;
};

}  // namespace
}  // namespace opencl

std::unique_ptr<Backend> make_opencl_backend(const OpenClDevice& device,
                                             std::optional<KernelShape> shape,
                                             const Remember& remember) {
  return opencl::checked([&] {
    const cl::Device& handle = opencl::all_devices().at(device.number);
    return with_size_checks(std::make_unique<opencl::OpenClBackend>(
        device, handle, shape.value_or(opencl::shape_for(handle)), remember));
  });
}

}  // namespace kikudex

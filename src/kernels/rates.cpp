#include "kernels/rates.hpp"

#include <algorithm>
#include <atomic>
#include <numeric>
#include "core/stopwatch.hpp"
#include "kernels/gauss_newton.hpp"
#include "kernels/samples.hpp"

namespace kikudex {

namespace {

constexpr size_t pixels = timed_shape.size();
constexpr size_t kept = 20;

class Timer {
 public:
  Timer(Backend& backend, ThreadPool& pool, const RateSink& sink)
      : backend_(backend), pool_(pool), sink_(sink) {
    const size_t on_device = backend.costs().batch_bytes / (pixels * sizeof(float));
    step_ = on_device > 0 ? on_device : 16;
    batch_ = on_device > 0 ? on_device : 192;
    RandomStream random(1, "timed views");
    views_.resize(batch_);
    for (View& view : views_) view = random_view(timed_shape, random);
  }

  void time_images() {
    const auto views = std::span(views_).first(step_);
    const Buffer master =
        backend_.upload(random_unit_rows({2, 501 * 501}, {1, "master"}).values(), {501, 501});
    time("projection from a master", step_,
         [&](size_t) { backend_.project(master, views, timed_shape); });
    time("projection from a cube map", step_,
         [&](size_t) { backend_.project(map_, views, timed_shape); });

    const std::vector<float> raw = backend_.download(backend_.project(map_, views, timed_shape));
    time("upload", step_, [&](size_t) { backend_.upload(raw, timed_shape); });
    std::vector<Buffer> images(pool_.size());
    const auto stage = [&](std::string_view name, const std::function<void(Buffer&)>& change) {
      for (Buffer& own : images) own = backend_.upload(raw, timed_shape);
      time(name, step_, [&](size_t thread) { change(images[thread]); });
    };
    const Buffer background = backend_.upload(std::span(raw).first(pixels), timed_shape);
    const LowPass blur = LowPass::gaussian_blur(timed_shape, 7.5);
    const LowPass waves = LowPass::fourier(timed_shape, 0.05);
    stage("screening", [&](Buffer& x) { backend_.screen(x, mask_); });
    stage("static_background",
          [&](Buffer& x) { backend_.remove_background(x, background, Removal::subtract); });
    stage("dynamic_background",
          [&](Buffer& x) { backend_.remove_low_pass(x, blur, Removal::subtract); });
    stage("high_pass", [&](Buffer& x) { backend_.remove_low_pass(x, waves, Removal::subtract); });
    stage("equalize", [&](Buffer& x) { backend_.equalize(x, 3); });
    stage("bin by 2", [&](Buffer& x) { backend_.bin(x, 2); });
    stage("normalising", [&](Buffer& x) { unit_rows(x); });
  }

  void time_first_search(const std::vector<Quaternion>& operators) {
    const Buffer rows = unit_rows(backend_.project(map_, views_, timed_shape));
    std::vector<Lag> lags;
    for (size_t lag = 1; lag <= 5; ++lag)
      lags.insert(lags.end(), {{lag, 1}, {lag * timed_shape.columns, 1}});
    time("image quality", batch_, [&](size_t) {
      backend_.autocorrelate(rows, {0, batch_}, mask_, lags);
    });
    const std::vector<size_t> partners(batch_);
    time("dot product with a neighbour", batch_,
         [&](size_t) { backend_.score_pairs(rows, rows, partners); });

    // These are about the sizes of the two depths for a cubic phase.
    time_polar_search(rows, "quick", {288, 40}, 128, 238);
    time_polar_search(rows, "deep", {1536, 64}, 256, 915);

    const VmfProblem problem = random_vmf_problem({batch_, kept}, operators);
    time("von Mises-Fisher fit of 20", batch_, [&](size_t) { backend_.fit_vmf(problem); });

    std::vector<RefineStart> starts(batch_);
    for (size_t i = 0; i < batch_; ++i)
      starts[i] = {i, rotated(views_[i], from_axis_angle({1, 2, 3}, to_radians(0.7)))};
    time("refining a clean pattern from 0.7 deg off", batch_,
         [&](size_t) { backend_.refine(map_, rows, mask_, starts, 15); });
  }

  void time_exhaustive_search() {
    constexpr size_t chunk = 1024;
    const bool on_gpu = backend_.costs().device_flops > 0;
    const Matrix<float> patterns = random_unit_rows({512, pixels}, {1, "patterns"});
    std::vector<Buffer> batches(on_gpu ? 16 : 4);
    for (Buffer& batch : batches) batch = backend_.upload_rows(patterns);
    std::vector<Buffer> chunks(std::max<size_t>(pool_.size(), 16));
    pool_.for_each(chunks.size(), [&](size_t i) {
      chunks[i] = backend_.upload_rows(random_unit_rows({chunk, pixels}, {i, "entries"}));
    });
    const double searched =
        static_cast<double>(batches.size() * patterns.rows() * chunks.size() * chunk) /
        timed_entries;
    report("exhaustive top 20 of 333,227 entries", [&] {
      const std::unique_ptr<Matcher> matcher = backend_.make_matcher(batches, kept);
      pool_.for_each(chunks.size(), [&](size_t i) { matcher->match(chunks[i], i * chunk); });
      matcher->finish();
      return searched;
    });
  }

 private:
  void time_polar_search(const Buffer& rows, const std::string& depth, Shape size, size_t angles,
                         size_t directions) const {
    const SharedTransform transform = random_transform(pixels, size, angles, {1, "transform"});
    const SharedTable table = random_table(*transform, directions, {1, "table"});
    std::vector<Buffer> coefficients(pool_.size());
    for (Buffer& own : coefficients) own = backend_.allocate(batch_, {1, 2 * size.rows});
    time(depth + " expansion in rings", batch_, [&](size_t thread) {
      backend_.expand_rings(transform, rows, {0, batch_}, coefficients[thread]);
    });
    std::vector<size_t> all(batch_);
    std::iota(all.begin(), all.end(), 0);
    time(depth + " search by FFT", batch_,
         [&](size_t thread) { backend_.search_table(table, coefficients[thread], all, 16); });
  }

  Buffer unit_rows(const Buffer& images) const {
    Buffer rows = backend_.allocate(images.count(), {1, pixels});
    backend_.normalize(images, mask_, Metric::ncc, rows, 0);
    return rows;
  }

  /// The median of three rounds, after one to warm up. A round gives the patterns that it did.
  void report(std::string_view name, const std::function<double()>& round) const {
    std::array<double, 4> rates{};
    for (double& rate : rates) {
      const Stopwatch stopwatch;
      const double patterns = round();
      rate = patterns / stopwatch.seconds();
    }
    std::sort(rates.begin() + 1, rates.end());
    sink_(name, rates[2]);
  }

  void time(std::string_view name, size_t patterns,
            const std::function<void(size_t thread)>& call) const {
    report(name, [&] {
      std::atomic<size_t> done = 0;
      const Stopwatch stopwatch;
      pool_.for_each(pool_.size(), [&](size_t thread) {
        for (bool first = true; first || stopwatch.seconds() < 0.05; first = false) {
          call(thread);
          done += patterns;
        }
      });
      return static_cast<double>(done);
    });
  }

  Backend& backend_;
  ThreadPool& pool_;
  const RateSink& sink_;
  const CubeMap map_ = banded_cube_map(626);  // As for a master of 501 pixels.
  const Mask mask_ = Mask::whole(timed_shape);
  size_t step_;   ///< Images in a call.
  size_t batch_;  ///< Rows in a call.
  std::vector<View> views_;
};

}  // namespace

void measure_rates(Backend& backend, ThreadPool& pool, const std::vector<Quaternion>& operators,
                   const RateSink& sink) {
  Timer timer(backend, pool, sink);
  timer.time_images();
  timer.time_first_search(operators);
  timer.time_exhaustive_search();
}

}  // namespace kikudex

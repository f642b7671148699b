#include "kernels/self_test.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>
#include "kernels/devices.hpp"
#include "kernels/gauss_newton.hpp"
#include "kernels/reference/reference.hpp"
#include "kernels/reference/tensors.hpp"
#include "kernels/samples.hpp"
#include "kernels/tensor/taps.hpp"

namespace kikudex {

namespace {

using reference::Image;

void require(bool holds, std::string_view what) {
  if (!holds)
    throw RunError(fmt::format("The self-test failed: {} differs from the reference", what));
}

bool agree(std::span<const float> found, std::span<const float> expected, float tolerance) {
  return std::ranges::equal(found, expected,
                            [&](float a, float b) { return std::abs(a - b) <= tolerance; });
}

bool agree(const Matrix<Match>& found, const Matrix<Match>& expected, float tolerance) {
  return std::ranges::equal(found.values(), expected.values(), [&](const Match& a, const Match& b) {
    return a.index == b.index && std::abs(a.score - b.score) <= tolerance;
  });
}

/// Whole numbers from 0 to 255, with both of those.
Image noise_image(Shape shape, std::uint64_t seed) {
  Image image(shape);
  RandomStream random(seed, "self-test image");
  for (float& value : image.values()) value = static_cast<float>(random.next() % 256);
  image(0, 0) = 0;
  image(0, 1) = 255;
  return image;
}

void check_matches(Backend& backend) {
  constexpr size_t length = 301, keep = 3;
  Matrix<float> patterns = random_unit_rows({131, length}, {1, "self-test patterns"});
  Matrix<float> entries = random_unit_rows({139, length}, {1, "self-test entries"});
  const Buffer batch = backend.upload_rows(patterns);
  const std::unique_ptr<Matcher> matcher = backend.make_matcher({&batch, 1}, keep);
  matcher->match(backend.upload_rows(entries), 0);
  const Matrix<Match> expected = reference::best_matches(patterns, entries, keep);
  require(agree(matcher->finish(), expected, 1e-5F), "a search");

  const Matrix<float> product =
      backend.download_rows(backend.multiply(batch, backend.upload_rows(transposed(entries))));
  std::vector<size_t> partners(entries.rows());
  for (size_t p = 0; p < patterns.rows(); ++p) partners[expected(p, 0).index] = p;
  const std::vector<float> pairs =
      backend.score_pairs(batch, backend.upload_rows(entries), partners);
  for (size_t p = 0; p < patterns.rows(); ++p) {
    const auto [score, entry] = expected(p, 0);
    require(std::abs(product(p, entry) - score) < 1e-5, "a matrix product");
    require(partners[entry] != p || std::abs(pairs[entry] - score) < 1e-5, "a dot product");
  }
}

void check_polar_search(Backend& backend) {
  constexpr size_t keep = 3;
  const SharedTransform transform = random_transform(37, {32, 6}, 32, {1, "self-test transform"});
  const SharedTable table = random_table(*transform, 11, {1, "self-test table"});
  const Matrix<float> rows = random_unit_rows({2, transform->pixels}, {1, "self-test rows"});
  const std::vector<float> expected = reference::expand_rings(*transform, rows.row(1));
  Buffer coefficients = backend.allocate(2, {1, expected.size()});
  backend.expand_rings(transform, backend.upload_rows(rows), {0, 2}, coefficients);
  require(agree(backend.download_rows(coefficients).row(1), expected, 1e-5F),
          "an expansion in rings");
  Matrix<Match> best({1, keep});
  std::ranges::copy(reference::search_table(*table, expected, keep), best.values().begin());
  require(
      agree(backend.search_table(table, coefficients, std::array<size_t, 1>{1}, keep), best, 1e-5F),
      "a search by FFT");
  require(std::abs(backend.score_entries(table, coefficients, std::array{RowPair{1, 77}})[0] -
                   reference::score_entry(*table, expected, 77)) < 1e-5,
          "an entry's score");
}

/// A device cuts rows as long as a pattern's into blocks.
void check_long_rows(Backend& backend) {
  constexpr size_t length = 2101, chunk = 7, keep = 5;
  const Matrix<float> patterns = random_unit_rows({3, length}, {2, "self-test patterns"});
  const Matrix<float> entries = random_unit_rows({2 * chunk, length}, {2, "self-test entries"});
  const Buffer batch = backend.upload_rows(patterns);
  const std::unique_ptr<Matcher> matcher = backend.make_matcher({&batch, 1}, keep);
  for (const size_t first : {chunk, size_t{0}}) {
    matcher->match(
        backend.upload(entries.values().subspan(first * length, chunk * length), {1, length}),
        first);
  }
  require(agree(matcher->finish(), reference::best_matches(patterns, entries, keep), 1e-5F),
          "a search of long rows");
}

void check_images(Backend& backend) {
  const Shape shape{13, 19};
  const Image image = noise_image(shape, 1), other = noise_image(shape, 2);
  const auto fresh = [&] { return backend.upload(image.values(), shape); };
  const auto check = [&](std::string_view what, const Image& expected,
                         const std::function<void(Buffer&)>& change) {
    Buffer images = fresh();
    change(images);
    require(agree(backend.download(images), expected.values(), 1e-3F), what);
  };
  check("a background's removal", reference::remove_background(image, other, Removal::subtract),
        [&](Buffer& x) {
          backend.remove_background(x, backend.upload(other.values(), shape), Removal::subtract);
        });
  check("a filter",
        reference::remove_background(image, reference::gaussian_blur(image, 1), Removal::divide),
        [&](Buffer& x) {
          backend.remove_low_pass(x, LowPass::gaussian_blur(shape, 1), Removal::divide);
        });
  check("equalisation", reference::equalize(image, 3), [&](Buffer& x) { backend.equalize(x, 3); });
  check("binning", reference::bin(image, 2), [&](Buffer& x) { x = backend.bin(x, 2); });
  std::vector<std::uint16_t> stored(image.values().begin(), image.values().end());
  check("a conversion", image, [&](Buffer& x) {
    x = backend.unpack(std::as_bytes(std::span(stored)), PixelKind::uint16, shape, 1);
  });

  const Mask mask = Mask::circle(shape);
  check("a masked filter", reference::remove_blur_within(image, mask, 1), [&](Buffer& x) {
    backend.remove_low_pass(x, LowPass::gaussian_blur(shape, 1).within(mask), Removal::subtract);
  });
  check("clipping", reference::clip_outliers(image, mask, 1),
        [&](Buffer& x) { backend.clip_outliers(x, mask, 1); });
  require(std::abs(backend.measure(fresh(), mask)[0].deviation -
                   reference::measure(image, mask).deviation) < 1e-3F,
          "a standard deviation");
  require(backend.screen(fresh(), mask)[0] == 1 &&
              backend.screen(backend.upload(Image(shape, 7).values(), shape), mask)[0] == 0,
          "screening");
  Buffer row = backend.allocate(1, {1, mask.count()});
  require(backend.normalize(fresh(), mask, Metric::ndp, row, 0)[0] == 1 &&
              agree(backend.download(row),
                    reference::normalize(image, mask, Metric::ndp).value_or(std::vector<float>()),
                    1e-6F),
          "a unit row");
  const std::array lags{Lag{1, 2}, Lag{shape.columns, -1}};
  const double correlation = reference::autocorrelate(image, mask, lags) /
                             reference::autocorrelate(image, mask, std::array{Lag{0, 1}});
  require(std::abs(backend.autocorrelate(row, {0, 1}, mask, lags)[0] - correlation) < 1e-5,
          "an autocorrelation");
}

void check_projections(Backend& backend) {
  const Shape shape{29, 31};
  RandomStream random(1, "self-test views");
  const View view = random_view(shape, random);
  const Image square = noise_image({15, 15}, 3);
  std::vector<float> master(square.values().begin(), square.values().end());
  master.insert(master.end(), square.values().begin(), square.values().end());
  require(agree(backend.download(
                    backend.project(backend.upload(master, square.shape()), {&view, 1}, shape)),
                reference::project(square, square, view, shape).values(), 0.05F),
          "a projection");

  const CubeMap map = banded_cube_map(32);
  const Buffer image = backend.project(map, {&view, 1}, shape);
  require(agree(backend.download(image), reference::project(map, view, shape).values(),
                map.step() / 20),
          "a projection from a cube map");

  const Mask mask = Mask::circle(shape);
  Buffer row = backend.allocate(1, {1, mask.count()});
  backend.normalize(image, mask, Metric::ncc, row, 0);
  const Quaternion off = from_axis_angle({1, -2, 2}, to_radians(1.5));
  const Refined found =
      backend.refine(map, row, mask, std::array{RefineStart{0, rotated(view, off)}}, 15)[0];
  require(
      rotation_radians(found.rotation * off) < to_radians(0.01) && std::abs(found.score - 1) < 1e-3,
      "a refinement");
}

void check_vmf(Backend& backend) {
  const VmfProblem problem = random_vmf_problem({5, 8}, {Quaternion{}, Quaternion{0, 0, 0, 1}});
  require(std::ranges::equal(backend.fit_vmf(problem), reference::fit_vmf(problem),
                             [](const VmfFit& a, const VmfFit& b) {
                               return norm(a.mean - b.mean) < 1e-5 &&
                                      std::abs(a.kappa / b.kappa - 1) < 1e-2;
                             }),
          "a von Mises-Fisher fit");
}

/// The outcome of each core of the general stages, by name.
std::vector<std::pair<std::string_view, std::vector<float>>> run_tensor_cores(Backend& backend,
                                                                              TensorOps& ops) {
  const Shape shape{13, 19}, kernel{3, 2};
  const Buffer x = backend.upload(noise_image(shape, 4).values(), shape);
  const Buffer weights = backend.upload(noise_image(kernel, 5).values(), kernel);
  const Buffer costs = backend.upload(noise_image({8, 4}, 6).values(), {8, 4});
  const Window window{.in = shape, .out = shape, .kernel = kernel, .top = 1};
  Buffer sums = ops.copy(x);
  ops.map(sums, {Function::add, 2}, {&weights});
  SparseMap reversal(shape.size(), shape.size());
  for (size_t i = 0; i < shape.size(); ++i) reversal.add(i, shape.size() - 1 - i);
  return {{"a sum of arrays", backend.download(sums)},
          {"a reduction", backend.download(ops.reduce(x, Reduction::sum, shape.size(), 1))},
          {"a general product",
           backend.download(ops.product(x, sums, {shape.rows, shape.rows}, Transposed::second))},
          {"a convolution", backend.download(ops.correlate(x, weights, window))},
          {"a gradient", backend.download(ops.weight_gradient(x, x, window))},
          {"pooling", backend.download(ops.pool(x, Pooling::mean, 2))},
          {"a sparse map", backend.download(ops.gather(x, reversal.upload(backend)))},
          {"a histogram", backend.download(ops.histogram(x, shape.size(), {16, 0, 256}))},
          {"an arrangement", backend.download(ops.arrange(costs, {2, 2}))}};
}

/// The values are whole numbers whose sums stay below 2^24, so nothing is rounded.
void check_tensors(Backend& backend) {
  const auto expected = run_tensor_cores(*make_cpu_backend(), reference::tensor_ops());
  const auto found = run_tensor_cores(backend, backend.tensors());
  for (size_t i = 0; i < found.size(); ++i) require(found[i] == expected[i], found[i].first);
}

}  // namespace

void self_test(Backend& backend) {
  check_matches(backend);
  check_long_rows(backend);
  check_polar_search(backend);
  check_images(backend);
  check_projections(backend);
  check_vmf(backend);
  check_tensors(backend);
}

}  // namespace kikudex

#include <algorithm>

#include "kernels/gauss_newton.hpp"
#include "kernels/reference/reference.hpp"
#include "kernels/samples.hpp"
#include "simulation/cube_master.hpp"
#include "simulation/projector.hpp"
#include "support/backends.hpp"
#include "support/helpers.hpp"
#include "support/nickel.hpp"

namespace kikudex {
namespace {

class Refinement : public BackendTest {
 protected:
  void SetUp() override {
    BackendTest::SetUp();
    if (!IsSkipped()) map = sharp_cube_map(backend(), master());
  }

  static const MasterPattern& master() {
    static const MasterPattern made = nickel_master(201);
    return made;
  }

  View view_of(const Orientation& orientation) const {
    return detector.view(orientation * detector.mounting());
  }

  /// From the Lambert squares, not from the cube map.
  std::vector<float> pattern_of(const Orientation& orientation, double correlation) {
    Matrix<float> image(detector.shape);
    const Buffer clean = Projector(backend(), master(), detector).project({&orientation, 1});
    std::ranges::copy(backend().download(clean), image.values().begin());
    Matrix<float> row({1, mask.count()});
    const auto unit = reference::normalize(image, mask, Metric::ncc).value_or(std::vector<float>());
    const double noise =
        std::sqrt((1 - correlation * correlation) / static_cast<double>(mask.count()));
    for (size_t i = 0; i < unit.size(); ++i)
      row(0, i) = static_cast<float>(correlation * unit[i] + noise * random.normal());
    return reference::normalize(row, Mask::whole(row.shape()), Metric::ncc)
        .value_or(std::vector<float>());
  }

  Refined refine(const std::vector<float>& pattern, const View& view, size_t steps) const {
    const RefineStart start{0, view};
    return backend()
        .refine(*map, backend().upload(pattern, {1, pattern.size()}), mask, {&start, 1}, steps)
        .at(0);
  }

  Detector detector{{53, 61}, {0.47, 0.23, 0.55}, {70, 5, 2, 1}};
  Mask mask = Mask::circle(detector.shape);
  RandomStream random{1, "refinement test"};
  std::shared_ptr<const CubeMap> map;
};
ON_EVERY_BACKEND(Refinement);

TEST_P(Refinement, CubeProjectionAgreesWithTheReferenceAndWithTheMaster) {
  for (int trial = 0; trial < 8; ++trial) {
    const Orientation orientation{random.rotation()};
    const View view = view_of(orientation);
    const Buffer image = backend().project(*map, {&view, 1}, detector.shape);
    const Matrix<float> expected = reference::project(*map, view, detector.shape);
    EXPECT_LT(image_error(backend(), image, 0, expected.values()), 0.02 * map->step());
    EXPECT_GT(refine(pattern_of(orientation, 1), view, 0).score, 0.997);
  }
}

TEST_P(Refinement, CubeFacesAreNotMixedUpForAMasterWithoutSymmetry) {
  MasterPattern lopsided{{}, 101, std::vector<float>(2 * 101 * 101), {}};
  for (size_t i = 0; i < lopsided.intensity.size(); ++i) {
    const auto [x, y, z] = lambert_direction(i / 101 % 101, i % 101, 101);
    lopsided.intensity[i] = static_cast<float>(x + 2 * y + (i < 101 * 101 ? 4 : -4) * z);
  }
  const std::shared_ptr<const CubeMap> cube = sharp_cube_map(backend(), lopsided);
  for (int trial = 0; trial < 12; ++trial) {
    const View view = view_of({random.rotation()});
    const double expected = dot(normalized(view.ray(0, 0)), {1, 2, 4});
    EXPECT_NEAR(backend().download(backend().project(*cube, {&view, 1}, {1, 1}))[0], expected,
                cube->step());
  }
}

TEST_P(Refinement, AStepAgreesWithFiniteDifferences) {
  for (int trial = 0; trial < 6; ++trial) {
    const Orientation truth{random.rotation()};
    const std::vector<float> pattern = pattern_of(truth, 0.6);
    const View start = rotated(view_of(truth), from_axis_angle({1, -2, 2}, to_radians(0.3)));
    const Refined found = refine(pattern, start, 1);
    const Refined expected = reference::refine(*map, pattern, mask, start, 1);
    // A pixel within rounding of a texel's edge may take the slope from either side.
    EXPECT_LT(to_degrees(rotation_radians(found.rotation * conjugate(expected.rotation))), 2e-3);
    EXPECT_NEAR(found.score, expected.score, 1e-4);
    EXPECT_NEAR(found.precision_radians / expected.precision_radians, 1, 0.01);
  }
}

TEST_P(Refinement, ReachesTheTruthAndPredictsItsOwnError) {
  double error = 0, predicted = 0;
  for (int trial = 0; trial < 100; ++trial) {
    const Orientation truth{random.rotation()};
    const Quaternion off =
        from_axis_angle({random.normal(), random.normal(), random.normal()}, to_radians(1));
    const Refined found = refine(pattern_of(truth, 0.5), rotated(view_of(truth), off), 15);
    error += std::pow(to_degrees(rotation_radians(found.rotation * off)), 2) / 100;
    predicted += std::pow(to_degrees(found.precision_radians), 2) / 100;
  }
  EXPECT_LT(std::sqrt(error), 0.15);
  EXPECT_NEAR(std::sqrt(predicted / error), 1, 0.2);  // The standard error is 0.04.
}

TEST_P(Refinement, APatternThatAnticorrelatesIsLeftWhereItIs) {
  const Orientation truth{random.rotation()};
  const Refined found = refine(pattern_of(truth, -0.9), view_of(truth), 15);
  EXPECT_EQ(found.rotation.w, 1);
  EXPECT_NEAR(found.score, -0.9, 0.02);
  EXPECT_TRUE(std::isnan(found.precision_radians));
}

class Climbing : public BackendTest {
 protected:
  Buffer rows_of(std::span<const View> views, const Mask& mask) const {
    Buffer rows = backend().allocate(views.size(), {1, mask.count()});
    backend().normalize(backend().project(map, views, mask.shape()), mask, Metric::ncc, rows, 0);
    return rows;
  }

  const CubeMap map = banded_cube_map(24);
  RandomStream random{1, "views"};
};
ON_EVERY_BACKEND(Climbing);

TEST_P(Climbing, SmallStartsFindTheirOwnPatternsWhateverSharesTheCall) {
  const Mask mask = Mask::circle({17, 19});
  const std::array views{random_view(mask.shape(), random), random_view(mask.shape(), random)};
  const Buffer rows = rows_of(views, mask);
  const Quaternion off = from_axis_angle({2, 1, -1}, to_radians(1.4));
  const std::array starts{RefineStart{1, rotated(views[1], off)},
                          RefineStart{0, rotated(views[0], off)}};
  const std::vector<Refined> found = backend().refine(map, rows, mask, starts, 15);
  for (const Refined& refined : found)
    EXPECT_LT(to_degrees(rotation_radians(refined.rotation * off)), 0.004);
  const Refined alone = backend().refine(map, rows, mask, {&starts[1], 1}, 15).at(0);
  EXPECT_EQ(norm(alone.rotation - found[1].rotation), 0);
  EXPECT_EQ(alone.score, found[1].score);
}

TEST_P(Climbing, ManyStartsTakeSeveralLaunches) {
  const Mask mask = Mask::whole({17, 19});
  const View view = random_view(mask.shape(), random);
  const Buffer rows = rows_of({&view, 1}, mask);
  std::vector<RefineStart> starts(700);
  std::vector<Quaternion> offs(starts.size());
  for (size_t i = 0; i < starts.size(); ++i) {
    offs[i] = from_axis_angle({random.normal(), random.normal(), random.normal()}, to_radians(0.5));
    starts[i].view = rotated(view, offs[i]);
  }
  // The steps that a start may take count toward a launch's length.
  const std::vector<Refined> found = backend().refine(map, rows, mask, starts, 100000);
  // This near a perfect match, rounding in the scores can stop a start a little short. One that got
  // another's result would be tenths of a degree off.
  size_t close = 0;
  for (size_t i = 0; i < starts.size(); ++i) {
    const double error_deg = to_degrees(rotation_radians(found[i].rotation * offs[i]));
    ASSERT_LT(error_deg, 0.03) << i;
    close += error_deg < 0.01 ? 1 : 0;
  }
  EXPECT_GE(close, 690);
}

TEST_P(Climbing, StepsOnASmootherPatternAreLengthenedAsInTheReference) {
  const Mask mask = Mask::whole({41, 43});
  const View view = random_view(mask.shape(), random);
  const Buffer sharp = backend().project(map, {&view, 1}, mask.shape());
  const reference::Image smooth = reference::gaussian_blur(
      [&] {
        reference::Image image(mask.shape());
        std::ranges::copy(backend().download(sharp), image.values().begin());
        return image;
      }(),
      1);
  Buffer row = backend().allocate(1, {1, mask.count()});
  backend().normalize(backend().upload(smooth.values(), mask.shape()), mask, Metric::ncc, row, 0);
  const View start = rotated(view, from_axis_angle({2, 1, -1}, to_radians(0.8)));
  const Refined peak = reference::refine(map, backend().download(row), mask, start, 40);
  for (const bool is_near : {false, true}) {
    const Refined found =
        backend().refine(map, row, mask, std::array{RefineStart{0, start, is_near}}, 3).at(0);
    const Refined expected =
        reference::refine(map, backend().download(row), mask, start, 3, is_near);
    EXPECT_LT(to_degrees(rotation_radians(found.rotation * conjugate(expected.rotation))), 0.005);
    EXPECT_NEAR(found.score, expected.score, 1e-4);
    // Three steps of their own length would leave about a sixth of the way.
    EXPECT_LT(to_degrees(rotation_radians(found.rotation * conjugate(peak.rotation))), 0.04);
  }
}

TEST_P(Climbing, AMillionPixelsLoseNoDigitsThatMatter) {
  const Mask mask = Mask::whole({1000, 1001});
  const View view = random_view(mask.shape(), random);
  const Buffer rows = rows_of({&view, 1}, mask);
  const Quaternion off = from_axis_angle({2, 1, -1}, to_radians(0.5));
  const Refined found =
      backend().refine(map, rows, mask, std::array{RefineStart{0, rotated(view, off)}}, 15).at(0);
  EXPECT_LT(to_degrees(rotation_radians(found.rotation * off)), 0.004);
  EXPECT_NEAR(found.score, 1, 1e-3);
  EXPECT_NEAR(backend().autocorrelate(rows, {0, rows.count()}, mask, std::array{Lag{0, 1}}).at(0),
              1, 1e-4);
}

class Products : public BackendTest {};
ON_EVERY_BACKEND(Products);

TEST_P(Products, MultiplyAgreesWithDoubleSumsAndIgnoresARowsPlace) {
  for (const auto [rows, depth, columns] : {std::array<size_t, 3>{1, 1, 1},
                                            {7, 241, 33},
                                            {13, 480, 31},
                                            {3, 2051, 2},
                                            {4099, 2, 3},
                                            {3, 2, 4099}}) {
    const Matrix<float> a = random_image({rows, depth}, 1, -1, 1),
                        b = random_image({depth, columns}, 2, -1, 1);
    const Buffer right = backend().upload_rows(b);
    const Matrix<float> product =
        backend().download_rows(backend().multiply(backend().upload_rows(a), right));
    for (size_t i = 0; i < rows * columns; ++i) {
      double expected = 0;
      for (size_t k = 0; k < depth; ++k) expected += double{a(i / columns, k)} * b(k, i % columns);
      ASSERT_NEAR(product.values()[i], expected,
                  5e-5);  // Sums reach 20, where a float's step is 2e-6.
    }
    const Buffer alone = backend().multiply(backend().upload(a.row(rows - 1), {1, depth}), right);
    EXPECT_TRUE(std::ranges::equal(backend().download(alone), product.row(rows - 1)));
  }
}

}  // namespace
}  // namespace kikudex

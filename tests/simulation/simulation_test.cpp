#include <gtest/gtest.h>

#include <set>

#include "kernels/devices.hpp"
#include "simulation/synthetic_scan.hpp"
#include "support/nickel.hpp"

namespace kikudex {
namespace {

Vector3 ray_of(const Detector& detector, size_t row, size_t column) {
  return normalized(detector.view(Orientation{} * detector.mounting()).ray(row, column));
}

TEST(Detector, RaysFollowEmsoftsClosedForm) {
  const Detector detector{{48, 64}, {0.4, 0.2, 0.6}, {70, 8}};
  const double angle = to_radians(90 - 70 + 8);
  const double right = 50.5 - 0.4 * 64, up = 0.2 * 48 - 30.5, distance = 0.6 * 48;
  const Vector3 expected{distance * std::sin(angle) - up * std::cos(angle), right,
                         distance * std::cos(angle) + up * std::sin(angle)};
  EXPECT_NEAR(dot(ray_of(detector, 30, 50), normalized(expected)), 1, 1e-12);
}

TEST(Detector, ABinnedPixelLooksThroughTheMiddleOfItsBlock) {
  const Detector full{{47, 65}, {0.4, 0.2, 0.6}, {70, 8, 3, -2}};
  const Detector binned = full.binned(3);
  EXPECT_EQ(binned.shape, (Shape{15, 21}));
  EXPECT_NEAR(dot(ray_of(binned, 0, 0), ray_of(full, 1, 1)), 1, 1e-12);
  EXPECT_NEAR(dot(ray_of(binned, 14, 20), ray_of(full, 43, 61)), 1, 1e-12);
}

TEST(SymmetryAgreement, FindsNickelCubicAndNotHexagonal) {
  const std::unique_ptr<Backend> backend = make_cpu_backend();
  const MasterPattern master = nickel_master(301);
  EXPECT_GT(symmetry_agreement(*backend, master, Symmetry::of_space_group(225)), 0.99);
  EXPECT_LT(symmetry_agreement(*backend, master, Symmetry::of_space_group(194)), 0.5);
}

TEST(SyntheticScan, HasTheCorrelationAndGrainSizeAskedFor) {
  const std::unique_ptr<Backend> backend = make_cpu_backend();
  const Detector detector{{120, 150}, {0.5, 0.3, 0.6}, {70}};
  const MasterPattern master = nickel_master(101);
  std::vector<Projector> projectors;
  projectors.emplace_back(*backend, master, detector);
  const SyntheticScan scan(*backend, Grid(Lattice::square, {60, 70}, {1, 1}), std::move(projectors),
                           {.correlation = 0.3, .grain_points = 25});

  std::set<double> grains;
  for (size_t point = 0; point < scan.count(); ++point)
    grains.insert(scan.truth(point).orientation.q.w);
  EXPECT_NEAR(static_cast<double>(grains.size()), 60 * 70 / 25.0, 2);

  std::vector<float> pixels(detector.shape.size());
  scan.read(77, pixels);
  for (size_t i = 0; i < pixels.size(); ++i) pixels[i] -= scan.background().values()[i];
  const Orientation truth = scan.truth(77).orientation;
  const Mask whole = Mask::whole(detector.shape);
  Buffer rows = backend->allocate(2, {1, pixels.size()});
  backend->normalize(backend->upload(pixels, detector.shape), whole, Metric::ncc, rows, 0);
  backend->normalize(Projector(*backend, master, detector).project({&truth, 1}), whole, Metric::ncc,
                     rows, 1);
  // The standard error of a correlation over 18,000 pixels is 0.007.
  EXPECT_NEAR(backend->score_pairs(rows, rows, std::vector<size_t>{1, 0})[0], 0.3, 0.025);
}

}  // namespace
}  // namespace kikudex

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <numbers>

#include "core/random.hpp"
#include "crystal/sampling.hpp"

namespace kikudex {
namespace {

using std::numbers::pi;

/// One space group for each point group in each setting.
std::vector<Symmetry> every_symmetry() {
  std::map<std::string_view, Symmetry> named;
  for (int number = 1; number <= 230; ++number) {
    const Symmetry symmetry = Symmetry::of_space_group(number);
    named.emplace(symmetry.point_group(), symmetry);
  }
  std::vector<Symmetry> all;
  all.reserve(named.size());
  for (const auto& [name, symmetry] : named) all.push_back(symmetry);
  return all;
}

TEST(Euler, IsBungesThreePassiveRotations) {
  RandomStream random(1, "euler");
  for (int trial = 0; trial < 100; ++trial) {
    const EulerRadians angles{7 * random.uniform(), 3 * random.uniform(), 7 * random.uniform()};
    Vector3 v = normalized(Vector3{random.normal(), random.normal(), random.normal()});
    const Vector3 found = rotate(from_euler(angles).q, v);
    const auto rotate_axes = [&](size_t a, size_t b, double angle) {
      const double first = std::cos(angle) * v[a] + std::sin(angle) * v[b];
      v[b] = -std::sin(angle) * v[a] + std::cos(angle) * v[b];
      v[a] = first;
    };
    rotate_axes(0, 1, angles.phi1);
    rotate_axes(1, 2, angles.big_phi);
    rotate_axes(0, 1, angles.phi2);
    EXPECT_NEAR(dot(found, v), 1, 1e-14);
  }
}

TEST(Euler, RoundTripsInRangeAlsoAtGimbalLock) {
  RandomStream random(1, "round trip");
  std::vector<Orientation> cases{{}, {{-1, 0, 0, 0}}, {{0, 0, 1, 0}}, {{1, 0, 0, 1e-17}}};
  for (const double big_phi : {0.0, 1e-13, 1e-8, pi - 1e-8, pi}) {
    cases.push_back(from_euler({1, big_phi, 2.5}));
  }
  for (int trial = 0; trial < 500; ++trial) cases.push_back({random.rotation()});
  for (const Orientation& orientation : cases) {
    const EulerRadians angles = to_euler(orientation);
    EXPECT_LT(rotation_radians((from_euler(angles) * inverse(orientation)).q), 1e-11);
    EXPECT_TRUE(angles.phi1 >= 0 && angles.phi1 < 2 * pi && angles.phi2 >= 0 &&
                angles.phi2 < 2 * pi);
    EXPECT_TRUE(angles.big_phi >= 0 && angles.big_phi <= pi);
  }
}

// The operators of all 230 groups are compared with another program's in tests/app.
TEST(Symmetry, HasOnlyTheProperRotations) {
  const std::map<int, size_t> orders{{2, 1},   {8, 1},    {14, 2},   {36, 2},   {62, 4},  {82, 2},
                                     {99, 4},  {121, 4},  {160, 3},  {167, 6},  {174, 3}, {186, 6},
                                     {187, 6}, {194, 12}, {205, 12}, {216, 12}, {227, 24}};
  for (const auto& [number, order] : orders) {
    EXPECT_EQ(Symmetry::of_space_group(number).operators().size(), order) << number;
  }
  EXPECT_THROW(Symmetry::of_space_group(231), std::out_of_range);
}

TEST(Symmetry, EveryOrientationHasExactlyOneEquivalentInTheZone) {
  RandomStream random(1, "zone");
  for (const Symmetry& symmetry : every_symmetry()) {
    for (int trial = 0; trial < 50; ++trial) {
      const Orientation orientation{random.rotation()};
      const Orientation reduced = symmetry.reduce(orientation);
      EXPECT_TRUE(symmetry.in_fundamental_zone(reduced) && reduced.q.w >= 0);
      int inside = 0;
      for (const Quaternion& s : symmetry.operators()) {
        const Orientation equivalent = SymmetryOp{s} * orientation;
        inside += symmetry.in_fundamental_zone(equivalent) ? 1 : 0;
        EXPECT_LT(norm(symmetry.reduce(equivalent).q - reduced.q), 1e-12) << symmetry.point_group();
      }
      EXPECT_EQ(inside, 1) << symmetry.point_group();
    }
  }
}

TEST(Symmetry, DisorientationIsAMetricThatIgnoresEquivalents) {
  RandomStream random(1, "disorientation");
  for (const Symmetry& symmetry : every_symmetry()) {
    const auto apart = [&](const Orientation& a, const Orientation& b) {
      return symmetry.disorientation_radians(a, b);
    };
    for (const Quaternion& s : symmetry.operators()) {
      const Orientation a{random.rotation()}, b{random.rotation()}, c{random.rotation()};
      EXPECT_NEAR(apart(a, b), apart(b, a), 1e-12);
      EXPECT_NEAR(apart(a, b), apart(SymmetryOp{s} * a, b), 1e-12);
      const Orientation close = SymmetryOp{s * from_axis_angle({3, 1, 2}, 0.1)} * a;
      EXPECT_TRUE(symmetry.within(a, close, 0.1001) && !symmetry.within(a, close, 0.0999));
      EXPECT_LE(apart(a, c), apart(a, b) + apart(b, c) + 1e-12);
      EXPECT_NEAR(apart(a, SymmetryOp{s * from_axis_angle({1, 2, 3}, 0.1)} * a), 0.1, 1e-12);
    }
  }
}

TEST(Symmetry, CubicDisorientationsFollowMackenzie) {
  const Symmetry cubic = Symmetry::of_space_group(225);
  RandomStream random(1, "mackenzie");
  double mean = 0, largest = 0;
  for (int trial = 0; trial < 20000; ++trial) {
    const double angle =
        to_degrees(cubic.disorientation_radians({random.rotation()}, {random.rotation()}));
    mean += angle / 20000;
    largest = std::max(largest, angle);
  }
  EXPECT_NEAR(mean, 40.74, 0.3);
  EXPECT_TRUE(largest > 61 && largest < 62.81) << largest;
}

TEST(Cubochoric, CubicCountsAreThoseOfEmsoftAndOrix) {
  ThreadPool pool(2);
  EXPECT_EQ(cubochoric_grid(45, Symmetry::of_space_group(225), pool).size(), 30443);
  EXPECT_EQ(cubochoric_grid(100, Symmetry::of_space_group(225), pool).size(), 333227);
}

TEST(Cubochoric, CoversEveryZoneEvenly) {
  ThreadPool pool(2);
  RandomStream random(1, "cover");
  for (const Symmetry& symmetry : every_symmetry()) {
    const std::vector<PackedEuler> grid = cubochoric_grid(12, symmetry, pool);
    std::vector<Orientation> orientations(grid.size());
    std::ranges::transform(grid, orientations.begin(), unpack);
    // So coarse a grid has up to a fifth of its points on the zone's faces.
    EXPECT_NEAR(static_cast<double>(grid.size()) / cubochoric_count(12, symmetry), 1, 0.2);
    for (int trial = 0; trial < 30; ++trial) {
      const Orientation target{random.rotation()};
      double nearest = pi;
      for (const Orientation& entry : orientations) {
        nearest = std::min(nearest, symmetry.disorientation_radians(entry, target));
      }
      // Half a cell's diagonal, or a whole one at a face, where the nearest point was cut off.
      EXPECT_LT(nearest, std::sqrt(3) * sample_spacing_radians(grid.size(), symmetry))
          << symmetry.point_group();
    }
  }
}

}  // namespace
}  // namespace kikudex

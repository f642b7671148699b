#include "crystal/ipf_key.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>

namespace kikudex {
namespace {

void expect_rgb(const Vector3& found, const Vector3& expected, double tolerance) {
  EXPECT_THAT(found, testing::Pointwise(testing::DoubleNear(tolerance), expected));
}

/// A key must give equivalent directions one colour, and directions that are not equivalent
/// another: only its own direction may fold onto a point inside the sector.
void expect_sector_is_fundamental(const Symmetry& symmetry) {
  const IpfKey key(symmetry);
  const Symmetry laue = symmetry.laue();
  const std::vector<Vector3>& corners = key.corners();
  for (size_t i = 0; i < corners.size(); ++i) {
    Vector3 inside{0, 0, 0.01};
    for (size_t j = 0; j < corners.size(); ++j) {
      const double weight = j == i ? 1 : 0.03 * static_cast<double>(j + 1);
      for (size_t axis = 0; axis < 3; ++axis) inside[axis] += weight * corners[j][axis];
    }
    inside = normalized(inside);
    for (const Quaternion& q : laue.operators()) {
      for (const double sign : {1, -1}) {
        expect_rgb(key.colour({q}, scaled(key.to_crystal_frame(inside), sign)),
                   key.colour_in_sector(inside), 1e-6);
      }
    }
  }
}

TEST(IpfKey, HasRedGreenAndBlueAtTheCubicCorners) {
  const IpfKey key(Symmetry::of_space_group(225));
  // A corner's hue is placed to within one step of 1440, and a channel changes 6 times as fast.
  expect_rgb(key.colour({}, {0, -1, 0}), {1, 0, 0}, 0.01);
  expect_rgb(key.colour({}, normalized(Vector3{1, -1, 0})), {0, 1, 0}, 0.01);
  expect_rgb(key.colour({}, normalized(Vector3{-1, 1, -1})), {0, 0, 1}, 0.01);
}

TEST(IpfKey, FoldsEveryEquivalentOntoItsSector) {
  for (int number = 1; number <= 230; ++number) {
    SCOPED_TRACE(number);
    expect_sector_is_fundamental(Symmetry::of_space_group(number));
  }
}

TEST(IpfKey, FollowsTheUniqueAxisOfAMonoclinicCell) {
  for (size_t unique = 0; unique < 3; ++unique) {
    SCOPED_TRACE(unique);
    Structure structure;
    structure.space_group = 3;
    structure.lengths_angstrom = {5, 6, 7};
    structure.angles_deg.at(unique) = 104;
    Matrix3 two_fold = scaled(identity3, -1);
    two_fold.at(unique).at(unique) = 1;
    structure.operators = {{}, {two_fold, {}}};
    expect_sector_is_fundamental(Symmetry::of(structure));
  }
}

TEST(IpfKey, IsBlackForAnglesThatAreNotNumbers) {
  for (const int number : {1, 194, 225}) {
    const IpfKey key(Symmetry::of_space_group(number));
    expect_rgb(key.colour({{NAN, NAN, NAN, NAN}}, {0, 0, 1}), {0, 0, 0}, 0);
  }
}

}  // namespace
}  // namespace kikudex

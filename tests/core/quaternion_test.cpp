#include "core/quaternion.hpp"

#include <gtest/gtest.h>

#include "core/random.hpp"

namespace kikudex {
namespace {

TEST(Quaternion, ProductIsHamiltonsWithTheScalarFirst) {
  const Quaternion i{0, 1, 0, 0}, j{0, 0, 1, 0}, k{0, 0, 0, 1};
  EXPECT_EQ(norm(i * j - k), 0);
  EXPECT_EQ(norm(j * i + k), 0);
  EXPECT_EQ((i * j * k).w, -1);
  EXPECT_EQ(norm(Quaternion{1, 2, 3, 4} * Quaternion{5, 6, 7, 8} - Quaternion{-60, 12, 30, 24}), 0);
}

TEST(Quaternion, RotationsAreRightHanded) {
  const Vector3 rotated = rotate(from_axis_angle({0, 0, 2}, to_radians(90)), {1, 0, 0});
  EXPECT_NEAR(rotated[1], 1, 1e-15);
}

TEST(Quaternion, ProductsComposeRotationsAndConjugatesUndoThem) {
  RandomStream random(1, "algebra");
  for (int trial = 0; trial < 200; ++trial) {
    const Quaternion a = random.rotation(), b = random.rotation();
    const Vector3 v = normalized(Vector3{random.normal(), random.normal(), random.normal()});
    EXPECT_NEAR(dot(rotate(a * b, v), rotate(a, rotate(b, v))), 1, 1e-14);
    EXPECT_NEAR(dot(rotate(conjugate(a), rotate(a, v)), v), 1, 1e-14);
    EXPECT_NEAR(norm(a * b), 1, 1e-14);
  }
}

TEST(Quaternion, TinyAnglesKeepTheirDigits) {
  EXPECT_NEAR(rotation_radians(-from_axis_angle({1, 2, 3}, 1e-10)), 1e-10, 1e-20);
}

}  // namespace
}  // namespace kikudex

#include <gtest/gtest.h>

#include <numbers>
#include <set>

#include "core/random.hpp"

namespace kikudex {
namespace {

TEST(RandomStream, IsLfsr113OnUnsignedWords) {
  // L'Ecuyer's default state. With signed words the first output would be 3953087092.
  RandomStream random({987654321, 987654321, 987654321, 987654321});
  for (const std::uint32_t expected : {3952563604U, 1192989748U, 2423800670U, 1230242343U}) {
    EXPECT_EQ(random.next(), expected);
  }
}

TEST(RandomStream, RefusesAStateThatWouldStayZero) {
  EXPECT_NO_THROW(RandomStream({2, 8, 16, 128}));
  EXPECT_THROW(RandomStream({1, 8, 16, 128}), std::invalid_argument);
  EXPECT_THROW(RandomStream({2, 7, 16, 128}), std::invalid_argument);
  EXPECT_THROW(RandomStream({2, 8, 15, 128}), std::invalid_argument);
  EXPECT_THROW(RandomStream({2, 8, 16, 127}), std::invalid_argument);
}

TEST(RandomStream, UniformStaysBelowOneEvenForTheLargestOutputs) {
  RandomStream random(1, "uniform");
  for (RandomStream ahead = random; ahead.next() < 0xFFFFFF80;) random = ahead;
  EXPECT_EQ(random.uniform(), std::nextafter(1.0F, 0.0F));
}

TEST(RandomStream, EachKeyGivesItsOwnRepeatableStream) {
  const auto first = [](RandomStream random) { return random.next(); };
  EXPECT_EQ(first({1, "a", 5}), first({1, "a", 5}));
  const std::set outputs{first({1, "a", 5}), first({2, "a", 5}), first({1, "b", 5}),
                         first({1, "a", 6})};
  EXPECT_EQ(outputs.size(), 4);
}

TEST(RandomStream, NormalsAndRotationsHaveTheRightMoments) {
  constexpr int count = 40000;
  double square = 0, fourth = 0, angle = 0;
  Quaternion mean{0, 0, 0, 0};
  for (int i = 0; i < count; ++i) {
    RandomStream random(1, "moments", i);
    const double x = random.normal();
    square += x * x / count;
    fourth += x * x * x * x / count;
    const Quaternion q = random.rotation();
    mean = mean + (1.0 / count) * q;
    angle += rotation_radians(q) / count;
  }
  // Each tolerance is four or five standard errors.
  EXPECT_NEAR(square, 1, 0.03);
  EXPECT_NEAR(fourth, 3, 0.2);
  EXPECT_LT(norm(mean), 0.015);  // All signs occur.
  EXPECT_NEAR(angle, std::numbers::pi / 2 + 2 / std::numbers::pi, 0.015);
}

}  // namespace
}  // namespace kikudex

#include "kernels/reference/tensors.hpp"
#include <functional>
#include <numeric>
#include "core/factorial.hpp"
#include "kernels/tensor/taps.hpp"
#include "stats/agreement.hpp"
#include "support/backends.hpp"
#include "support/helpers.hpp"

namespace kikudex {
namespace {

using Values = std::vector<float>;
constexpr float no_number = std::numeric_limits<float>::quiet_NaN();
constexpr float endless = std::numeric_limits<float>::infinity();

Values random_values(size_t count, std::uint64_t seed, float low = -1, float high = 1) {
  const Matrix<float> image = random_image({1, count}, seed, low, high);
  return {image.values().begin(), image.values().end()};
}

double inner(const Values& a, const Values& b) {
  EXPECT_EQ(a.size(), b.size());
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

class TensorCores : public BackendTest {
 protected:
  using Operation = std::function<Buffer(Backend&, TensorOps&)>;

  static Buffer flat(Backend& on, const Values& values) { return on.upload(values, {1, 1}); }
  Values result(const Operation& operation) const {
    return backend().download(operation(backend(), backend().tensors()));
  }

  /// The tolerance is relative for values above 1.
  void expect_reference(const Operation& operation, double tolerance) const {
    const std::unique_ptr<Backend> host = make_cpu_backend();
    const Values expected = host->download(operation(*host, reference::tensor_ops()));
    const Values found = result(operation);
    ASSERT_EQ(found.size(), expected.size());
    for (size_t i = 0; i < found.size(); ++i) {
      if (found[i] == expected[i] || (std::isnan(found[i]) && std::isnan(expected[i]))) continue;
      ASSERT_TRUE(std::isfinite(expected[i])) << found[i] << " at " << i;
      ASSERT_NEAR(found[i], expected[i], tolerance * std::max(1.0F, std::abs(expected[i]))) << i;
    }
  }

  void expect_correlation(const Window& window) const {
    const Values x = random_values(2 * window.inputs * window.in.size(), 1);
    const Values weights = random_values(window.weight_count(), 2);
    const Values g = random_values(2 * window.outputs * window.out.size(), 3);
    const Operation forward = [&](Backend& on, TensorOps& ops) {
      return ops.correlate(flat(on, x), flat(on, weights), window);
    };
    const Operation of_input = [&](Backend& on, TensorOps& ops) {
      return ops.correlate(flat(on, g), flat(on, weights), window.adjoint());
    };
    const Operation of_weights = [&](Backend& on, TensorOps& ops) {
      return ops.weight_gradient(flat(on, x), flat(on, g), window);
    };
    for (const Operation& operation : {forward, of_input, of_weights})
      expect_reference(operation, 3e-5);
    EXPECT_NEAR(inner(result(forward), g), inner(x, result(of_input)), 1e-3);
    EXPECT_NEAR(inner(result(forward), g), inner(weights, result(of_weights)), 1e-3);
  }
};
ON_EVERY_BACKEND(TensorCores);

TEST_P(TensorCores, SmallMapsAgreeWithTheReferenceForExtremeValuesToo) {
  Values x = random_values(37, 1, -3, 3);
  x.insert(x.end(), {0, 1e-30F, -95, 80, 200, -200, 1e30F, endless, -endless, no_number});
  Values b = random_values(x.size(), 2, -3, 3);
  b[0] = x[0], b[1] = no_number, b[2] = 0;
  for (int function = 0; function <= static_cast<int>(Function::grade); ++function) {
    SCOPED_TRACE(function);
    expect_reference(
        [&](Backend& on, TensorOps& ops) {
          Buffer values = flat(on, x);
          const Buffer others = flat(on, b);
          ops.map(values, {static_cast<Function>(function), 0.4F, 0.9F}, {&others});
          return values;
        },
        1e-5);
  }
}

TEST_P(TensorCores, GradesAreThoseThatCompareCounts) {
  Values x = random_values(500, 1), reference = random_values(500, 2);
  x[0] = reference[1] = no_number;
  const Values grades = result([&](Backend& on, TensorOps& ops) {
    Buffer values = flat(on, x);
    const Buffer others = flat(on, reference);
    ops.map(values, {Function::grade, 0.5F, 0.125F}, {&others});
    return values;
  });
  const auto count = [&](Grade grade) {
    return std::ranges::count(grades, static_cast<float>(grade));
  };
  const Agreement expected = relative_agreement(reference, x, 0.5, 0.125);
  EXPECT_EQ(count(Grade::failed), expected.failed);
  EXPECT_EQ(count(Grade::passed), expected.counted - expected.failed);
  EXPECT_EQ(count(Grade::one_sided), expected.one_sided);
  EXPECT_EQ(count(Grade::not_a_number), expected.missing);
}

TEST_P(TensorCores, SmallBroadcastsCycleRepeatAndStartAnywhere) {
  for (const auto& sizes :
       {std::array<size_t, 3>{1, 1, 0}, {7, 1, 3}, {1100, 1, 1000}, {3, 5, 7}, {2, 1030, 0}}) {
    expect_reference(
        [&](Backend& on, TensorOps& ops) {
          Buffer values = flat(on, random_values(2311, 1));
          const Buffer others = flat(on, random_values(sizes[0], 2));
          ops.map(values, {Function::add, -1}, {&others, sizes[1], sizes[2]});
          ops.map(values, {Function::multiply});
          return ops.copy(values);
        },
        1e-6);
  }
}

TEST_P(TensorCores, SmallReductionsPassNanOnAndTakeAPartialCycle) {
  Values x = random_values(1410, 1);
  x[3] = no_number, x[700] = -endless;
  for (const Reduction reduction : {Reduction::sum, Reduction::minimum, Reduction::maximum}) {
    for (const Shape shape : {Shape{3, 1}, {141, 1}, {47, 5}, {202, 7}}) {
      expect_reference(
          [&](Backend& on, TensorOps& ops) {
            return ops.reduce(flat(on, x), reduction, shape.rows, shape.columns);
          },
          1e-5);
    }
  }
}

TEST_P(TensorCores, ATotalOfIntegersPasses32Bits) {
  const Values x(1 << 18, 65536);
  EXPECT_EQ(result([&](Backend& on, TensorOps& ops) {
              return ops.reduce(flat(on, x), Reduction::sum, x.size(), 1);
            }),
            Values{0x1p34F});
}

TEST_P(TensorCores, SmallProductsAgreeWithTheReferenceEitherWayRound) {
  for (const Transposed transposed : {Transposed::neither, Transposed::first, Transposed::second}) {
    for (const auto& sizes : {std::array<size_t, 3>{1, 1, 1}, {7, 19, 35}, {13, 250, 3}}) {
      expect_reference(
          [&](Backend& on, TensorOps& ops) {
            return ops.product(flat(on, random_values(sizes[0] * sizes[1], 1)),
                               flat(on, random_values(sizes[1] * sizes[2], 2)),
                               {sizes[0], sizes[2]}, transposed);
          },
          1e-5);
    }
  }
}

TEST_P(TensorCores, SmallLopsidedCorrelationsAgreeWithTheReferenceAndTheirAdjoints) {
  expect_correlation({1, 1, {1, 1}, {1, 1}, {1, 1}});
  expect_correlation({2, 5, {4, 5}, {5, 3}, {2, 3}, 2, 1, -1, true});
}

TEST_P(TensorCores, WideCorrelationsAgreeWithTheReferenceAndTheirAdjoints) {
  expect_correlation({3, 11, {9, 37}, {9, 37}, {3, 5}, 1, 1, 2});
  expect_correlation({9, 2, {6, 18}, {13, 16}, {4, 1}, 3, 7, 0, true});
  expect_correlation({1, 1, {3, 3}, {2, 20}, {2, 2}, 1, 0, 40});
}

TEST_P(TensorCores, SmallNanIsNotHiddenByAZeroWeight) {
  const Values found = result([](Backend& on, TensorOps& ops) {
    return ops.correlate(flat(on, {1, no_number, 3, 4}), flat(on, {1, 0}),
                         {1, 1, {1, 4}, {1, 3}, {1, 2}});
  });
  EXPECT_THAT(found, testing::ElementsAre(testing::IsNan(), testing::IsNan(), 3));
}

TEST_P(TensorCores, SmallPoolsAgreeWithTheReferenceThroughTiesAndNan) {
  Values x = random_values(2 * 11 * 23, 1, 0, 4);
  for (float& value : x) value = std::floor(value);
  x[0] = x[1] = x[23] = x[24] = x[30] = no_number;
  for (const Pooling pooling : {Pooling::mean, Pooling::minimum, Pooling::mark_minimum}) {
    for (const size_t size : {1, 2, 3, 7}) {
      expect_reference(
          [&](Backend& on, TensorOps& ops) {
            return ops.pool(on.upload(x, {11, 23}), pooling, size);
          },
          1e-6);
    }
  }
}

TEST_P(TensorCores, SmallSparseMapsAgreeWithTheReferenceAndTheirAdjoints) {
  SparseMap map(23, 37);
  RandomStream random(1, "taps");
  for (int i = 0; i < 60; ++i) map.add(random.next() % 37, random.next() % 23, random.normal());
  Values x = random_values(46, 1);
  const Values g = random_values(74, 2);
  const Operation forward = [&](Backend& on, TensorOps& ops) {
    return ops.gather(flat(on, x), map.upload(on));
  };
  EXPECT_NEAR(inner(result(forward), g),
              inner(x, result([&](Backend& on, TensorOps& ops) {
                      return ops.gather(flat(on, g), map.adjoint().upload(on));
                    })),
              1e-4);
  x[0] = no_number;  // Which sums that have run out of terms must not see.
  expect_reference(forward, 1e-6);
}

TEST_P(TensorCores, SmallHistogramsCountBothEndsOfEachWindow) {
  const auto counts = [&](size_t half_width) {
    return result([&](Backend& on, TensorOps& ops) {
      return ops.histogram(flat(on, {0, 3, 3, 4, -1, no_number}), 3, {4, 0, 4, half_width});
    });
  };
  EXPECT_EQ(counts(0), (Values{1, 0, 0, 2, 0, 0, 0, 0}));
  EXPECT_EQ(counts(1), (Values{1, 1, 2, 2, 1, 0, 0, 1}));
  expect_reference(
      [](Backend& on, TensorOps& ops) {
        return ops.histogram(flat(on, random_values(303, 1, -3, 3)), 101, {13, -2, 3.5, 2});
      },
      0);
}

TEST_P(TensorCores, SmallArrangementsAgreeWithTheReferenceAndTiesGoToTheFirst) {
  for (const Shape grid : {Shape{1, 1}, {1, 4}, {3, 1}, {2, 3}}) {
    Values costs = random_values(4 * grid.size() * grid.size(), 1, -1, 2);
    for (float& cost : costs) cost = std::floor(cost);
    expect_reference(
        [&](Backend& on, TensorOps& ops) { return ops.arrange(flat(on, costs), grid); }, 0);
  }
}

TEST_P(TensorCores, TheLastOfAllOrdersOfNineTilesIsFound) {
  Values costs(2 * 81, 1);
  for (size_t tile = 1; tile < 9; ++tile) costs[tile * 9 + tile - 1] = 0;
  for (size_t tile = 3; tile < 9; ++tile) costs[81 + tile * 9 + tile - 3] = 0;
  EXPECT_EQ(result([&](Backend& on, TensorOps& ops) {
              return ops.arrange(flat(on, costs), {3, 3});
            }),
            (Values{8, 7, 6, 5, 4, 3, 2, 1, 0}));
}

TEST_P(TensorCores, SmallValuesFollowTheWorkBetweenHostAndDevice) {
  Buffer x = backend().upload(Values{5, 7}, {1, 2});
  backend().tensors().map(x, {Function::affine, 2});
  backend().remove_background(x, backend().upload(Values{1, 1}, {1, 2}), Removal::subtract);
  backend().tensors().map(x, {Function::multiply});
  EXPECT_EQ(backend().download(x), (Values{81, 169}));
}

TEST(Factorial, StartsAtOneAndPasses32Bits) {
  EXPECT_EQ(factorial(0), 1);
  EXPECT_EQ(factorial(9), 362880);
  EXPECT_EQ(factorial(13), 6227020800.0);
  EXPECT_NEAR(factorial(100) / factorial(99), 100, 1e-10);
  EXPECT_THROW(factorial(-1), std::invalid_argument);
}

}  // namespace

}  // namespace kikudex

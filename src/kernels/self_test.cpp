#include "kernels/self_test.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/error.hpp"
#include "kernels/reference/reference.hpp"

namespace kikudex {
namespace {

void check_matches(Backend& backend) {
  constexpr size_t length = 301;
  constexpr size_t keep = 3;
  const Matrix<float> patterns = random_unit_rows({131, length}, {1, "self-test patterns"});
  const Matrix<float> entries = random_unit_rows({139, length}, {1, "self-test entries"});
  const Buffer batch = backend.upload(patterns.values(), {1, length});
  const std::unique_ptr<Matcher> matcher = backend.make_matcher({&batch, 1}, keep);
  matcher->match(backend.upload(entries.values(), {1, length}), 0);
  const Matrix<Match> found = matcher->finish();

  const Matrix<Match> expected = reference::best_matches(patterns, entries, keep);
  for (size_t i = 0; i < expected.values().size(); ++i) {
    const Match& ours = found.values()[i];
    const Match& right = expected.values()[i];
    if (ours.index != right.index || !(std::abs(ours.score - right.score) < 1e-5)) {
      throw RunError(
          fmt::format("The self-test failed: entry {} scored {} where entry {} should score {}",
                      ours.index, ours.score, right.index, right.score));
    }
  }
}

void check_vmf(Backend& backend) {
  const Shape shape{5, 8};
  VmfProblem problem{
      Matrix<Quaternion>(shape), Matrix<float>(shape, 1), {Quaternion{}, Quaternion{0, 0, 0, 1}}};
  RandomStream random(1, "self-test samples");
  for (size_t set = 0; set < shape.rows; ++set) {
    const Quaternion mean = random.rotation();
    for (size_t i = 0; i < shape.columns; ++i) {
      problem.samples(set, i) =
          problem.operators[i % 2] * normalized(mean + 0.02 * random.rotation());
    }
  }
  const std::vector<VmfFit> found = backend.fit_vmf(problem);
  const std::vector<VmfFit> expected = reference::fit_vmf(problem);
  for (size_t set = 0; set < shape.rows; ++set) {
    if (!(norm(found[set].mean - expected[set].mean) < 1e-5) ||
        !(std::abs(found[set].kappa / expected[set].kappa - 1) < 1e-2)) {
      throw RunError("The self-test failed: a von Mises-Fisher fit differs from the reference");
    }
  }
}

}  // namespace

Matrix<float> random_unit_rows(Shape shape, RandomStream random) {
  Matrix<float> rows(shape);
  for (size_t r = 0; r < shape.rows; ++r) {
    double energy = 0;
    for (float& value : rows.row(r)) {
      value = random.uniform() - 0.5F;
      energy += double{value} * value;
    }
    const auto scale = static_cast<float>(1 / std::sqrt(energy));
    for (float& value : rows.row(r)) value *= scale;
  }
  return rows;
}

void self_test(Backend& backend) {
  check_matches(backend);
  check_vmf(backend);
}

}  // namespace kikudex

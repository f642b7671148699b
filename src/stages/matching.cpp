// Stages that compare images by their inner products, as the indexer does.

#include <algorithm>
#include "stages/parts.hpp"

namespace kikudex {

namespace {

Stage make_match(StageSetup& setup) {
  constexpr size_t most_entries = 1 << 24;  // Beyond this a float cannot hold every index.
  const ArraySource entries = setup.source("other");
  const StackShape dictionary = StackShape::of(entries.extents);
  if (dictionary.image != setup.in)
    setup.misfit("has a dictionary of images of " + to_string(dictionary.image));
  if (dictionary.count > most_entries)
    setup["other"].fail("has over 16,777,216 images; match parts of it");
  const size_t size = setup.in.size(),
               keep = setup["keep"].whole_number(1, std::min<size_t>(dictionary.count, 10000));
  const auto metric = setup["metric"].choice<Metric>({"ncc", "ndp"});
  setup.gives({1, {2, keep}});
  const size_t chunk = std::max<size_t>((size_t{1} << 21) / size, 1);
  return {
      .forward =
          [=](const Pass& pass, Buffer& x) {
            const Buffer rows = unit_images(pass.backend, std::move(x), size, metric);
            const std::unique_ptr<Matcher> matcher = pass.backend.make_matcher({&rows, 1}, keep);
            for (size_t first = 0; first < dictionary.count; first += chunk) {
              std::vector<float> values(std::min(chunk, dictionary.count - first) * size);
              entries.read(first * size, values);
              matcher->match(
                  unit_images(pass.backend, pass.backend.upload(values, {1, size}), size, metric),
                  first);
            }
            const Matrix<Match> best = matcher->finish();
            Matrix<float> table({2 * best.rows(), keep});
            for (size_t i = 0; i < best.rows(); ++i) {
              for (size_t k = 0; k < keep; ++k) {
                table(2 * i, k) = static_cast<float>(best(i, k).index);
                table(2 * i + 1, k) = best(i, k).score;
              }
            }
            x = pass.backend.upload_rows(table);
          },
      .batch_values = size_t{1} << 22};
}

Stage make_cosine_distance(StageSetup& setup) {
  const size_t count = setup.state.stack.count, size = setup.in.size();
  setup.gives({1, {count, count}});
  std::vector<float> cycle(count + 1, 1);  // Its first value falls on the diagonal.
  cycle[0] = 0;
  const auto off_diagonal = shared_values(setup.state.backend, cycle);
  return {[=](const Pass& pass, Buffer& x) {
    const Buffer rows = unit_images(pass.backend, std::move(x), size, Metric::ndp);
    x = pass.ops.product(rows, rows, {count, count}, Transposed::second);
    pass.ops.map(x, {Function::affine, -1, 1});
    pass.ops.map(x, {Function::clip, 0, 2});
    pass.ops.map(x, {Function::multiply}, {off_diagonal.get()});
  }};
}

}  // namespace

std::vector<StageKind> matching_stages() {
  return {

      {"match",
       "The best matches in a dictionary: a row of their numbers, and one of scores",
       {required_key("other", "the dictionary's images"),
        {"keep", "how many", 1},
        {"metric", R"("ncc" or "ndp")", "ncc"}},
       make_match},
      {"cosine_distance",
       "One image of 1 - cosine between each pair of images",
       {},
       make_cosine_distance,
       true},

  };
}

}  // namespace kikudex

#include <algorithm>
#include <limits>

#include "core/thread_pool.hpp"
#include "kernels/reference/reference.hpp"
#include "kernels/samples.hpp"
#include "kernels/self_test.hpp"
#include "support/backends.hpp"
#include "support/helpers.hpp"

namespace kikudex {
namespace {

class Matching : public BackendTest {
 protected:
  Buffer upload_rows(const Matrix<float>& rows, size_t first, size_t most) const {
    const size_t length = rows.columns();
    const size_t count = std::min(most, rows.rows() - first);
    return backend().upload(rows.values().subspan(first * length, count * length), {1, length});
  }

  /// The chunks are offered last first.
  Matrix<Match> search(const Matrix<float>& patterns, const Matrix<float>& entries, size_t keep,
                       size_t batch, size_t chunk, size_t threads = 1) const {
    std::vector<Buffer> batches;
    for (size_t first = 0; first < patterns.rows(); first += batch) {
      batches.push_back(upload_rows(patterns, first, batch));
    }
    const std::unique_ptr<Matcher> matcher = backend().make_matcher(batches, keep);
    const size_t chunks = divide_up(entries.rows(), chunk);
    ThreadPool(threads).for_each(chunks, [&](size_t task) {
      const size_t first = (chunks - 1 - task) * chunk;
      matcher->match(upload_rows(entries, first, chunk), first);
    });
    return matcher->finish();
  }

  void expect_reference(size_t pattern_count, size_t entry_count, size_t length, size_t keep,
                        size_t batch, size_t chunk) const {
    SCOPED_TRACE(testing::Message() << pattern_count << " x " << entry_count << " x " << length);
    const Matrix<float> patterns = random_unit_rows({pattern_count, length}, {1, "patterns"});
    const Matrix<float> entries = random_unit_rows({entry_count, length}, {1, "entries"});
    const Matrix<Match> found = search(patterns, entries, keep, batch, chunk);
    const Matrix<Match> expected = reference::best_matches(patterns, entries, keep);
    ASSERT_EQ(found.shape(), expected.shape());
    // Rounding in a float sum grows like sqrt(n) in practice; one lost pixel costs about 1/n.
    const double tolerance = std::sqrt(length) * std::numeric_limits<float>::epsilon();
    for (size_t i = 0; i < expected.values().size(); ++i) {
      ASSERT_EQ(found.values()[i].index, expected.values()[i].index) << "place " << i;
      if (expected.values()[i].index < 0) continue;
      ASSERT_NEAR(found.values()[i].score, expected.values()[i].score, tolerance) << "place " << i;
    }
  }
};
ON_EVERY_BACKEND(Matching);

// Tests named Small* also run under Oclgrind.
TEST_P(Matching, SmallSizesThatStraddleTilesAgreeWithTheReference) {
  expect_reference(1, 1, 2, 1, 1, 1);
  expect_reference(131, 150, 19, 4, 70, 133);
  expect_reference(3, 5, 263, 2, 3, 5);
}

TEST_P(Matching, SizesAroundEveryTileEdgeAgreeWithTheReference) {
  for (const size_t edge : {16, 96, 128, 256}) {
    expect_reference(edge - 1, edge + 1, edge, 7, 1000, 1000);
    expect_reference(edge, edge - 1, edge + 1, 7, 1000, 1000);
    expect_reference(edge + 1, edge, edge - 1, 7, 1000, 1000);
  }
  expect_reference(17, 333, size_t{61} * 59, 20, 5, 100);
}

TEST_P(Matching, MorePatternsThanOneLaunchTakes) { expect_reference(9001, 40, 9, 3, 1000, 17); }

TEST_P(Matching, MoreEntriesThanOneLaunchTakes) { expect_reference(3, 9001, 9, 20, 2, 700); }

TEST_P(Matching, KeepingMoreThanAChunkHolds) { expect_reference(5, 300, 33, 200, 5, 64); }

TEST_P(Matching, SmallSearchKeepsMoreThanAWorkGroupHasItems) {
  expect_reference(1, 290, 5, 135, 1, 290);
}

TEST_P(Matching, KeepingThousandsFromSeveralLaunches) {
  // In one dimension all scores are exact, so that no near tie can fall either way.
  Matrix<float> entries({9001, 1});
  for (size_t i = 0; i < entries.rows(); ++i) entries(i, 0) = static_cast<float>(i * 37 % 3) - 1;
  const Matrix<float> patterns({1, 1}, 1);
  EXPECT_TRUE(search(patterns, entries, 5000, 1, 700) ==
              reference::best_matches(patterns, entries, 5000));
}

TEST_P(Matching, SmallDictionaryLeavesPlacesEmptyAndPaddingNeverEnters) {
  // Every true score is negative, so a row of zero padding would beat them all.
  const Matrix<float> patterns({2, 4}, 0.5F);
  const Matrix<float> entries({3, 4}, -0.5F);
  const Matrix<Match> found = search(patterns, entries, 5, 2, 2);
  EXPECT_THAT(found.row(1),
              testing::ElementsAre(Match{-1, 0}, Match{-1, 1}, Match{-1, 2}, Match{}, Match{}));
}

TEST_P(Matching, EqualScoresGoToTheLowerIndexWhereverTheEntriesLie) {
  const Matrix<float> patterns = random_unit_rows({3, 1001}, {1, "patterns"});
  Matrix<float> entries = random_unit_rows({400, 1001}, {1, "entries"});
  for (const size_t copy : {7, 8, 130, 257, 398, 399}) {
    std::ranges::copy(patterns.row(1), entries.row(copy).begin());
  }
  const Matrix<Match> found = search(patterns, entries, 4, 3, 133);
  const float score = found(1, 0).score;
  EXPECT_THAT(found.row(1), testing::ElementsAre(Match{score, 7}, Match{score, 8},
                                                 Match{score, 130}, Match{score, 257}));
}

TEST_P(Matching, NearTiesComeOutTheSameBitForBitHoweverTheWorkIsSplit) {
  // All the entries are within rounding of each other, where a product's last bits decide.
  const Matrix<float> patterns = random_unit_rows({103, 777}, {1, "patterns"});
  Matrix<float> entries = random_unit_rows({500, 777}, {1, "entries"});
  for (size_t i = 0; i < entries.values().size(); ++i) {
    entries.values()[i] = patterns(0, i % 777) + 1e-7F * entries.values()[i];
  }
  const Matrix<Match> whole = search(patterns, entries, 9, 103, 500);
  EXPECT_TRUE(search(patterns, entries, 9, 1, 499) == whole);
  EXPECT_TRUE(search(patterns, entries, 9, 50, 7, 4) == whole);
}

TEST_P(Matching, RowsThatBytesHoldBadlyStillGiveTheTrueMatches) {
  // A hot pixel leaves the rest of its pattern to rounding, and a high level crowds all scores
  // together.
  for (const float level : {0.0F, 0.3F}) {
    Matrix<float> patterns = random_unit_rows({6, 900}, {1, "patterns"});
    Matrix<float> entries = random_unit_rows({3000, 900}, {1, "entries"});
    patterns(2, 17) = entries(5, 5) = 20;
    for (Matrix<float>* rows : {&patterns, &entries}) {
      for (float& value : rows->values()) value += level;
      const Buffer raw = backend().upload_rows(*rows);
      Buffer unit = backend().allocate(raw.count(), raw.shape());
      backend().normalize(raw, Mask::whole(raw.shape()), Metric::ndp, unit, 0);
      *rows = backend().download_rows(unit);
    }
    const Matrix<Match> found = search(patterns, entries, 5, 6, 256);
    const Matrix<Match> expected = reference::best_matches(patterns, entries, 5);
    for (size_t i = 0; i < 30; ++i)
      EXPECT_NEAR(found.values()[i].score, expected.values()[i].score, 2e-6) << i;
  }
}

TEST_P(Matching, RowsTooLongForSumsOfBytes) { expect_reference(2, 9, 140001, 3, 2, 4); }

TEST_P(Matching, APatternOfZerosHarmsNoOther) {
  Matrix<float> patterns = random_unit_rows({9, 50}, {1, "patterns"});
  const Matrix<float> entries = random_unit_rows({70, 50}, {1, "entries"});
  const Matrix<Match> before = search(patterns, entries, 3, 9, 30);
  std::ranges::fill(patterns.row(4), 0.0F);
  const Matrix<Match> after = search(patterns, entries, 3, 9, 30);
  EXPECT_THAT(after.row(4), testing::ElementsAre(Match{0, 0}, Match{0, 1}, Match{0, 2}));
  EXPECT_TRUE(std::ranges::equal(after.row(5), before.row(5)));
}

TEST_P(Matching, ABufferThatChangesIsMatchedAsItIsNow) {
  const Buffer patterns = upload_rows(Matrix<float>({1, 4}, 0.5F), 0, 1);
  Buffer entries = upload_rows(Matrix<float>({1, 4}, 0.5F), 0, 1);
  const std::unique_ptr<Matcher> matcher = backend().make_matcher({&patterns, 1}, 2);
  matcher->match(entries, 0);
  backend().remove_background(entries, upload_rows(Matrix<float>({1, 4}, 1), 0, 1),
                              Removal::subtract);
  matcher->match(entries, 2'000'000'000);
  EXPECT_THAT(matcher->finish().row(0),
              testing::ElementsAre(Match{1, 0}, Match{-1, 2'000'000'000}));
}

TEST_P(Matching, SmallPairScoresAreDotProducts) {
  const Matrix<float> patterns = random_unit_rows({3, 4099}, {1, "patterns"});
  const Matrix<float> entries = random_unit_rows({1, 4099}, {1, "entries"});
  const std::vector<float> scores = backend().score_pairs(
      upload_rows(patterns, 0, 3), upload_rows(entries, 0, 1), std::vector<size_t>{2});
  EXPECT_NEAR(scores.at(0), reference::best_matches(patterns, entries, 1)(2, 0).score, 1e-7);
}

TEST_P(Matching, PassesTheSelfTest) { EXPECT_NO_THROW(self_test(backend())); }

}  // namespace
}  // namespace kikudex

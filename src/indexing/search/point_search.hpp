#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "indexing/fit/refiner.hpp"
#include "indexing/polar/peak_finder.hpp"
#include "indexing/search/chance.hpp"
#include "indexing/search/explanation.hpp"
#include "indexing/settings.hpp"

namespace kikudex {

/// Patterns in all the forms that `auto` and `fast` work with. The buffers may have more rows than
/// are in use, so that one set serves many patches.
struct SearchedRows {
  RefinedRows refined() const { return {fine, coarse.count() > 0 ? coarse : fine}; }

  Buffer fine;
  Buffer coarse;              ///< Empty if the fine format is small enough.
  Coefficients coefficients;  ///< For the quick search.
  UsableFlags usable{};
  std::vector<float> spreads{};
  std::vector<float> qualities{};
  std::vector<RawMeasures> measures{};
};

/// Searches single points, and holds the chance levels to judge them by. Any thread may call.
/// Finding i always belongs to row i.
class PointSearch {
 public:
  /// Prepares the quick search, measures its chance levels and searches the fixed sample.
  /// `remember_alone` serves the deep search, which is prepared only when a point needs it.
  static std::unique_ptr<PointSearch> prepare(const ScanReader& reader,
                                              const SearchSettings& settings, PatternModel model,
                                              const Remember& remember,
                                              Remember remember_alone = make_anew);
  /// For a quick look at the sample only. It searches half of a large sample, and its chance level
  /// is rough.
  static std::unique_ptr<PointSearch> prepare_lightly(const ScanReader& reader, PatternModel model,
                                                      const Remember& remember);
  PointSearch(const PointSearch&) = delete;
  PointSearch& operator=(const PointSearch&) = delete;

  /// This includes the masters.
  static size_t needed_bytes(const ScanReader& reader, const PatternModel& model, bool deep);
  /// Of one pattern in SearchedRows.
  static size_t row_bytes(const SetUp& set_up, const PatternModel& model);

  const ScanReader& reader() const { return reader_; }
  const SearchSettings& settings() const { return settings_; }
  const PatternModel& model() const { return model_; }
  const RowFormat& fine() const { return fine_; }
  const RowFormat& coarse() const { return coarse_; }
  const PeakFinder& quick() const { return quick_; }
  const Refiner& refiner() const { return refiner_; }
  /// It lacks the level of the deep search.
  const Judge& judge() const { return judge_; }
  /// The first point that needs the deep search does this, unless it was done before.
  void prepare_deep() const;
  /// The time that prepare_deep() has taken so far.
  double deep_seconds() const { return deep_seconds_; }

  const SearchedSample& sample() const { return sample_; }
  const FitBaseline& baseline() const { return baseline_; }

  SearchedRows allocate(size_t count) const;
  /// `points` are in rising order, and none is a hole.
  void load(std::span<const size_t> points, SearchedRows& rows) const;
  /// The sum of each group of rows.
  SearchedRows sums(const SearchedRows& rows, std::span<const std::vector<size_t>> groups) const;
  /// A finding without trials for each row. Surrogates have no points.
  std::vector<Finding> begin(const SearchedRows& rows, std::span<const size_t> points) const;

  /// Adds the refined candidates of a search to the findings of the `chosen` rows, which are
  /// usable.
  void search_quickly(const SearchedRows& rows, std::span<const size_t> chosen,
                      std::span<Finding> findings) const;
  /// The same by the deep search. Returns its chance level.
  ChanceLevel search_deeply(const SearchedRows& rows, std::span<const size_t> chosen,
                            std::span<Finding> findings) const;
  /// The quick search of all usable rows.
  std::vector<Finding> search(const SearchedRows& rows, std::span<const size_t> points) const;
  /// The answer for one point by itself.
  Finding search_alone(size_t point, Judge& judge) const;

  /// Sets the matches and their mean, from the entries around each answer.
  void match_answers(const SearchedRows& rows, std::span<Finding> findings) const;

 private:
  PointSearch(const ScanReader& reader, const SearchSettings& settings, PatternModel model,
              const Remember& remember, Remember remember_alone);
  void calibrate(size_t count);
  void search_sample(std::vector<std::vector<size_t>> runs);
  void make_deep() const;

  /// `write` fills a range of the fine rows, and the other forms are made from them.
  void fill(size_t count, SearchedRows& rows,
            const std::function<UsableFlags(RowRange)>& write) const;
  SearchedRows surrogate_rows(size_t first, size_t count) const;
  void run_deep(const SearchedRows& rows, std::span<const size_t> chosen,
                std::span<Finding> findings) const;
  void try_peaks(const SearchedRows& rows, std::span<const size_t> chosen,
                 std::span<const Peaks> peaks, Source source, std::span<Finding> findings) const;

  const ScanReader& reader_;
  SearchSettings settings_;
  PatternModel model_;
  RowFormat fine_;
  RowFormat coarse_;
  Refiner refiner_;
  PeakFinder quick_;
  Surrogates surrogates_;
  Judge judge_;
  SearchedSample sample_;
  FitBaseline baseline_;

  Remember remember_alone_;
  mutable ThreadPool::Once deep_once_;
  mutable std::unique_ptr<const PeakFinder> deep_;
  mutable ChanceLevel deep_level_;
  mutable std::atomic<double> deep_seconds_ = 0;
};

}  // namespace kikudex

#include "jobs/check/forecast.hpp"

#include <algorithm>
#include <mutex>
#include "core/stopwatch.hpp"
#include "crystal/sampling.hpp"
#include "indexing/search/auto_search.hpp"
#include "indexing/search/patch_search.hpp"
#include "kernels/samples.hpp"

namespace kikudex {

namespace {

/// Seconds for each pattern and entry of an exhaustive search in this format, by the rate of a
/// small product.
double exhaustive_seconds(const ScanReader& reader, const RowFormat& format) {
  constexpr size_t patterns = 384, entries = 768, length = 2048, rounds = 4;
  // Equal rows would tie, and every tie is scored a second time.
  const auto filled = [&](size_t rows) {
    return reader.engine.backend.upload_rows(random_unit_rows({rows, length}, {rows, "forecast"}));
  };
  const std::array batches{filled(patterns)};
  const Buffer chunk = filled(entries);
  const std::unique_ptr<Matcher> matcher = reader.engine.backend.make_matcher(batches, 1);
  matcher->match(chunk, 0);
  const Stopwatch stopwatch;
  reader.engine.pool.for_each(rounds * reader.engine.pool.size(),
                              [&](size_t round) { matcher->match(chunk, (round + 1) * entries); });
  matcher->finish();
  const double each_term =
      stopwatch.seconds() /
      static_cast<double>(rounds * reader.engine.pool.size() * patterns * entries * length);
  return each_term * static_cast<double>(format.mask.count());
}

/// Seconds to project one entry, by a small dictionary.
double projection_seconds(const ScanReader& reader, const PatternModel& model,
                          const RowFormat& format) {
  constexpr size_t steps = 16, chunk_pixels = size_t{1} << 18;
  const Dictionary small = exhaustive_dictionary(reader.engine, model.phases, reader.set_up, steps);
  std::vector<Dictionary::Chunk> chunks =
      small.chunks(divide_up(chunk_pixels, format.mask.count()));
  chunks.resize(std::min(chunks.size(), 8 * reader.engine.pool.size()));
  double entries = 0;
  for (const Dictionary::Chunk& chunk : chunks) entries += static_cast<double>(chunk.count);
  const Stopwatch stopwatch;
  reader.engine.pool.for_each(
      chunks.size(), [&](size_t i) { dictionary_rows(reader.engine, format, small, chunks[i]); });
  return stopwatch.seconds() / entries;
}

double pass_seconds(const PointSearch& point_search, const RowFormat& format, double patterns) {
  constexpr double surrogates = 200;  // About as many go along, for the chance level.
  double entries = 0;
  for (const Phase& phase : point_search.model().phases) {
    entries += phase.angles
                   ? static_cast<double>(phase.angles->size())
                   : cubochoric_count(point_search.settings().cubochoric_steps, phase.symmetry);
  }
  return entries * (projection_seconds(point_search.reader(), point_search.model(), format) +
                    (patterns + surrogates) * exhaustive_seconds(point_search.reader(), format));
}

/// Searches patches from all over the region, in rounds that keep every thread busy, until the
/// time for one is known to about a tenth or the trial gets long.
double patch_search_seconds(const PointSearch& point_search, const AutoSearch& search) {
  constexpr double longest_seconds = 10, wanted_error = 0.1;
  constexpr size_t least_patches = 8;
  const ScanReader& reader = point_search.reader();
  std::vector<Block> patches = search.patches_in(reader.region);
  RandomStream random(1, "forecast");
  for (size_t left = patches.size(); left > 1; --left)
    std::swap(patches[left - 1], patches[random.next() % left]);

  const size_t at_once = search.patches_at_once();
  std::vector<SearchedRows> rows(std::min(at_once, patches.size()));
  for (SearchedRows& own : rows) own = point_search.allocate(search.most_places());
  const Stopwatch stopwatch;
  double tried = 0, sum = 0, squares = 0;  // Of the seconds that each patch takes on its thread.
  const auto all = static_cast<double>(patches.size());
  const auto is_known = [&] {
    const double variance = (squares - sum * sum / tried) / (tried - 1) * (1 - tried / all);
    return tried >= least_patches && std::sqrt(tried * variance) < wanted_error * sum;
  };
  std::mutex mutex;
  size_t next = 0;
  reader.engine.pool.for_each(rows.size(), [&](size_t thread) {
    for (std::unique_lock lock(mutex);
         next < patches.size() &&
         (next < rows.size() || (stopwatch.seconds() < longest_seconds && !is_known()));) {
      const Patch patch(reader.grid, patches[next++]);
      const double prepared_before = point_search.deep_seconds();
      lock.unlock();
      const Stopwatch own;
      search_patch(point_search, patch, rows[thread]);
      const double seconds =
          std::max(own.seconds() - (point_search.deep_seconds() - prepared_before), 0.0);
      lock.lock();
      ++tried;
      sum += seconds;
      squares += seconds * seconds;
    }
  });
  // The deep search is prepared only once. If the sample has a doubtful point, the run will need
  // it, so its time is included.
  const auto is_doubtful = [&](const SampledPattern* pattern) {
    return point_search.judge().is_doubtful(pattern->finding, point_search.model());
  };
  if (tried < all && point_search.settings().mode == SearchMode::automatic &&
      std::ranges::any_of(point_search.sample().patterns(), is_doubtful))
    point_search.prepare_deep();
  return stopwatch.seconds() + (all - tried) * sum / tried / static_cast<double>(rows.size());
}

}  // namespace

Forecast forecast_run(const PointSearch& point_search, const std::vector<bool>& chosen,
                      double preparing_seconds) {
  const ScanReader& reader = point_search.reader();
  const SearchSettings& settings = point_search.settings();
  if (settings.mode == SearchMode::exhaustive) {
    const size_t points = reader.grid.count_in(reader.region);
    const auto searched = static_cast<double>(
        chosen.empty() ? points : std::min<size_t>(points, std::ranges::count(chosen, true)));
    return {
        preparing_seconds + pass_seconds(point_search, {reader.set_up, 1, Metric::ncc}, searched),
        reader.engine.memory_bytes};
  }
  const AutoSearch search(point_search);
  const size_t bytes =
      AutoSearch::needed_bytes(reader, settings, point_search.model(), search.patches_at_once());
  return {preparing_seconds + patch_search_seconds(point_search, search),
          reader.process_bytes(static_cast<double>(bytes))};
}

}  // namespace kikudex

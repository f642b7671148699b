#include "indexing/exhaustive_search.hpp"

#include <algorithm>
#include <mutex>
#include <utility>

#include "core/stopwatch.hpp"
#include "indexing/estimate.hpp"
#include "indexing/unit_rows.hpp"

namespace kikudex {
namespace {

/// Some of the points of one tile that have a pattern.
struct Batch {
  size_t tile = 0;           ///< In the pass.
  size_t first_pattern = 0;  ///< In the pass.
  std::vector<size_t> points;
  std::vector<size_t> places;  ///< Of the points in the tile.
  UsableFlags usable;
};

struct Pass {
  std::span<const Block> tiles;
  size_t points = 0;  ///< Holes included.
  std::vector<Batch> batches;
  std::vector<Buffer> rows;  ///< One per batch.
};

class ExhaustiveSearch {
 public:
  ExhaustiveSearch(const Preparation& run, const SearchPlan& plan, ThreadPool& pool,
                   Monitor& monitor, StepTimes& times)
      : run_(run),
        plan_(plan),
        pool_(pool),
        monitor_(monitor),
        times_(times),
        chunks_(run.dictionary.chunks(plan.chunk_entries)) {}

  void search(std::span<const Block> tiles, const TileSink& sink) {
    for (const Block& tile : tiles) total_work_ += run_.grid.count_in(tile) * chunks_.size();
    advance(0);
    Pass pass = take_pass(tiles);
    pool_.for_each(pass.batches.size(), [&](size_t batch) { load(pass, batch); });
    while (!pass.tiles.empty()) {
      Pass next = take_pass(tiles);
      const std::vector<Results> results = estimate(pass, match(pass, next));
      for (size_t i = 0; i < results.size(); ++i) sink(pass.tiles[i], results[i]);
      pass = std::move(next);
    }
  }

 private:
  /// Takes a pass's tiles off the front of `waiting`.
  Pass take_pass(std::span<const Block>& waiting) const {
    Pass pass;
    size_t taken = 0;
    size_t patterns = 0;
    for (; taken < waiting.size(); ++taken) {
      const std::vector<size_t> points = run_.grid.points_in(waiting[taken]);
      if (taken > 0 && pass.points + points.size() > plan_.pass_patterns) break;
      pass.points += points.size();
      const size_t batches = divide_up(points.size(), plan_.batch_patterns);
      for (size_t b = 0; b < batches; ++b) {
        Batch batch{taken, patterns, {}, {}, {}};
        for (size_t i = b * points.size() / batches; i < (b + 1) * points.size() / batches; ++i) {
          if (run_.grid.is_hole(points[i])) continue;
          batch.points.push_back(points[i]);
          batch.places.push_back(i);
        }
        patterns += batch.points.size();
        if (!batch.points.empty()) pass.batches.push_back(std::move(batch));
      }
    }
    pass.tiles = waiting.first(taken);
    pass.rows.resize(pass.batches.size());
    waiting = waiting.subspan(taken);
    return pass;
  }

  void load(Pass& pass, size_t batch) const {
    monitor_.throw_if_stopped();
    UnitRows loaded = measured_rows(run_, pass.batches[batch].points, times_);
    pass.rows[batch] = std::move(loaded.rows);
    pass.batches[batch].usable = std::move(loaded.usable);
  }

  /// Loads `next` as well, spread evenly among the chunks.
  Matrix<Match> match(const Pass& pass, Pass& next) {
    const std::unique_ptr<Matcher> matcher =
        run_.backend.make_matcher(pass.rows, run_.settings.keep);
    const size_t loads = next.batches.size();
    const size_t tasks = chunks_.size() + loads;
    pool_.for_each(tasks, [&](size_t task) {
      const size_t loaded = divide_up(task * loads, tasks);
      if (divide_up((task + 1) * loads, tasks) > loaded) {
        load(next, loaded);
      } else {
        if (!pass.batches.empty()) offer(*matcher, chunks_[task - loaded]);
        advance(pass.points);
      }
    });
    const Timed timed(times_.products);
    return matcher->finish();
  }

  void offer(Matcher& matcher, const Dictionary::Chunk& chunk) const {
    monitor_.throw_if_stopped();
    Buffer entries;
    {
      const Timed timed(times_.dictionary);
      entries = dictionary_rows(run_, chunk);
    }
    const Timed timed(times_.products);
    matcher.match(entries, chunk.first_index);
  }

  std::vector<Results> estimate(const Pass& pass, const Matrix<Match>& matches) const {
    const size_t keep = run_.settings.keep;
    std::vector<Results> results;
    results.reserve(pass.tiles.size());
    for (const Block& tile : pass.tiles) results.emplace_back(run_.grid.count_in(tile), keep);
    pool_.for_each(pass.batches.size(), [&](size_t number) {
      monitor_.throw_if_stopped();
      const Timed timed(times_.statistics);
      const Batch& batch = pass.batches[number];
      const Results found = estimate_orientations(
          run_, pass.rows[number], batch.usable,
          matches.values().subspan(batch.first_pattern * keep, batch.points.size() * keep));
      for (size_t i = 0; i < batch.places.size(); ++i) {
        results[batch.tile].assign(batch.places[i], found, i);
      }
    });
    return results;
  }

  /// Work is counted in points times chunks, and shown as points.
  void advance(size_t work) {
    const std::scoped_lock lock(progress_mutex_);
    done_work_ += work;
    const auto chunks = static_cast<double>(chunks_.size());
    monitor_.report({"patterns", static_cast<double>(done_work_) / chunks,
                     static_cast<double>(total_work_) / chunks});
  }

  const Preparation& run_;
  const SearchPlan& plan_;
  ThreadPool& pool_;
  Monitor& monitor_;
  StepTimes& times_;
  std::vector<Dictionary::Chunk> chunks_;
  std::mutex progress_mutex_;
  size_t done_work_ = 0;
  size_t total_work_ = 0;
};

}  // namespace

void search_exhaustively(const Preparation& run, const SearchPlan& plan,
                         std::span<const Block> tiles, ThreadPool& pool, Monitor& monitor,
                         StepTimes& times, const TileSink& sink) {
  ExhaustiveSearch(run, plan, pool, monitor, times).search(tiles, sink);
}

}  // namespace kikudex

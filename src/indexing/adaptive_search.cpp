#include "indexing/adaptive_search.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <map>
#include <utility>

#include "indexing/conclusion.hpp"
#include "indexing/first_search.hpp"
#include "indexing/last_resort.hpp"
#include "indexing/proposals.hpp"

namespace kikudex {
namespace {

// The shorter side of a pattern for refinement is at least this if it can be, and for the search
// about half of it. Finer pixels add little precision, and nothing to finding the right basin.
constexpr size_t refined_side = 120;
constexpr size_t searched_side = 60;

constexpr size_t adaptive_tile_points = 4096;
/// Tiles wait for a pass of the last resort until there are this many points in them.
constexpr size_t most_waiting_points = 65536;

size_t shorter_side(Shape shape) { return std::min(shape.rows, shape.columns); }

size_t fine_binning(const Preparation& run) {
  return std::max<size_t>(shorter_side(run.pipeline.output_shape()) / refined_side, 1);
}

size_t coarse_binning(const RowFormat& fine) {
  return fine.binning *
         std::max<size_t>((shorter_side(fine.mask.shape()) + searched_side / 2) / searched_side, 1);
}

Block grown(const Block& block, size_t margin, Shape map) {
  const size_t top = block.first_row - std::min(margin, block.first_row);
  const size_t left = block.first_column - std::min(margin, block.first_column);
  return {top,
          left,
          {std::min(block.first_row + block.shape.rows + margin, map.rows) - top,
           std::min(block.first_column + block.shape.columns + margin, map.columns) - left}};
}

/// A point that waits for the last resort.
struct Doubt {
  Results* results = nullptr;
  size_t place = 0;
  Finding finding;
  double advantage = 0;
};

class AdaptiveSearch : public Search {
 public:
  AdaptiveSearch(const Preparation& run, Masters masters, const Remember& remember)
      : run_(run),
        masters_(std::move(masters)),
        fine_(run, fine_binning(run), Metric::ncc),
        coarse_(run, coarse_binning(fine_), Metric::ncc),
        group_points_(std::max<size_t>(4 * adaptive_tile_points, 1024 * run.pool.size())),
        held_bytes_(claim_own_memory()),
        first_(run, masters_, coarse_, fine_, remember),
        surrogates_(run, fine_),
        judge_(first_.calibrate(surrogates_)),
        proposals_(run, masters_, fine_, first_.refiner(), judge_) {
    if (run.settings.mode != SearchMode::automatic) return;
    last_resort_ = std::make_unique<LastResort>(
        run, masters_, coarse_, fine_, surrogates_,
        [this](const Dictionary& dictionary, const UnitRows& rows, std::span<const Match> matches) {
          return first_.examine(dictionary, rows, matches);
        },
        held_bytes_);
    if (!last_resort_pays()) last_resort_.reset();
  }

  const Dictionary& dictionary() const override { return first_.dictionary(); }
  Shape pattern_shape() const override { return fine_.mask.shape(); }
  size_t tile_points() const override { return adaptive_tile_points; }

  void run(std::span<const Block> tiles, const TileSink& sink) override {
    PointCounter counter(run_, tiles);
    size_t waiting_points = 0;
    while (!tiles.empty()) {
      size_t taken = 0;
      size_t points = 0;
      for (; taken < tiles.size() && points < group_points_; ++taken)
        points += run_.grid.count_in(tiles[taken]);
      const size_t doubts_before = doubts_.size();
      search_group(tiles.first(taken), tiles.subspan(taken));
      counter.add(static_cast<double>(points - (doubts_.size() - doubts_before)));
      tiles = tiles.subspan(taken);
      waiting_points += points;
      if (!doubts_.empty() && !tiles.empty() &&
          doubts_.size() < last_resort_->worthwhile_points() &&
          waiting_points < most_waiting_points) {
        continue;
      }
      resolve_doubts(counter);
      for (auto& [tile, results] : waiting_) {
        rescore(tile, results);
        sink(tile, results);
      }
      waiting_.clear();
      waiting_points = 0;
    }
    counter.finish();
  }

 private:
  size_t claim_own_memory() const {
    const size_t finding =
        sizeof(Finding) + 4 * sizeof(Trial) + 256 + run_.settings.keep * sizeof(Match);
    const size_t result = sizeof(PointResult) + run_.settings.keep * sizeof(Match);
    const size_t points = run_.grid.size();
    const Shape map = run_.grid.shape();
    const bool one_row_of_tiles = compact_shape(adaptive_tile_points, map).rows == map.rows;
    const size_t rim = one_row_of_tiles ? 0 : 2 * Proposals::reach * map.columns;
    const size_t bytes = masters_.bytes() +
                         CompressedDictionary::needed_bytes(masters_, coarse_, fine_) +
                         Surrogates::needed_bytes(fine_) + join_bytes(run_, adaptive_tile_points) +
                         std::min(3 * group_points_ + rim, 2 * points) * finding +
                         std::min(most_waiting_points + 2 * group_points_, points) * result +
                         run_.pool.size() * 3 * FirstSearch::batch_size(fine_) * fine_.row_bytes();
    claim_memory(run_, static_cast<double>(bytes));
    return bytes;
  }

  /// Tries it on the fixed sample. Points without bands stay doubtful, and against a large
  /// dictionary they would take hours for nothing.
  bool last_resort_pays() {
    constexpr size_t most_tried = 48;
    std::vector<size_t> sample;
    for (const std::vector<size_t>& points : fixed_sample(run_.grid))
      sample.insert(sample.end(), points.begin(), points.end());
    std::vector<Finding> findings = first_.search(sample);
    std::vector<size_t> doubtful;
    for (size_t i = 0; i < sample.size(); ++i) {
      if (findings[i].usable() && proposals_.is_doubtful(findings[i])) doubtful.push_back(i);
    }
    // So few cost little in any case, and so small a map costs no more than the trial.
    if (run_.grid.size() <= sample.size() ||
        (50 * doubtful.size() <= sample.size() &&
         doubtful.size() * run_.grid.size() <= 1024 * sample.size())) {
      return true;
    }

    // Where the exhaustive search would find bands, the first one sees a trace of them.
    const auto count = static_cast<double>(doubtful.size());
    const auto above = static_cast<double>(std::ranges::count_if(
        doubtful, [&](size_t i) { return judge_.significance(findings[i]) > 1; }));
    constexpr double by_chance = 0.16;
    if (above < by_chance * count + 2 * std::sqrt(by_chance * (1 - by_chance) * count)) {
      run_.monitor.note(
          "the doubtful points of a sample show no bands, so exhaustive search is left out");
      return false;
    }

    std::vector<size_t> places(std::min(doubtful.size(), most_tried));
    std::vector<size_t> points(places.size());
    for (size_t i = 0; i < places.size(); ++i) {
      places[i] = doubtful[i * doubtful.size() / places.size()];
      points[i] = sample[places[i]];
    }
    const std::vector<Finding> found =
        last_resort_->search(points, judge_, [](double /*share*/) {});
    size_t rescued = 0;
    for (size_t i = 0; i < places.size(); ++i) {
      Finding& finding = findings[places[i]];
      if (adopt(finding, found[i], 0, masters_) && judge_.is_indexed(finding)) ++rescued;
    }
    // Chance alone passes one in a hundred.
    if (16 * rescued >= places.size()) return true;
    run_.monitor.note(fmt::format(
        "exhaustive search rescued {} of {} doubtful points of a sample, so it is left out",
        rescued, places.size()));
    return false;
  }

  /// The first findings of the points, some of which an earlier group has left.
  std::vector<Finding> first_findings(std::span<const size_t> points) {
    std::vector<size_t> unknown;
    std::ranges::copy_if(points, std::back_inserter(unknown),
                         [&](size_t point) { return !rim_.contains(point); });
    std::vector<Finding> found = first_.search(unknown);
    std::vector<Finding> findings;
    findings.reserve(points.size());
    auto next = found.begin();
    for (const size_t point : points) {
      const auto known = rim_.find(point);
      findings.push_back(known != rim_.end() ? known->second : std::move(*next++));
    }
    return findings;
  }

  /// Keeps the first findings that the later tiles, taken row by row, will need around them.
  void keep_rim(std::span<const size_t> points, std::span<const Finding> findings,
                std::span<const Block> later) {
    const Block& next = later.front();
    const bool more_rows = later.back().first_row > next.first_row;
    const Block around = grown(next, reach(), run_.grid.shape());
    const auto needed = [&](size_t point) {
      const size_t row = run_.grid.row_of(point);
      return (more_rows && row + reach() >= next.first_row + next.shape.rows) ||
             (row >= around.first_row && run_.grid.column_of(point) >= around.first_column);
    };
    std::erase_if(rim_, [&](const auto& entry) { return !needed(entry.first); });
    for (size_t i = 0; i < points.size(); ++i) {
      if (needed(points[i])) rim_.try_emplace(points[i], findings[i]);
    }
  }

  size_t reach() const { return run_.settings.neighbours ? Proposals::reach : 0; }

  void search_group(std::span<const Block> tiles, std::span<const Block> later) {
    std::vector<size_t> points;
    for (const Block& tile : tiles) {
      const std::vector<size_t> around =
          run_.grid.points_in(grown(tile, reach(), run_.grid.shape()));
      std::vector<size_t> both;
      std::ranges::set_union(points, around, std::back_inserter(both));
      points = std::move(both);
    }
    std::erase_if(points, [&](size_t point) { return run_.grid.is_hole(point); });
    std::vector<Finding> findings = first_findings(points);
    if (!later.empty()) keep_rim(points, findings, later);
    const std::vector<Standing> standings = proposals_.settle(points, findings);

    for (const Block& tile : tiles) {
      const std::vector<size_t> own = run_.grid.points_in(tile);
      Results& results =
          waiting_.emplace_back(tile, Results(own.size(), run_.settings.keep)).second;
      for (size_t place = 0; place < own.size(); ++place) {
        if (run_.grid.is_hole(own[place])) continue;
        const size_t i = std::ranges::lower_bound(points, own[place]) - points.begin();
        if (last_resort_ && standings[i].doubtful) {
          doubts_[own[place]] = {&results, place, std::move(findings[i]), standings[i].advantage};
        } else {
          conclude(run_, dictionary(), &judge_, findings[i], results, place);
        }
      }
    }
  }

  void resolve_doubts(PointCounter& counter) {
    if (doubts_.empty()) return;
    std::vector<size_t> points;
    points.reserve(doubts_.size());
    for (const auto& [point, doubt] : doubts_) points.push_back(point);
    const std::vector<Finding> found = last_resort_->search(points, judge_, [&](double share) {
      counter.add(share * static_cast<double>(points.size()));
    });
    auto next = found.begin();
    for (auto& [point, doubt] : doubts_) {
      adopt(doubt.finding, *next++, doubt.advantage, masters_);
      conclude(run_, dictionary(), &judge_, doubt.finding, *doubt.results, doubt.place);
    }
    doubts_.clear();
  }

  /// Refinement's own score is the right one unless the config asks for more than it does.
  void rescore(const Block& tile, Results& results) const {
    if (run_.settings.refine == RefineMode::orientation && run_.settings.metric == Metric::ncc &&
        run_.pipeline.effect_on_simulated().empty()) {
      return;
    }
    const RowFormat format(run_, fine_.binning, run_.settings.metric);
    std::deque<Projector> owned;
    std::vector<const Projector*> projectors;
    projectors.reserve(masters_.phases.size());
    for (const Masters::Phase& phase : masters_.phases) {
      projectors.push_back(
          &owned.emplace_back(masters_.projector(run_.backend, format, phase.map)));
    }
    const std::vector<size_t> all = run_.grid.points_in(tile);
    const size_t size = FirstSearch::batch_size(fine_);
    run_.pool.for_each(divide_up(all.size(), size), [&](size_t b) {
      std::vector<size_t> points;
      std::vector<PointResult*> scored;
      for (size_t i = b * size; i < std::min((b + 1) * size, all.size()); ++i) {
        if (results.points[i].status == Status::no_pattern) continue;
        points.push_back(all[i]);
        scored.push_back(&results.points[i]);
      }
      score_final_orientations(run_, format, projectors, measured_rows(run_, format, points).rows,
                               scored);
    });
  }

  const Preparation& run_;
  Masters masters_;
  RowFormat fine_;
  RowFormat coarse_;
  size_t group_points_;  ///< Tiles are searched in groups of this many points, to keep all threads
                         ///< busy.
  size_t held_bytes_;
  FirstSearch first_;
  Surrogates surrogates_;
  Judge judge_;
  Proposals proposals_;
  std::unique_ptr<LastResort> last_resort_;

  std::map<size_t, Finding> rim_;  ///< By point. It only saves searching a point twice.
  std::deque<std::pair<Block, Results>> waiting_;
  std::map<size_t, Doubt> doubts_;  ///< By point.
};

}  // namespace

std::unique_ptr<Search> make_adaptive_search(const Preparation& run, Masters masters,
                                             const Remember& remember) {
  return std::make_unique<AdaptiveSearch>(run, std::move(masters), remember);
}

}  // namespace kikudex

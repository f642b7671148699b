#include "indexing/indexer.hpp"

#include <algorithm>

#include "core/progress_meter.hpp"
#include "indexing/fit/error_scale.hpp"
#include "indexing/search/exhaustive_search.hpp"
#include "indexing/search/second_search.hpp"
#include "indexing/setup/survey.hpp"

namespace kikudex {
namespace {

/// Everything that is prepared for one call of Indexer::index.
class PreparedSearch {
 public:
  PreparedSearch(const Engine& engine, const Scan& scan, const SetUp& set_up,
                 const std::vector<Phase>& phases, const SearchSettings& settings, const Call& call)
      : is_exhaustive_(settings.mode == SearchMode::exhaustive),
        model_(
            std::ranges::all_of(phases, [](const Phase& phase) { return phase.master != nullptr; })
                ? std::optional(PatternModel::of(set_up.geometry, phases, engine.pool))
                : std::nullopt),
        reader_(engine, scan, set_up, second_bytes(engine, scan, set_up)) {
    if (model_ && !is_exhaustive_) {
      reader_.claim_memory(
          static_cast<double>(AutoSearch::needed_bytes(reader_, settings, *model_)));
      point_search_ =
          PointSearch::prepare(reader_, settings, *model_, call.remember, call.remember_alone);
      search_ = std::make_unique<AutoSearch>(*point_search_);
    } else {
      search_ = make_exhaustive_search(
          reader_, settings,
          exhaustive_dictionary(engine, phases, set_up, settings.cubochoric_steps), model_);
    }
    if (!model_) return;
    if (needs_second(set_up)) second_ = std::make_unique<SecondSearch>(reader_, *model_, call);
    if (settings.refine != RefineMode::orientation) return;
    const Survey sample(is_exhaustive_ ? second_->point_search() : *point_search_);
    retry_shrinking(engine, [&] {
      error_scale_ = measure_error_scale(
          reader_, *model_,
          is_exhaustive_ ? RowFormat(set_up, 1, Metric::ncc) : point_search_->fine(),
          sample.anchors);
    });
  }

  SearchLayout layout() const {
    SearchLayout found = search_->layout();
    found.read_for = [this, own = found.read_for](const Block& tile) {
      const std::optional<AveragingSettings>& averaging = reader_.set_up.averaging;
      const Block read =
          grown(own(tile), averaging ? averaging->radius + 1 : 0, reader_.grid.shape());
      return second_ ? around_both(read, second_->read_for(tile)) : read;
    };
    return found;
  }

  void run(std::span<const Block> tiles, const TileSink& sink, const PointCounter& count) const {
    const TileSink amending = [&](const Block& tile, Results& results) {
      for (PointResult& point : results.points) point["precision_deg"] *= error_scale_;
      if (second_) second_->amend(tile, results);
      sink(tile, results);
    };
    run_shrinking(*search_, reader_, tiles, amending, count);
  }

 private:
  bool needs_second(const SetUp& set_up) const { return is_exhaustive_ || set_up.averaging; }

  double second_bytes(const Engine& engine, const Scan& scan, const SetUp& set_up) const {
    if (!model_ || !needs_second(set_up)) return 0;
    // Threads seldom finish their tiles at the same moment.
    const size_t tiles_at_once = is_exhaustive_ ? 1 : divide_up(engine.pool.size(), 4);
    return static_cast<double>(
        SecondSearch::needed_bytes(engine, scan, set_up, *model_, tiles_at_once));
  }

  bool is_exhaustive_;
  std::optional<PatternModel> model_;  ///< None if a phase has no master.
  ScanReader reader_;
  std::unique_ptr<const PointSearch> point_search_;  ///< Null in exhaustive mode.
  std::unique_ptr<Search> search_;
  std::unique_ptr<const SecondSearch> second_;  ///< May be null.
  double error_scale_ = 1;
};

}  // namespace

void Indexer::index(const Scan& scan, const SetUp& set_up, const ResultSink& sink,
                    Call& call) const {
  const PreparedSearch search({device_, call}, scan, set_up, phases_, settings_, call);
  const ResultSink::SearchTiles search_tiles = [&](auto tiles, const PointCounter& count) {
    search.run(tiles, sink.take, count);
  };
  const SearchLayout layout = search.layout();
  if (sink.schedule) {
    sink.schedule(layout, search_tiles);
  } else {
    ProgressMeter meter(call.monitor, "patterns", scan.grid.count_in(scan.region));
    search_tiles(make_tiles(scan.region, layout.tile_points),
                 [&](double done) { meter.add(done); });
    meter.finish();
  }
}

}  // namespace kikudex

#include "indexing/search/exhaustive_search.hpp"

#include <algorithm>
#include <utility>

#include "indexing/fit/geometry_fit.hpp"
#include "indexing/fit/refiner.hpp"
#include "indexing/preprocess/quality.hpp"
#include "indexing/search/conclusion.hpp"
#include "indexing/search/matching_pass.hpp"

namespace kikudex {
namespace {

/// Some of the points of one tile that have a pattern; or, if there are none, surrogates.
struct Batch {
  size_t tile = 0;  ///< In the pass.
  std::vector<size_t> points;
  std::vector<size_t> places;  ///< Of the points in the tile.
  size_t first_surrogate = 0;
  UsableFlags usable{};
};

/// The tiles that are matched while the dictionary is simulated or read once.
struct Pass {
  std::span<const Block> tiles;
  size_t points = 0;  ///< Holes included.
  std::vector<Batch> batches;
  std::vector<Buffer> rows;  ///< One per batch.
};

class ExhaustiveSearch : public Search {
 public:
  ExhaustiveSearch(const ScanReader& reader, const SearchSettings& settings, Dictionary dictionary,
                   std::optional<PatternModel> model)
      : reader_(reader),
        settings_(settings),
        format_(reader.set_up, 1, settings.metric),
        centred_(reader.set_up, 1, Metric::ncc),
        dictionary_(std::move(dictionary)),
        model_(std::move(model)),
        tile_points_(points_per_tile(settings.keep, format_)) {
    const Shape tile = compact_shape(tile_points_, reader.grid.shape());
    held_bytes_ = dictionary_.bytes() +
                  join_bytes(reader.grid.shape(), settings.keep, tile_points_) +
                  Patch::most_places(tile, reader.grid.shape()) * centred_.row_bytes();
    if (model_) {
      refiner_ = std::make_unique<Refiner>(reader.engine, *model_, centred_, nullptr,
                                           settings.refine == RefineMode::orientation);
      spread_meter_ = std::make_unique<SpreadMeter>(reader.engine, *model_, centred_);
      surrogates_ = std::make_unique<Surrogates>(reader, format_);
      surrogate_count_ = std::clamp<size_t>(tile_points_, 16, 256);
      held_bytes_ += model_->bytes() + spread_meter_->bytes() + Surrogates::needed_bytes(format_);
    }

    least_patterns_ = tile.size() + surrogate_count_;
    plan();
    for (const DictionarySource& source : dictionary_.sources())
      projectors_.push_back(source.projector());
  }

  std::vector<std::vector<PackedEuler>> angles() const {
    std::vector<std::vector<PackedEuler>> all;
    for (const DictionarySource& source : dictionary_.sources())
      all.emplace_back(source.angles().begin(), source.angles().end());
    return all;
  }
  SearchLayout layout() const override {
    return {tile_points_, format_.mask.shape(),
            [map = reader_.grid.shape()](const Block& tile) { return grown(tile, 1, map); },
            [this] { return angles(); }};
  }

  void run(std::span<const Block> tiles, const TileSink& sink, const PointCounter& count) override {
    plan();
    // The surrogates go along with the first pass.
    Pass pass = take_pass(tiles, calibrated_ ? 0 : surrogate_count_);
    reader_.engine.pool.for_each(pass.batches.size(), [&](size_t batch) { load(pass, batch); });
    while (!pass.tiles.empty()) {
      Pass next = take_pass(tiles, 0);
      const PassHooks hooks{[&](double share) { count(share * static_cast<double>(pass.points)); },
                            next.batches.size(), [&](size_t batch) { load(next, batch); }};
      std::vector<Results> results =
          finish(pass, match_everything(reader_.engine, format_, dictionary_, plan_, pass.rows,
                                        settings_.keep, hooks));
      for (size_t i = 0; i < results.size(); ++i) {
        measure_quality(pass.tiles[i], results[i]);
        sink(pass.tiles[i], results[i]);
      }
      pass = std::move(next);
    }
  }

 private:
  void plan() {
    plan_ = plan_search(reader_, settings_.keep, format_, dictionary_.size(), least_patterns_,
                        held_bytes_);
  }

  /// Takes a pass's tiles off the front of `waiting`.
  Pass take_pass(std::span<const Block>& waiting, size_t surrogates) const {
    Pass pass;
    const size_t batch_size = std::min<size_t>(plan_.batch_patterns, 128);
    for (size_t first = 0; first < surrogates; first += batch_size) {
      pass.batches.push_back(
          {0, {}, {}, first, UsableFlags(std::min(batch_size, surrogates - first))});
    }
    size_t taken = 0;
    for (; taken < waiting.size(); ++taken) {
      const std::vector<size_t> points = reader_.grid.points_in(waiting[taken]);
      if (taken > 0 && surrogates + pass.points + points.size() > plan_.pass_patterns) break;
      pass.points += points.size();
      const size_t batches = divide_up(points.size(), plan_.batch_patterns);
      for (size_t b = 0; b < batches; ++b) {
        Batch batch{taken, {}, {}};
        for (size_t i = b * points.size() / batches; i < (b + 1) * points.size() / batches; ++i) {
          if (reader_.grid.is_hole(points[i])) continue;
          batch.points.push_back(points[i]);
          batch.places.push_back(i);
        }
        if (!batch.points.empty()) pass.batches.push_back(std::move(batch));
      }
    }
    pass.tiles = waiting.first(taken);
    pass.rows.resize(pass.batches.size());
    waiting = waiting.subspan(taken);
    return pass;
  }

  void load(Pass& pass, size_t number) const {
    Batch& batch = pass.batches[number];
    const size_t count = batch.points.empty() ? batch.usable.size() : batch.points.size();
    Buffer& rows = pass.rows[number] =
        reader_.engine.backend.allocate(count, {1, format_.mask.count()});
    batch.usable = batch.points.empty()
                       ? surrogates_->write_rows({batch.first_surrogate, count}, rows, 0)
                       : reader_.write_rows(format_, batch.points, rows, 0);
  }

  void measure_quality(const Block& tile, Results& results) const {
    const Engine& engine = reader_.engine;
    const Patch patch(reader_.grid, tile);
    const std::span<const size_t> points = patch.points();
    Buffer rows = engine.backend.allocate(points.size(), {1, centred_.mask.count()});
    UsableFlags usable(points.size());
    std::vector<float> qualities(points.size());
    std::vector<RawMeasures> measures(points.size());
    fill_in_parts(engine, centred_, points.size(), 8, [&](RowRange part) {
      std::ranges::copy(
          reader_.write_rows(centred_, points.subspan(part.first, part.count), rows, part.first,
                             std::span(measures).subspan(part.first, part.count)),
          &usable[part.first]);
      std::ranges::copy(image_qualities(engine.backend, rows, part, centred_.mask),
                        &qualities[part.first]);
    });
    const std::vector<float> dots = NeighbourDots(engine, patch, rows, usable).means(patch);
    const std::vector<size_t> all = reader_.grid.points_in(tile);
    for (size_t i = 0; i < patch.own().size(); ++i) {
      const size_t place = patch.own()[i];
      PointResult& result =
          results.points[std::ranges::lower_bound(all, points[place]) - all.begin()];
      if (usable[place] != 0) set_quality(result, qualities[place], measures[place].contrast);
      set_detectors(result, measures[place].detectors);
      result["adp"] = dots[i];
    }
  }

  std::vector<Finding> examine(const Batch& batch, const Buffer& rows,
                               std::span<const Match> matches) const {
    UsableFlags usable = batch.usable;
    reader_.engine.monitor.throw_if_stopped();
    constexpr std::array shortlists{Shortlist::best_match, Shortlist::highest_weight,
                                    Shortlist::close};
    const Shortlist shortlist = shortlists[static_cast<size_t>(settings_.refine)];
    if (!model_) return weigh_matches(reader_.engine, dictionary_, usable, matches, {}, shortlist);

    // Whatever the metric, it is the correlation that is refined and judged.
    Buffer centred = reader_.engine.backend.allocate(rows.count(), rows.shape());
    const UsableFlags varied =
        reader_.engine.backend.normalize(rows, Mask::whole(rows.shape()), Metric::ncc, centred, 0);
    for (size_t i = 0; i < usable.size(); ++i) usable[i] &= varied[i];
    std::vector<Finding> findings = weigh_matches(reader_.engine, dictionary_, usable, matches,
                                                  spread_meter_->measure(centred), shortlist);
    // The matches' scores are upper bounds only if they are correlations of the same patterns.
    if (settings_.metric != Metric::ncc || !format_.pipeline.effect_on_simulated().empty()) {
      for (Finding& finding : findings) finding.ceilings.clear();
    }
    locate(reader_.grid, *model_, batch.points, findings);
    refiner_->refine(centred, findings);
    return findings;
  }

  std::vector<Results> finish(const Pass& pass, const std::vector<std::vector<Match>>& matches) {
    const auto examine_batch = [&](size_t b) {
      return examine(pass.batches[b], pass.rows[b], matches[b]);
    };
    const auto surrogate_batches = static_cast<size_t>(std::ranges::count_if(
        pass.batches, [](const Batch& batch) { return batch.points.empty(); }));
    if (surrogate_batches > 0) {
      std::vector<Finding> findings(surrogate_count_);
      reader_.engine.pool.for_each(surrogate_batches, [&](size_t b) {
        std::ranges::move(examine_batch(b), &findings[pass.batches[b].first_surrogate]);
      });
      judge_.set_level(Source::deep, ChanceLevel::of(findings));
      calibrated_ = true;
    }

    std::vector<Results> results;
    results.reserve(pass.tiles.size());
    for (const Block& tile : pass.tiles)
      results.emplace_back(reader_.grid.count_in(tile), settings_.keep);
    reader_.engine.pool.for_each(pass.batches.size() - surrogate_batches, [&](size_t task) {
      const size_t b = surrogate_batches + task;
      const Batch& batch = pass.batches[b];
      const std::vector<Finding> findings = examine_batch(b);
      std::vector<PointResult*> points;
      for (size_t i = 0; i < findings.size(); ++i) {
        if (findings[i].usable()) {
          conclude(settings_, dictionary_.rules()[findings[i].answer().phase].symmetry,
                   model_ ? &judge_ : nullptr, findings[i], results[batch.tile], batch.places[i]);
        }
        points.push_back(&results[batch.tile].points[batch.places[i]]);
      }
      if (model_ && settings_.refine_pc) {
        fit_own_centres(reader_.engine, *model_, centred_,
                        reader_.rows(centred_, batch.points).rows, points);
      }
      score_final_orientations(reader_.engine, format_, projectors_, pass.rows[b], points);
    });
    return results;
  }

  const ScanReader& reader_;
  SearchSettings settings_;
  RowFormat format_;
  RowFormat centred_;
  Dictionary dictionary_;
  std::optional<PatternModel> model_;
  size_t tile_points_;
  size_t held_bytes_ = 0;
  size_t least_patterns_ = 0;
  SearchPlan plan_;
  std::vector<const Projector*> projectors_;

  // Only with masters.
  std::unique_ptr<Refiner> refiner_;
  std::unique_ptr<SpreadMeter> spread_meter_;
  std::unique_ptr<Surrogates> surrogates_;
  size_t surrogate_count_ = 0;
  Judge judge_;
  bool calibrated_ = false;
};

}  // namespace

std::unique_ptr<Search> make_exhaustive_search(const ScanReader& reader,
                                               const SearchSettings& settings,
                                               Dictionary dictionary,
                                               std::optional<PatternModel> model) {
  return std::make_unique<ExhaustiveSearch>(reader, settings, std::move(dictionary),
                                            std::move(model));
}

}  // namespace kikudex

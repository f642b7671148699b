#include <algorithm>

#include "crystal/sampling.hpp"
#include "indexing/exhaustive_search.hpp"
#include "simulation/band_master.hpp"
#include "simulation/synthetic_scan.hpp"
#include "support/backends.hpp"
#include "support/helpers.hpp"
#include "workflow/join.hpp"

namespace kikudex {
namespace {

/// A noisy scan on a hexagonal grid with holes, prepared for a coarse search.
class SmallRun {
 public:
  explicit SmallRun(Backend& backend)
      : scan_(backend, holed_grid(), projectors(backend), {.correlation = 0.7, .grain_points = 1}),
        stages_(default_preprocessing(true)),
        pipeline_(stages_, {backend, detector.shape, scan_.background()}),
        run_{backend,
             scan_.grid(),
             scan_,
             pipeline_,
             Mask::circle(detector.shape),
             Mask::circle(detector.shape),
             {},
             {.keep = 7}} {
    ThreadPool pool(2);
    const Symmetry cubic = Symmetry::of_space_group(225);
    run_.dictionary.add_phase(
        {"bands", cubochoric_grid(30, cubic, pool), std::move(projectors(backend)[0])}, cubic);
  }

  const SyntheticScan& scan() const { return scan_; }
  const Preparation& preparation() const { return run_; }

  /// The tiles are searched last first.
  Results search(const SearchPlan& plan, size_t tile_size, size_t threads,
                 Monitor&& monitor = {}) const {
    const Grid& grid = scan_.grid();
    Results whole(grid.size(), run_.settings.keep);
    Join join(grid, grid.whole(), run_.settings.keep,
              [&](size_t first, std::span<const size_t> points, const Results& band) {
                EXPECT_EQ(points.front(), first);
                for (size_t i = 0; i < points.size(); ++i) whole.assign(first + i, band, i);
              });
    std::vector<Block> tiles = make_tiles(grid.whole(), tile_size);
    std::ranges::reverse(tiles);
    ThreadPool pool(threads);
    StepTimes times;
    search_exhaustively(
        run_, plan, tiles, pool, monitor, times,
        [&](const Block& tile, const Results& results) { join.add(tile, results); });
    return whole;
  }

 private:
  static constexpr Detector detector{{31, 37}, {0.45, 0.25, 0.55}, {70, 5}};

  static Grid holed_grid() {
    Grid grid(Lattice::hexagonal_trimmed, {5, 7}, {1, 1});
    grid.add_holes(9, 2);
    grid.add_holes(26, 7);  // The whole last row.
    return grid;
  }

  static std::vector<Projector> projectors(Backend& backend) {
    static const MasterPattern master = nickel_band_master(101);
    std::vector<Projector> one;
    one.emplace_back(backend, master, detector);
    return one;
  }

  SyntheticScan scan_;
  Parameters stages_;
  Pipeline pipeline_;
  Preparation run_;
};

std::vector<double> indexed_values(const Results& results) {
  std::vector<double> values;
  for (size_t i = 0; i < results.points.size(); ++i) {
    const PointResult& point = results.points[i];
    if (point.status != Status::indexed) continue;
    values.insert(values.end(), {point.angles.phi1, point.angles.big_phi, point.angles.phi2,
                                 point.score, point.kappa, point.vmf_angles.phi1});
    values.insert(values.end(), results.match_score.row(i).begin(),
                  results.match_score.row(i).end());
  }
  return values;
}

class Search : public BackendTest {};
ON_EVERY_BACKEND(Search);

TEST_P(Search, FindsTheTruthAndLeavesHolesEmpty) {
  const SmallRun run(backend());
  const Results results = run.search({8, 512, 1000}, 16, 2);
  const Symmetry cubic = Symmetry::of_space_group(225);
  for (size_t point = 0; point < results.points.size(); ++point) {
    const PointResult& found = results.points[point];
    if (run.scan().grid().is_hole(point)) {
      EXPECT_EQ(found.status, Status::no_pattern);
      EXPECT_EQ(results.match_index(point, 0), -1);
      continue;
    }
    // The entries are 4 degrees apart.
    EXPECT_LT(to_degrees(cubic.disorientation_radians(from_euler(found.angles),
                                                      run.scan().truth(point).orientation)),
              3)
        << point;
  }
}

TEST_P(Search, GivesTheSameBitsForAnyThreadsBatchesChunksTilesAndPasses) {
  const SmallRun run(backend());
  const Results whole = run.search({1000, 1024, 1000}, 4096, 1);
  for (const Results& split : {run.search({3, 333, 12}, 9, 3), run.search({1, 1000, 1}, 14, 2)}) {
    EXPECT_TRUE(split.match_index == whole.match_index);
    EXPECT_EQ(indexed_values(split), indexed_values(whole));
  }
}

TEST_P(Search, StopsBetweenChunksWhenAsked) {
  struct Impatient : Monitor {
    void report(const Progress& progress) override { share = progress.done / progress.total; }
    bool stop_requested() const override { return share > 0.2; }
    std::atomic<double> share = 0;
  };
  EXPECT_THROW(SmallRun(backend()).search({8, 128, 1000}, 4096, 2, Impatient()), Stopped);
}

TEST(SearchPlan, HoldsMorePatternsInMoreMemoryAndSaysWhenThereIsTooLittle) {
  const std::unique_ptr<Backend> backend = make_cpu_backend();
  const SmallRun run(*backend);
  const auto held = [&](double gib) {
    return plan_search(run.preparation(), {0, 0, {500, 500}}, {2, gib * bytes_per_gib})
        .pass_patterns;
  };
  const size_t row_bytes = run.preparation().mask.count() * sizeof(float);
  EXPECT_LT(2 * held(1) * row_bytes, size_t{1} << 30);
  EXPECT_GT(held(2), 2 * held(1));
  EXPECT_EQ(held(1000), held(2000));  // Time is the limit there.
  EXPECT_THAT([&] { held(0.1); }, refuses_with("compute.memory_gib", "0.10"));
}

}  // namespace
}  // namespace kikudex

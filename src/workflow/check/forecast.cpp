#include "workflow/check/forecast.hpp"

#include <algorithm>
#include "core/stopwatch.hpp"
#include "indexing/adaptive_search.hpp"
#include "indexing/plan.hpp"
#include "indexing/proposals.hpp"

namespace kikudex {

namespace {

/// Seconds for each pattern of an exhaustive search in this format, by the rate of a small product.
double exhaustive_seconds(const Preparation& run, const Masters& masters, const RowFormat& format) {
  constexpr size_t patterns = 384, entries = 768, length = 2048, rounds = 4;
  const auto filled = [&](size_t rows) {
    return run.backend.upload_rows(Matrix<float>({rows, length}, 0.01F));
  };
  const std::array batches{filled(patterns)};
  const Buffer chunk = filled(entries);
  const std::unique_ptr<Matcher> matcher = run.backend.make_matcher(batches, 1);
  matcher->match(chunk, 0);
  const Stopwatch stopwatch;
  run.pool.for_each(rounds * run.pool.size(),
                    [&](size_t round) { matcher->match(chunk, (round + 1) * entries); });
  matcher->finish();
  const double each_term = stopwatch.seconds() / static_cast<double>(rounds * run.pool.size() *
                                                                     patterns * entries * length);
  return each_term * static_cast<double>(format.mask.count()) *
         masters.grid_entries(run.settings.cubochoric_steps);
}

}  // namespace

Forecast forecast_run(const RunSetup& setup, const QuickSearch& quick) {
  const Preparation& run = setup.run;
  std::vector<size_t> points =
      run.grid.points_in({setup.region.first_row, setup.region.first_column,
                          compact_shape(512 * run.pool.size(), setup.region.shape)});
  std::erase_if(points, [&](size_t point) { return run.grid.is_hole(point); });
  if (points.empty()) points.assign(quick.sample_points().begin(), quick.sample_points().end());
  const auto all = static_cast<double>(
      setup.chosen.empty() ? run.grid.count_in(setup.region)
                           : std::min<size_t>(run.grid.count_in(setup.region),
                                              std::ranges::count(setup.chosen, true)));
  if (run.settings.mode == SearchMode::exhaustive)
    return {all * exhaustive_seconds(run, quick.masters(), {run, 1, Metric::ncc}), 0,
            run.memory_bytes};

  const Stopwatch stopwatch;
  QualityMeter meter(run, quick.fine(), points, points);
  std::vector<Finding> findings = quick.search(points, &meter);
  const std::vector<Standing> standings =
      Proposals(run, quick.masters(), quick.fine(), quick.first().refiner(), quick.judge())
          .settle(points, findings);
  const double scale = all / static_cast<double>(points.size());
  Forecast forecast{
      scale * stopwatch.seconds(), 0,
      process_bytes(run, static_cast<double>(adaptive_search_bytes(run, quick.masters())))};
  const auto doubtful =
      static_cast<double>(std::ranges::count(standings, true, &Standing::doubtful));
  if (run.settings.mode == SearchMode::automatic && doubtful > 0)
    forecast.most_extra_seconds =
        scale * doubtful * exhaustive_seconds(run, quick.masters(), quick.coarse());
  return forecast;
}

}  // namespace kikudex
